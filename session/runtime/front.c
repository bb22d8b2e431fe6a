/* Gives a double-buffered surface its front buffer. Before a call that may touch the default framebuffer, the context
 * is made current on the pbuffer of the side that it has selected. */

#include "internal.h"

#define DEPTH_AND_STENCIL (GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT)

static GLint framebuffer_before_clear, buffer_before_clear;

static enum side side_of(GLenum buffer) {
    return buffer == GL_FRONT_LEFT || buffer == GL_FRONT || buffer == GL_LEFT || buffer == GL_FRONT_AND_BACK ? FRONT : BACK;
}

/* The one buffer of a single-buffered window is its front, but to NVIDIA's driver that of a pbuffer is its back. */
unsigned window_buffer(unsigned buffer) {
    const struct surface *surface = current.surfaces[DRAW];
    if (pbuffer_color != GL_BACK || !surface || surface->format.double_buffered) return buffer;
    return buffer == GL_FRONT_LEFT ? GL_BACK_LEFT : GL_BACK;
}

/* Mesa keeps the read buffer with the surface, so it is carried over to another pbuffer. This gives -1 if there is
 * nothing to carry. */
GLenum default_read_buffer(void) {
    if (!exported->uses_front_buffer || !current.context || current.context->is_gles || context_is_busy) return -1;
    GLint bound = get_integer(GL_READ_FRAMEBUFFER_BINDING);
    if (bound) gl.BindFramebuffer(GL_READ_FRAMEBUFFER, 0);
    GLenum buffer = get_integer(GL_READ_BUFFER);
    if (bound) gl.BindFramebuffer(GL_READ_FRAMEBUFFER, bound);
    return buffer;
}

void restore_read_buffer(GLenum buffer) {
    if (buffer == (GLenum)-1) return;
    GLint bound = get_integer(GL_READ_FRAMEBUFFER_BINDING);
    if (bound) gl.BindFramebuffer(GL_READ_FRAMEBUFFER, 0);
    gl.ReadBuffer(buffer);
    if (bound) gl.BindFramebuffer(GL_READ_FRAMEBUFFER, bound);
}

/* A window has one depth and stencil buffer for both sides, so that goes along. */
static void switch_sides(enum side draw, enum side read) {
    struct surface *surface = current.surfaces[DRAW];
    bool moves = draw != current.sides[DRAW] || read != current.sides[READ];
    bool has_depth = surface->format.depth || surface->format.stencil;
    bool copies = has_depth && (surface->depth_side != draw || surface->depth_side != read);
    if (!moves && !copies) {
        surface->depth_side = draw;
        return;
    }
    GLenum read_buffer = default_read_buffer();
    if (copies) copy_side(surface, surface->depth_side, DEPTH_AND_STENCIL);
    surface->depth_side = current.sides[DRAW] = draw;
    current.sides[READ] = read;
    rebind();
    restore_read_buffer(read_buffer);
}

/* True if the context draws to both sides, of which the back is then current. */
static bool follow_selection(bool uses_binding) {
    struct surface *surface = current.surfaces[DRAW];
    GLenum read_buffer = default_read_buffer(), first = GL_NONE, second = GL_NONE;
    if (!surface || !surface->sides[FRONT] || read_buffer == (GLenum)-1) return false;
    GLint bound = get_integer(GL_DRAW_FRAMEBUFFER_BINDING);
    bool unbinds = bound && !uses_binding;
    if (unbinds) gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
    if (!bound || unbinds) first = get_integer(GL_DRAW_BUFFER0), second = get_integer(GL_DRAW_BUFFER1);
    bool both = first == GL_FRONT_AND_BACK || first == GL_LEFT || (second != GL_NONE && side_of(first) != side_of(second));
    enum side draw = first == GL_NONE ? current.sides[DRAW] : both ? BACK : side_of(first);
    if (surface->front_is_behind && (draw == FRONT || (!both && side_of(read_buffer) == FRONT))) {
        warn_that("primitives were drawn to the front and back buffers at once, and the front is taken to equal the back");
        copy_side(surface, BACK, GL_COLOR_BUFFER_BIT);
        restore_read_buffer(read_buffer);
        surface->front_is_behind = false;
    }
    switch_sides(draw, side_of(read_buffer));
    if (unbinds) gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, bound);
    return both;
}

void select_sides(void) {
    follow_selection(true);
}

/* A primitive or a display list cannot be run twice, so only the back side gets it. */
void select_sides_for_primitive(void) {
    if (follow_selection(true)) current.surfaces[DRAW]->front_is_behind = true;
}

int first_side(bool uses_binding) {
    if (!follow_selection(uses_binding)) return 1;
    switch_sides(FRONT, current.sides[READ]);
    return 2;
}

int next_side(int remaining) {
    if (remaining == 2) {
        /* The back side still has the depth and stencil from before the call. */
        current.surfaces[DRAW]->depth_side = BACK;
        switch_sides(BACK, current.sides[READ]);
    }
    return remaining - 1;
}

/* Mesa draws to a pbuffer's only colour buffer when GL_BACK is selected, but glClearBuffer then clears nothing. */
void begin_window_clear(void) {
    framebuffer_before_clear = get_integer(GL_DRAW_FRAMEBUFFER_BINDING);
    gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
    GLint selected = get_integer(GL_DRAW_BUFFER);
    buffer_before_clear = (selected == GL_BACK || selected == GL_BACK_LEFT) && !get_integer(GL_DOUBLEBUFFER) ? selected : 0;
    if (buffer_before_clear) gl.DrawBuffer(GL_FRONT);
}

void end_window_clear(void) {
    if (buffer_before_clear) gl.DrawBuffer(buffer_before_clear);
    gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer_before_clear);
}
