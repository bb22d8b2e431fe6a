/* The captured contexts and EGL images, and a private context in which the runtime copies and reads surfaces. */

#include "internal.h"

struct current current;
bool context_is_busy;
GLenum pbuffer_color = GL_BACK;
static struct context *contexts, private_context;
/* A driver need not let a context be current with no surface. */
static EGLSurface placeholder;

static struct context *find_context(unsigned id) {
    struct context *context = contexts;
    while (context && context->id != id) context = context->next;
    return context;
}

static EGLContext try_context(struct request request, EGLContext share) {
    EGLint list[16] = {EGL_CONTEXT_MAJOR_VERSION, request.major, EGL_CONTEXT_MINOR_VERSION, request.minor}, *end = list + 4;
    if (request.profile != GLES) {
        *end++ = EGL_CONTEXT_OPENGL_PROFILE_MASK;
        *end++ = request.profile == CORE ? EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT : EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT;
        if (request.forward_compatible) *end++ = EGL_CONTEXT_OPENGL_FORWARD_COMPATIBLE, *end++ = EGL_TRUE;
    }
    if (request.robust) *end++ = EGL_CONTEXT_OPENGL_ROBUST_ACCESS, *end++ = EGL_TRUE;
    *end = EGL_NONE;
    if (!eglBindAPI(request.profile == GLES ? EGL_OPENGL_ES_API : EGL_OPENGL_API)) return EGL_NO_CONTEXT;
    return eglCreateContext(display, context_config(), share, list);
}

void create_private_context(void) {
    const struct format usual = {.red = 8, .green = 8, .blue = 8, .alpha = 8, .depth = 24, .stencil = 8};
    const struct request requests[] = {{.profile = COMPATIBILITY, .major = 1}, {.profile = GLES, .major = 3}};
    bool is_exact;
    const EGLint size[] = {EGL_WIDTH, 1, EGL_HEIGHT, 1, EGL_NONE};
    placeholder = eglCreatePbufferSurface(display, nearest_config(&usual, 0, &is_exact), size);
    for (size_t i = 0; i < COUNT(requests) && !private_context.handle; i++) {
        private_context.handle = try_context(requests[i], EGL_NO_CONTEXT);
        private_context.is_gles = requests[i].profile == GLES;
    }
    if (!private_context.handle || !eglMakeCurrent(display, placeholder, placeholder, private_context.handle))
        fail("the device makes no OpenGL context");
    if (!private_context.is_gles && get_integer(GL_DRAW_BUFFER) != GL_BACK) pbuffer_color = GL_FRONT;
    rebind();
}

bool private_context_is_gles(void) {
    return private_context.is_gles;
}

void create_context(unsigned context, unsigned share, struct request request) {
    const struct context *other = find_context(share);
    EGLContext shared = other ? other->handle : EGL_NO_CONTEXT, handle = try_context(request, shared);
    if (!handle && (request.robust || request.forward_compatible)) {
        request.robust = request.forward_compatible = false;
        handle = try_context(request, shared);
        if (handle) warn_that("the driver has no robust or forward-compatible context, so context %u is a plain one", context);
    }
    const char *api = request.profile == GLES ? "OpenGL ES" : request.profile == CORE ? "core OpenGL" : "OpenGL";
    if (!handle) fail("the driver cannot create context %u, of %s %d.%d", context, api, request.major, request.minor);
    struct context *made = allocate(sizeof *made);
    *made = (struct context){.next = contexts, .id = context, .handle = handle, .is_gles = request.profile == GLES};
    contexts = made;
}

void destroy_context(unsigned context) {
    struct context **link = &contexts;
    while (*link && (*link)->id != context) link = &(*link)->next;
    struct context *found = *link;
    if (!found) return;
    if (found == current.context) make_current(0, 0, 0);
    *link = found->next;
    eglDestroyContext(display, found->handle);
    free(found);
}

void destroy_everything(void) {
    make_current(0, 0, 0);
    while (contexts) destroy_context(contexts->id);
    destroy_surfaces();
    forget_client_memory();
}

/* Makes the driver's current context the captured one again. */
void rebind(void) {
    EGLContext handle = current.context ? current.context->handle : EGL_NO_CONTEXT;
    bool is_current;
    if (eglGetCurrentContext() == private_context.handle) gl.Finish();
    if (current.surfaces[DRAW] && current.surfaces[READ]) {
        is_current = eglMakeCurrent(display, pbuffer_of(current.surfaces[DRAW], current.sides[DRAW]),
                                    pbuffer_of(current.surfaces[READ], current.sides[READ]), handle);
    } else {
        is_current = eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, handle) ||
                     eglMakeCurrent(display, placeholder, placeholder, handle);
    }
    if (!is_current) fail("the driver cannot make a context current on its surface (EGL error 0x%x)", eglGetError());
}

void use_private_context(const struct surface *draw, enum side draw_side, const struct surface *read,
                         enum side read_side) {
    wait_for_gpu();
    if (!eglMakeCurrent(display, pbuffer_of(draw, draw_side), pbuffer_of(read, read_side), private_context.handle))
        fail("the driver cannot draw to surface %u (EGL error 0x%x)", draw->id, eglGetError());
    if (private_context.is_gles) return;
    gl.DrawBuffer(color_of(draw, draw_side));
    gl.ReadBuffer(color_of(read, read_side));
}

/* A context that was first current with no surface has no buffer selected, and may have no viewport. */
static void set_initial_state(const struct surface *surface) {
    GLint viewport[4] = {0}, scissor[4] = {0};
    gl.GetIntegerv(GL_VIEWPORT, viewport);
    gl.GetIntegerv(GL_SCISSOR_BOX, scissor);
    if (!viewport[2] && !viewport[3]) gl.Viewport(0, 0, surface->width, surface->height);
    if (!scissor[2] && !scissor[3]) gl.Scissor(0, 0, surface->width, surface->height);
    GLenum color = current.context->is_gles || surface->sides[FRONT] ? GL_BACK : pbuffer_color;
    GLint bound = get_integer(GL_DRAW_FRAMEBUFFER_BINDING);
    if (bound) gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
    if (current.context->is_gles) gl.DrawBuffers(1, &color);
    else gl.DrawBuffer(color);
    if (bound) gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, bound);
    restore_read_buffer(color);
    drop_errors();
}

void make_current(unsigned context, unsigned draw, unsigned read) {
    /* What one context drew is whole before another can see it, however the program arranged that. */
    check_errors();
    wait_for_gpu();
    current.context = find_context(context);
    current.surfaces[DRAW] = current.context ? find_surface(draw) : NULL;
    current.surfaces[READ] = current.context ? find_surface(read) : NULL;
    context_is_busy = false;
    rebind();
    if (!current.context) return;
    const struct surface *surface = current.surfaces[DRAW];
    if (surface && !current.context->has_drawn && (current.context->was_current || surface->sides[FRONT]))
        set_initial_state(surface);
    current.context->was_current = true;
    if (surface) current.context->has_drawn = true;
}

void *create_image(unsigned context, unsigned target, unsigned name, int level, int layer) {
    EGLAttrib list[] = {EGL_IMAGE_PRESERVED, EGL_TRUE, EGL_GL_TEXTURE_LEVEL, level, EGL_GL_TEXTURE_ZOFFSET, layer, EGL_NONE};
    EGLenum kind = target == GL_RENDERBUFFER ? EGL_GL_RENDERBUFFER
                   : target == GL_TEXTURE_2D ? EGL_GL_TEXTURE_2D
                   : target == GL_TEXTURE_3D ? EGL_GL_TEXTURE_3D
                                             : EGL_GL_TEXTURE_CUBE_MAP_POSITIVE_X + target - GL_TEXTURE_CUBE_MAP_POSITIVE_X;
    list[target == GL_RENDERBUFFER ? 2 : target == GL_TEXTURE_3D ? 6 : 4] = EGL_NONE;
    const struct context *owner = find_context(context);
    EGLImage image = owner ? eglCreateImage(display, owner->handle, kind, (EGLClientBuffer)(uintptr_t)name, list) : NULL;
    if (!image) warn_that("the driver cannot make an EGL image");
    return image;
}

void destroy_image(void *image) {
    if (image) eglDestroyImage(display, image);
}
