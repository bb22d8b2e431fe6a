/* Runs the exported steps in order, and tells where the run differs from the capture. */

#include <errno.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "internal.h"

enum { MAX_WARNINGS = 100, MAX_PENDING_ERRORS = 16 };

struct own_commands gl;
const struct capture *exported;
const char *picture_folder;
static const char *step_name = "start";
static unsigned long warnings;

static void tell(const char *format, va_list arguments) {
    fprintf(stderr, "replay: %s: ", step_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void warn_that(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (++warnings <= MAX_WARNINGS) tell(format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tell(format, arguments);
    va_end(arguments);
    exit(2);
}

void *allocate(size_t size) {
    void *memory = calloc(size ? size : 1, 1);
    if (!memory) fail("there is no memory for %zu bytes", size);
    return memory;
}

GLint get_integer(GLenum pname) {
    GLint value = 0;
    gl.GetIntegerv(pname, &value);
    return value;
}

void drop_errors(void) {
    /* A context that is lost never runs out of errors. */
    for (int i = 0; i < MAX_PENDING_ERRORS && gl.GetError() != GL_NO_ERROR; i++) {}
}

void check_errors(void) {
    GLenum error = current.context && !context_is_busy ? gl.GetError() : GL_NO_ERROR;
    if (error == GL_NO_ERROR) return;
    warn_that("a call raised GL error 0x%04x, which the capture does not record; on Mesa, MESA_DEBUG=1 tells why", error);
    drop_errors();
}

void forget_error(void) {
    drop_errors();
}

void wait_for_gpu(void) {
    if (current.context && !context_is_busy) gl.Finish();
}

void wait_for_fence(void *fence) {
    const GLuint64 minute = 60000000000;
    if (gl.ClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, minute) == GL_TIMEOUT_EXPIRED)
        warn_that("a fence that had finished in the capture has not finished after a minute");
}

static void missing_command(void) {
    fail("the driver lacks a command that is called here");
}

static void load_command(const char *name, void *pointer) {
    void (*address)(void) = eglGetProcAddress(name);
    if (!address) address = missing_command;
    memcpy(pointer, &address, sizeof address);
}

int replay(const struct capture *capture, int argc, char **argv) {
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        fputs("usage: ./replay [FOLDER]\nRun it beside data.bin. It writes each frame to FOLDER/frame-000000.ppm.\n", stderr);
        return 2;
    }
    exported = capture;
    picture_folder = argc == 2 ? argv[1] : NULL;
    load_data();
    if (picture_folder && mkdir(picture_folder, 0777) != 0 && errno != EEXIST)
        fail("cannot create %s: %s", picture_folder, strerror(errno));
    if (capture->problems) warn_that("parts of the capture were not exported; search the source for NOT EXPORTED");
    /* A driver reads its settings once, as it loads. The user's own come first. */
    for (const struct setting *setting = capture->settings; setting->name; setting++)
        setenv(setting->name, setting->value, 0);
    open_display();
#define LOAD(name) load_command("gl" #name, &gl.name);
    OWN_COMMANDS(LOAD)
    for (const struct command *command = capture->commands; command->name; command++)
        load_command(command->name, command->pointer);
    create_private_context();
    for (const struct step *step = capture->steps; step->name; step++) {
        step_name = step->name;
        step->run();
        check_errors();
    }
    wait_for_gpu();
    if (warnings > MAX_WARNINGS) fprintf(stderr, "replay: and %lu more warnings\n", warnings - MAX_WARNINGS);
    return warnings != 0;
}
