/* Opens an EGL device with no window system, and chooses its configurations. */

#include <limits.h>

#include "internal.h"

enum { MAX_DEVICES = 64, MAX_CONFIGS = 4096 };

EGLDisplay display;
static EGLConfig configs[MAX_CONFIGS];
static EGLint config_count;

static bool lists(const char *extensions, const char *name) {
    return extensions && strstr(extensions, name);
}

static bool opens(EGLDisplay candidate) {
    display = candidate;
    return display != EGL_NO_DISPLAY && eglInitialize(display, NULL, NULL);
}

static bool open_device(PFNEGLGETPLATFORMDISPLAYEXTPROC get_display, const char *extensions) {
    PFNEGLQUERYDEVICESEXTPROC query = (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    PFNEGLQUERYDEVICESTRINGEXTPROC describe = (PFNEGLQUERYDEVICESTRINGEXTPROC)eglGetProcAddress("eglQueryDeviceStringEXT");
    EGLDeviceEXT devices[MAX_DEVICES] = {0};
    EGLint count = 0;
    if (lists(extensions, "EGL_EXT_platform_device") && query && describe) query(MAX_DEVICES, devices, &count);
    const char *chosen = getenv("REPLAY_DEVICE"), *forced = getenv("LIBGL_ALWAYS_SOFTWARE");
    if (chosen) {
        char *end;
        long number = strtol(chosen, &end, 10);
        if (*end || number < 0 || number >= count || !opens(get_display(EGL_PLATFORM_DEVICE_EXT, devices[number], NULL)))
            fail("REPLAY_DEVICE is not the number of a device that opens; EGL lists %d", count);
        return true;
    }
    bool wants_software = exported->on_software || (forced && strcmp(forced, "0") && strcmp(forced, "false"));
    for (int takes_any = 0; takes_any < 2; takes_any++) {
        for (int i = 0; i < count; i++) {
            bool is_software = lists(describe(devices[i], EGL_EXTENSIONS), "EGL_MESA_device_software");
            if ((takes_any || is_software == wants_software) && opens(get_display(EGL_PLATFORM_DEVICE_EXT, devices[i], NULL)))
                return true;
        }
    }
    return lists(extensions, "EGL_MESA_platform_surfaceless") && opens(get_display(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL));
}

void open_display(void) {
    const char *extensions = eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
    PFNEGLGETPLATFORMDISPLAYEXTPROC get_display = (PFNEGLGETPLATFORMDISPLAYEXTPROC)eglGetProcAddress("eglGetPlatformDisplayEXT");
    if (!(get_display && open_device(get_display, extensions)) && !opens(eglGetDisplay(EGL_DEFAULT_DISPLAY)))
        fail("no EGL device opens; install Mesa's driver or your GPU vendor's");
    eglGetConfigs(display, configs, MAX_CONFIGS, &config_count);
}

static EGLint attribute(EGLConfig config, EGLint name) {
    EGLint value = 0;
    eglGetConfigAttrib(display, config, name, &value);
    return value;
}

/* How badly a configuration stands in for a format. Too few bits are worse than too many. */
static long long distance(EGLConfig config, const struct format *wanted) {
    const EGLint names[] = {EGL_RED_SIZE, EGL_GREEN_SIZE, EGL_BLUE_SIZE, EGL_ALPHA_SIZE, EGL_DEPTH_SIZE, EGL_STENCIL_SIZE, EGL_SAMPLES};
    const int sizes[] = {wanted->red, wanted->green, wanted->blue, wanted->alpha, wanted->depth, wanted->stencil, wanted->samples};
    bool floating = attribute(config, EGL_COLOR_COMPONENT_TYPE_EXT) == EGL_COLOR_COMPONENT_TYPE_FLOAT_EXT;
    long long sum = floating == wanted->floating ? 0 : floating ? 64 : 1024;
    for (size_t i = 0; i < COUNT(names); i++) {
        long long surplus = (long long)attribute(config, names[i]) - sizes[i];
        sum += surplus < 0 ? -16 * surplus : surplus;
    }
    return sum;
}

/* Of the configurations that suit a format best, the one after `skip` others, or null. */
EGLConfig nearest_config(const struct format *wanted, int skip, bool *is_exact) {
    const EGLint apis[] = {EGL_OPENGL_BIT, EGL_OPENGL_ES_BIT, EGL_OPENGL_ES2_BIT};
    EGLConfig found = NULL;
    long long least = LLONG_MAX;
    int seen = 0;
    for (int i = 0; i < config_count; i++) {
        if (!(attribute(configs[i], EGL_SURFACE_TYPE) & EGL_PBUFFER_BIT)) continue;
        /* Among equal formats, the one that most kinds of context can draw to wins. */
        long long rank = 4 * distance(configs[i], wanted);
        for (size_t api = 0; api < COUNT(apis); api++) rank += !(attribute(configs[i], EGL_RENDERABLE_TYPE) & apis[api]);
        if (rank < least) least = rank, seen = 0, found = NULL;
        if (rank == least && seen++ == skip) found = configs[i];
    }
    *is_exact = least < 4;
    return found;
}

/* A context with no configuration can draw to surfaces of any format. */
EGLConfig context_config(void) {
    const char *extensions = eglQueryString(display, EGL_EXTENSIONS);
    const struct format usual = {.red = 8, .green = 8, .blue = 8, .alpha = 8, .depth = 24, .stencil = 8};
    bool is_exact;
    if (lists(extensions, "EGL_KHR_no_config_context") || lists(extensions, "EGL_MESA_configless_context")) return NULL;
    return nearest_config(&usual, 0, &is_exact);
}
