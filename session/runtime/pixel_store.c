/* Sets aside the state that would move or change pixels in a transfer. A context that lacks a value refuses the
 * question, and the value then reads as neutral. */

#include "internal.h"

/* Each row has the names for packing and unpacking. */
static const GLenum STORE[][2] = {
    {GL_PACK_ALIGNMENT, GL_UNPACK_ALIGNMENT},
    {GL_PACK_ROW_LENGTH, GL_UNPACK_ROW_LENGTH},
    {GL_PACK_SKIP_PIXELS, GL_UNPACK_SKIP_PIXELS},
    {GL_PACK_SKIP_ROWS, GL_UNPACK_SKIP_ROWS},
    {GL_PACK_IMAGE_HEIGHT, GL_UNPACK_IMAGE_HEIGHT},
    {GL_PACK_SKIP_IMAGES, GL_UNPACK_SKIP_IMAGES},
    {GL_PACK_COMPRESSED_BLOCK_SIZE, GL_UNPACK_COMPRESSED_BLOCK_SIZE},
};
static const GLenum BUFFER_TARGETS[] = {GL_PIXEL_PACK_BUFFER, GL_PIXEL_UNPACK_BUFFER};
static const GLenum BUFFER_BINDINGS[] = {GL_PIXEL_PACK_BUFFER_BINDING, GL_PIXEL_UNPACK_BUFFER_BINDING};
static const struct {
    GLenum name;
    GLfloat neutral;
} TRANSFER[] = {{GL_MAP_COLOR, 0}, {GL_RED_SCALE, 1}, {GL_GREEN_SCALE, 1}, {GL_BLUE_SCALE, 1}, {GL_ALPHA_SCALE, 1},
                {GL_RED_BIAS, 0}, {GL_GREEN_BIAS, 0}, {GL_BLUE_BIAS, 0}, {GL_ALPHA_BIAS, 0}};

static GLint saved_store[COUNT(STORE)], saved_buffer;
static GLfloat saved_transfer[COUNT(TRANSFER)];

static GLint tight_value(size_t row) {
    return row == 0;
}

void begin_tight_pixels(enum direction direction) {
    check_errors();
    for (size_t i = 0; i < COUNT(STORE); i++) {
        saved_store[i] = get_integer(STORE[i][direction]);
        if (saved_store[i] != tight_value(i)) gl.PixelStorei(STORE[i][direction], tight_value(i));
    }
    drop_errors();
}

void end_tight_pixels(enum direction direction) {
    for (size_t i = 0; i < COUNT(STORE); i++)
        if (saved_store[i] != tight_value(i)) gl.PixelStorei(STORE[i][direction], saved_store[i]);
}

/* A transfer of the runtime's own also needs no pixel buffer and no change of colour. */
void begin_plain_pixels(enum direction direction) {
    begin_tight_pixels(direction);
    saved_buffer = get_integer(BUFFER_BINDINGS[direction]);
    if (saved_buffer) gl.BindBuffer(BUFFER_TARGETS[direction], 0);
    for (size_t i = 0; i < COUNT(TRANSFER); i++) {
        saved_transfer[i] = TRANSFER[i].neutral;
        gl.GetFloatv(TRANSFER[i].name, &saved_transfer[i]);
        if (saved_transfer[i] != TRANSFER[i].neutral) gl.PixelTransferf(TRANSFER[i].name, TRANSFER[i].neutral);
    }
    drop_errors();
}

void end_plain_pixels(enum direction direction) {
    for (size_t i = 0; i < COUNT(TRANSFER); i++)
        if (saved_transfer[i] != TRANSFER[i].neutral) gl.PixelTransferf(TRANSFER[i].name, saved_transfer[i]);
    if (saved_buffer) gl.BindBuffer(BUFFER_TARGETS[direction], saved_buffer);
    end_tight_pixels(direction);
}
