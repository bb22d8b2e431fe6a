/* The part of OpenGL that the calls use. Each command is a pointer, which main.c defines and EGL fills in. */

#include <stdint.h>

#ifndef COMMAND
#define COMMAND extern
#endif

typedef uint8_t GLubyte;
typedef int8_t GLbyte;
typedef uint16_t GLushort;
typedef int16_t GLshort;
typedef uint32_t GLuint, GLenum;
typedef int32_t GLint;
typedef uint64_t GLuint64;
typedef int64_t GLint64;
typedef float GLfloat;
typedef double GLdouble;
typedef void *GLpointer;
