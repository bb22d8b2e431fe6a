/* What the files of the runtime share, and the exported calls do not see. */

#ifndef INTERNAL_H
#define INTERNAL_H

#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* The commands that the runtime calls itself. They come from EGL, so that one program serves GL and GLES. */
#define OWN_COMMANDS(X) \
    X(BindAttribLocation) X(BindBuffer) X(BindFragDataLocationIndexed) X(BindFramebuffer) X(BindRenderbuffer) \
    X(BindTexture) X(BlitFramebuffer) X(Clear) X(ClearDepth) X(ClearDepthf) X(ClientWaitSync) X(DeleteFramebuffers) \
    X(DeleteRenderbuffers) X(Disable) X(DrawBuffer) X(DrawBuffers) X(DrawPixels) X(Enable) X(Finish) \
    X(FramebufferRenderbuffer) X(GenFramebuffers) X(GenRenderbuffers) X(GetAttribLocation) X(GetError) X(GetFloatv) \
    X(GetFragDataIndex) X(GetFragDataLocation) X(GetFramebufferAttachmentParameteriv) X(GetIntegerv) \
    X(GetProgramInfoLog) X(GetProgramResourceIndex) X(GetProgramResourceLocation) X(GetProgramiv) \
    X(GetRenderbufferParameteriv) X(GetString) X(GetTexLevelParameteriv) X(GetUniformBlockIndex) \
    X(GetUniformLocation) X(IsEnabled) X(LinkProgram) X(PixelStorei) X(PixelTransferf) X(ReadBuffer) X(ReadPixels) \
    X(RenderbufferStorage) X(Scissor) X(TexImage2D) X(Viewport) X(WindowPos2i)
#define DECLARE(name) __typeof__(gl##name) *name;
extern struct own_commands {
    OWN_COMMANDS(DECLARE)
} gl;

enum { DRAW, READ };

struct context {
    struct context *next;
    unsigned id;
    EGLContext handle;
    bool is_gles, was_current, has_drawn;
};

struct surface {
    struct surface *next;
    unsigned id;
    int width, height;
    struct format format;
    /* There is a second pbuffer only where the capture uses the front buffer of a double-buffered surface. */
    EGLSurface sides[2];
    /* The side that has the current depth and stencil. */
    enum side depth_side;
    /* Whether a primitive that was meant for both sides has reached only the back one. */
    bool front_is_behind;
    int16_t *accumulation;
};

extern struct current {
    struct context *context;
    struct surface *surfaces[2];
    enum side sides[2];
} current;

extern const struct capture *exported;
extern const char *picture_folder;
extern EGLDisplay display;
/* What the driver calls the one colour buffer of a pbuffer. */
extern GLenum pbuffer_color;

/* A warning makes the program end with status 1, and a failure ends it at once with 2. */
void warn_that(const char *format, ...) __attribute__((format(printf, 1, 2)));
void fail(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));
void *allocate(size_t size);
GLint get_integer(GLenum pname);
/* Drops the errors of the runtime's own questions, some of which a context may refuse. */
void drop_errors(void);

void load_data(void);
void forget_client_memory(void);
void open_display(void);
EGLConfig context_config(void);
EGLConfig nearest_config(const struct format *wanted, int skip, bool *is_exact);

void rebind(void);
void use_private_context(const struct surface *draw, enum side draw_side, const struct surface *read,
                         enum side read_side);
void create_private_context(void);
bool private_context_is_gles(void);

struct surface *find_surface(unsigned id);
void destroy_surfaces(void);
EGLSurface pbuffer_of(const struct surface *surface, enum side side);
GLenum color_of(const struct surface *surface, enum side side);
void copy_side(const struct surface *surface, enum side from, GLbitfield buffers);
unsigned char *read_side(const struct surface *surface, enum side side);
GLenum default_read_buffer(void);
void restore_read_buffer(GLenum buffer);

void begin_plain_pixels(enum direction direction);
void end_plain_pixels(enum direction direction);

#endif
