/* Writes the picture of a frame as a PPM file: a surface or, in a capture with no swaps, the bound framebuffer. */

#include <errno.h>
#include <inttypes.h>

#include "internal.h"

static const GLenum TEXTURE_TARGETS[][2] = {
    {GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D},
    {GL_TEXTURE_CUBE_MAP, GL_TEXTURE_BINDING_CUBE_MAP},
    {GL_TEXTURE_3D, GL_TEXTURE_BINDING_3D},
    {GL_TEXTURE_2D_ARRAY, GL_TEXTURE_BINDING_2D_ARRAY},
    {GL_TEXTURE_1D, GL_TEXTURE_BINDING_1D},
    {GL_TEXTURE_RECTANGLE, GL_TEXTURE_BINDING_RECTANGLE},
    {GL_TEXTURE_CUBE_MAP_ARRAY, GL_TEXTURE_BINDING_CUBE_MAP_ARRAY},
    {GL_TEXTURE_2D_MULTISAMPLE, GL_TEXTURE_BINDING_2D_MULTISAMPLE},
    {GL_TEXTURE_2D_MULTISAMPLE_ARRAY, GL_TEXTURE_BINDING_2D_MULTISAMPLE_ARRAY},
};

struct image {
    GLint width, height, format;
};

/* Takes four bytes a pixel, bottom row first, and frees them. The file has its name only once it is whole. */
static void write_picture(uint64_t frame, int width, int height, unsigned char *pixels) {
    size_t room = strlen(picture_folder) + 64;
    char *path = allocate(room), *draft = allocate(room);
    snprintf(path, room, "%s/frame-%06" PRIu64 ".ppm", picture_folder, frame);
    snprintf(draft, room, "%s/.frame.part", picture_folder);
    FILE *file = fopen(draft, "wb");
    if (!file) fail("cannot write %s: %s", path, strerror(errno));
    fprintf(file, "P6\n%d %d\n255\n", width, height);
    for (int y = height - 1; y >= 0; y--) {
        unsigned char *row = pixels + (size_t)4 * y * width;
        for (int x = 0; x < width; x++) memmove(row + 3 * x, row + 4 * x, 3);
        fwrite(row, 3, width, file);
    }
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed || rename(draft, path) != 0) {
        int error = errno;
        remove(draft);
        fail("cannot write %s: %s", path, strerror(error));
    }
    free(path);
    free(draft);
    free(pixels);
}

static void save_side(uint64_t frame, const struct surface *surface, enum side side) {
    if (surface) write_picture(frame, surface->width, surface->height, read_side(surface, side));
    else warn_that("the frame has no picture, as it has neither a framebuffer nor a surface");
}

void save_surface(uint64_t frame, unsigned surface, enum side side) {
    if (picture_folder) save_side(frame, find_surface(surface), side);
}

static GLint attachment_value(GLenum target, GLenum attachment, GLenum pname) {
    GLint value = 0;
    gl.GetFramebufferAttachmentParameteriv(target, attachment, pname, &value);
    return value;
}

static struct image describe(GLenum target, GLenum attachment) {
    struct image image = {0};
    GLint kind = attachment_value(target, attachment, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE);
    GLint name = attachment_value(target, attachment, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME);
    if (kind == GL_RENDERBUFFER) {
        GLint previous = get_integer(GL_RENDERBUFFER_BINDING);
        gl.BindRenderbuffer(GL_RENDERBUFFER, name);
        gl.GetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_WIDTH, &image.width);
        gl.GetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_HEIGHT, &image.height);
        gl.GetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_INTERNAL_FORMAT, &image.format);
        gl.BindRenderbuffer(GL_RENDERBUFFER, previous);
    }
    /* GL does not tell the target of a texture, but binds it to no other. */
    for (size_t i = 0; kind == GL_TEXTURE && !image.width && i < COUNT(TEXTURE_TARGETS); i++) {
        GLenum bound = TEXTURE_TARGETS[i][0], face = bound == GL_TEXTURE_CUBE_MAP ? GL_TEXTURE_CUBE_MAP_POSITIVE_X : bound;
        GLint level = attachment_value(target, attachment, GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL);
        GLint previous = get_integer(TEXTURE_TARGETS[i][1]);
        drop_errors();
        gl.BindTexture(bound, name);
        if (gl.GetError()) continue;
        gl.GetTexLevelParameteriv(face, level, GL_TEXTURE_WIDTH, &image.width);
        gl.GetTexLevelParameteriv(face, level, GL_TEXTURE_HEIGHT, &image.height);
        gl.GetTexLevelParameteriv(face, level, GL_TEXTURE_INTERNAL_FORMAT, &image.format);
        gl.BindTexture(bound, previous);
    }
    return image;
}

static bool read_pixels(struct image image, unsigned char *pixels) {
    drop_errors();
    gl.ReadPixels(0, 0, image.width, image.height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    return gl.GetError() == GL_NO_ERROR;
}

/* Reads a multisampled attachment through a copy with one sample. It leaves another framebuffer bound for reading. */
static bool resolve(struct image image, unsigned char *pixels) {
    GLuint framebuffer = 0, renderbuffer = 0;
    GLint drawn = get_integer(GL_DRAW_FRAMEBUFFER_BINDING), previous = get_integer(GL_RENDERBUFFER_BINDING);
    bool is_scissored = gl.IsEnabled(GL_SCISSOR_TEST);
    gl.GenRenderbuffers(1, &renderbuffer);
    gl.BindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
    gl.RenderbufferStorage(GL_RENDERBUFFER, image.format, image.width, image.height);
    gl.BindRenderbuffer(GL_RENDERBUFFER, previous);
    gl.GenFramebuffers(1, &framebuffer);
    gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
    gl.FramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, renderbuffer);
    gl.Disable(GL_SCISSOR_TEST);
    gl.BlitFramebuffer(0, 0, image.width, image.height, 0, 0, image.width, image.height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    bool is_copied = gl.GetError() == GL_NO_ERROR;
    if (is_scissored) gl.Enable(GL_SCISSOR_TEST);
    gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, drawn);
    gl.BindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    bool is_read = is_copied && read_pixels(image, pixels);
    gl.DeleteFramebuffers(1, &framebuffer);
    gl.DeleteRenderbuffers(1, &renderbuffer);
    return is_read;
}

static void save_framebuffer(uint64_t frame, int role) {
    if (!picture_folder) return;
    if (!current.context || context_is_busy) {
        warn_that("the frame has no picture, as it ends with no context, or within a primitive or a display list");
        return;
    }
    select_sides();
    check_errors();
    /* GLES 2 has one binding for drawing and reading, and no choice of buffer. */
    GLint read = get_integer(GL_READ_FRAMEBUFFER_BINDING);
    bool is_apart = gl.GetError() == GL_NO_ERROR;
    GLint framebuffer = role == READ && is_apart ? read : get_integer(GL_DRAW_FRAMEBUFFER_BINDING);
    drop_errors();
    if (!framebuffer) {
        save_side(frame, current.surfaces[role], current.sides[role]);
        return;
    }
    if (is_apart) gl.BindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    GLenum selected = is_apart ? get_integer(GL_READ_BUFFER) : GL_COLOR_ATTACHMENT0;
    GLenum color = is_apart && role == DRAW ? (GLenum)get_integer(GL_DRAW_BUFFER0) : selected;
    if (color != selected) gl.ReadBuffer(color);
    struct image image = describe(is_apart ? GL_READ_FRAMEBUFFER : GL_FRAMEBUFFER, color);
    unsigned char *pixels = allocate((size_t)4 * image.width * image.height);
    drop_errors();
    begin_plain_pixels(PACK);
    bool is_read = image.width && (read_pixels(image, pixels) || (is_apart && resolve(image, pixels)));
    end_plain_pixels(PACK);
    if (is_apart) {
        gl.BindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
        gl.ReadBuffer(selected);
        gl.BindFramebuffer(GL_READ_FRAMEBUFFER, read);
    }
    drop_errors();
    if (is_read) {
        write_picture(frame, image.width, image.height, pixels);
    } else {
        warn_that("the frame has no picture, as its framebuffer has no colour that can be read as bytes");
        free(pixels);
    }
}

void save_draw_framebuffer(uint64_t frame) {
    save_framebuffer(frame, DRAW);
}

void save_read_framebuffer(uint64_t frame) {
    save_framebuffer(frame, READ);
}
