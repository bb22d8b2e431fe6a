// Preloaded, this stands before EGL, and gives a glLineWidth that crashes or waits in the way that its width picks.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
static __thread int is_out_of_memory __attribute__((tls_model("initial-exec")));

void *malloc(size_t size) { return is_out_of_memory ? NULL : __libc_malloc(size); }

static void *fault(void *nowhere) { return *(void *volatile *)nowhere; }

static int recurse(volatile int depth) { return depth < 0 ? 0 : recurse(depth + 1) + 1; }

// Each call returns only once two are being made at the same time.
static void meet(void) {
    static _Atomic int arrived;
    int wanted = (arrived++ / 2 + 1) * 2;
    for (int waited = 0; arrived < wanted; waited++) waited < 30000 ? (void)usleep(1000) : abort();
}

static void line_width(float width) {
    pthread_t thread;
    switch ((int)width) {
    case 1: fault(NULL); break;
    case 2: abort();
    case 3:
        for (int count = 0; count < 4; count++) pthread_create(&thread, NULL, fault, NULL);
        pthread_join(thread, NULL);
        break;
    case 4: recurse(0); break;
    case 5:
        if (fork() == 0) execlp("sh", "sh", "-c", "kill -SEGV $PPID", NULL);
        sleep(60);
        break;
    case 6: is_out_of_memory = 1; break;
    case 7:
        sleep(1);
        line_width(5);
        break;
    case 8: meet();
    }
}

void *eglGetProcAddress(const char *name) {
    void *(*real)(const char *) = dlsym(RTLD_NEXT, "eglGetProcAddress");
    return strcmp(name, "glLineWidth") == 0 ? line_width : real(name);
}

// The program's own handle finds this library first, and then the EGL that it is linked to.
void *dlopen(const char *name, int flags) {
    void *(*real)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
    return real(name && strcmp(name, "libEGL.so.1") == 0 ? NULL : name, flags);
}
