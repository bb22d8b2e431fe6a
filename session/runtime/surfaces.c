/* Each captured surface is a pbuffer of its size and format, which keeps its contents across a swap and a resize. */

#include "internal.h"

#define ALL_BUFFERS (GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT)

static struct surface *surfaces;

struct surface *find_surface(unsigned id) {
    struct surface *surface = surfaces;
    while (surface && surface->id != id) surface = surface->next;
    return surface;
}

EGLSurface pbuffer_of(const struct surface *surface, enum side side) {
    return surface->sides[side] ? surface->sides[side] : surface->sides[BACK];
}

GLenum color_of(const struct surface *surface, enum side side) {
    return side == FRONT && surface->sides[FRONT] ? GL_FRONT : pbuffer_color;
}

static EGLSurface create_pbuffer(const struct surface *surface, bool *is_exact) {
    EGLint list[] = {EGL_WIDTH, surface->width, EGL_HEIGHT, surface->height, EGL_GL_COLORSPACE, EGL_GL_COLORSPACE_SRGB, EGL_NONE};
    EGLSurface pbuffer = EGL_NO_SURFACE;
    EGLConfig config;
    /* Only some configurations of a format may have an sRGB form. */
    for (int skip = 0; surface->format.srgb && (config = nearest_config(&surface->format, skip, is_exact)); skip++)
        if ((pbuffer = eglCreatePbufferSurface(display, config, list))) return pbuffer;
    list[4] = EGL_NONE;
    pbuffer = eglCreatePbufferSurface(display, nearest_config(&surface->format, 0, is_exact), list);
    if (!pbuffer) fail("the driver cannot create a surface of %dx%d", surface->width, surface->height);
    if (surface->format.srgb) *is_exact = false;
    return pbuffer;
}

/* Gives a surface zeroed pbuffers, and tells whether they have its very format. */
static bool create_sides(struct surface *surface, int width, int height) {
    bool is_exact = false;
    surface->width = MAX(width, 1);
    surface->height = MAX(height, 1);
    enum side last = exported->uses_front_buffer && surface->format.double_buffered ? FRONT : BACK;
    for (enum side side = BACK; side <= last; side++) {
        surface->sides[side] = create_pbuffer(surface, &is_exact);
        use_private_context(surface, side, surface, side);
        if (private_context_is_gles()) gl.ClearDepthf(0);
        else gl.ClearDepth(0);
        gl.Clear(ALL_BUFFERS);
        rebind();
    }
    return is_exact;
}

static void destroy_sides(struct surface *surface) {
    for (enum side side = BACK; side <= FRONT; side++)
        if (surface->sides[side]) eglDestroySurface(display, surface->sides[side]);
    free(surface->accumulation);
}

static void blit(const struct surface *from, enum side from_side, const struct surface *to, enum side to_side,
                 GLbitfield buffers, const int region[4]) {
    int left = MAX(region[0], 0), bottom = MAX(region[1], 0);
    int right = MIN((long long)region[0] + region[2], MIN(from->width, to->width));
    int top = MIN((long long)region[1] + region[3], MIN(from->height, to->height));
    if (left >= right || bottom >= top) return;
    use_private_context(to, to_side, from, from_side);
    gl.BlitFramebuffer(left, bottom, right, top, left, bottom, right, top, buffers, GL_NEAREST);
    rebind();
}

void copy_side(const struct surface *surface, enum side from, GLbitfield buffers) {
    const int whole[] = {0, 0, surface->width, surface->height};
    blit(surface, from, surface, from == BACK ? FRONT : BACK, buffers, whole);
}

void create_surface(unsigned surface, int width, int height, struct format format) {
    struct surface *made = allocate(sizeof *made);
    *made = (struct surface){.next = surfaces, .id = surface, .format = format};
    surfaces = made;
    if (!create_sides(made, width, height))
        warn_that("the driver lacks the format of surface %u, so the nearest one is used", surface);
}

void resize_surface(unsigned surface, int width, int height) {
    struct surface *found = find_surface(surface);
    if (!found) return;
    GLenum read_buffer = default_read_buffer();
    struct surface old = *found, resized = *found;
    const int whole[] = {0, 0, old.width, old.height};
    resized.accumulation = NULL;
    create_sides(&resized, width, height);
    for (enum side side = BACK; side <= FRONT && old.sides[side]; side++) blit(&old, side, &resized, side, ALL_BUFFERS, whole);
    *found = resized;
    rebind();
    restore_read_buffer(read_buffer);
    destroy_sides(&old);
}

void destroy_surface(unsigned surface) {
    struct surface **link = &surfaces;
    while (*link && (*link)->id != surface) link = &(*link)->next;
    struct surface *found = *link;
    if (!found) return;
    if (found == current.surfaces[DRAW] || found == current.surfaces[READ]) make_current(0, 0, 0);
    *link = found->next;
    destroy_sides(found);
    free(found);
}

void destroy_surfaces(void) {
    while (surfaces) destroy_surface(surfaces->id);
}

void swap_region(unsigned surface, int x, int y, int width, int height) {
    struct surface *found = find_surface(surface);
    /* A program with a persistent map may count on a swap to keep it from overwriting what is still to be drawn. */
    wait_for_gpu();
    if (!found || !found->sides[FRONT]) return;
    const int region[] = {x, y, width, height};
    if (found->front_is_behind) copy_side(found, BACK, GL_COLOR_BUFFER_BIT);
    else blit(found, BACK, found, FRONT, GL_COLOR_BUFFER_BIT, region);
    found->front_is_behind = false;
}

void swap_buffers(unsigned surface) {
    swap_region(surface, 0, 0, INT32_MAX, INT32_MAX);
}

/* Four bytes a pixel, bottom row first. The caller frees them. */
unsigned char *read_side(const struct surface *surface, enum side side) {
    unsigned char *pixels = allocate((size_t)4 * surface->width * surface->height);
    use_private_context(surface, side, surface, side);
    drop_errors();
    gl.ReadPixels(0, 0, surface->width, surface->height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    if (gl.GetError()) warn_that("the driver cannot read surface %u", surface->id);
    rebind();
    return pixels;
}

void bind_surface_as_texture(unsigned surface, bool alpha) {
    const struct surface *found = find_surface(surface);
    if (!found || !current.context) return;
    unsigned char *pixels = read_side(found, BACK);
    for (size_t i = 0; !alpha && i < (size_t)found->width * found->height; i++) memmove(pixels + 3 * i, pixels + 4 * i, 3);
    GLenum format = alpha ? GL_RGBA : GL_RGB;
    begin_plain_pixels(UNPACK);
    gl.TexImage2D(GL_TEXTURE_2D, 0, format, found->width, found->height, 0, format, GL_UNSIGNED_BYTE, pixels);
    end_plain_pixels(UNPACK);
    free(pixels);
}
