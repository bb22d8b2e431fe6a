// Makes a context and a call. Given a function's name, it looks that up, and given a second argument it calls it.
#include <EGL/egl.h>
#include <EGL/eglext.h>

int main(int count, char **arguments) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, 0);
    if (!eglInitialize(display, 0, 0) || !eglBindAPI(EGL_OPENGL_API)) return 9;
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, 0);
    if (!eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context)) return 9;
    eglGetProcAddress("glLoadIdentity")();
    // libglvnd gives a function that does nothing for any name that the driver lacks.
    void (*function)(void) = count > 1 ? eglGetProcAddress(arguments[1]) : 0;
    if (count > 2) function();
    return 0;
}
