/* Makes up for a linker that numbers things differently from the captured one. */

#include "internal.h"

int locate(unsigned program, unsigned interface, const char *name) {
    if (interface == GL_UNIFORM) return gl.GetUniformLocation(program, name);
    if (interface == GL_UNIFORM_BLOCK) return gl.GetUniformBlockIndex(program, name);
    if (interface == GL_SHADER_STORAGE_BLOCK || (interface >= GL_VERTEX_SUBROUTINE && interface <= GL_COMPUTE_SUBROUTINE))
        return gl.GetProgramResourceIndex(program, interface, name);
    return gl.GetProgramResourceLocation(program, interface, name);
}

void expect_location(unsigned program, unsigned interface, const char *name, int captured) {
    int live = locate(program, interface, name);
    if (live != captured) warn_that("the calls give a resource its captured number %d, but this linker gives it %d", captured, live);
}

void expect_handle(uint64_t handle, uint64_t captured) {
    if (handle != captured) warn_that("the calls and buffers hold the captured bindless handles, but this driver gives others");
}

static GLint program_value(GLuint program, GLenum pname) {
    GLint value = 0;
    gl.GetProgramiv(program, pname, &value);
    return value;
}

static bool any_moved(GLuint program, const struct placement *placements) {
    for (const struct placement *next = placements; next && next->name; next++) {
        GLint live = next->role == ATTRIBUTE ? gl.GetAttribLocation(program, next->name) : gl.GetFragDataLocation(program, next->name);
        if (live >= 0 && live != next->location) return true;
    }
    return false;
}

/* Vertex arrays and draw buffers go by number, so attributes and outputs are moved to where the capture had them. */
void check_link(unsigned program, const struct placement *placements) {
    check_errors();
    if (program_value(program, GL_LINK_STATUS) && any_moved(program, placements) && program_value(program, GL_ATTACHED_SHADERS)) {
        for (const struct placement *next = placements; next->name; next++) {
            if (next->role == ATTRIBUTE) {
                gl.BindAttribLocation(program, next->location, next->name);
            } else {
                GLint index = gl.GetFragDataIndex(program, next->name);
                gl.BindFragDataLocationIndexed(program, next->location, MAX(index, 0), next->name);
            }
        }
        gl.LinkProgram(program);
    }
    if (!program_value(program, GL_LINK_STATUS)) {
        char log[4096] = "";
        gl.GetProgramInfoLog(program, sizeof log, NULL, log);
        /* The log may quote a shader, and a terminal would obey that text. */
        for (char *letter = log; *letter; letter++)
            if (*letter != '\n' && (*letter < ' ' || *letter > '~')) *letter = '?';
        warn_that("a program that linked in the capture does not link here: %s", *log ? log : "the driver gives no reason");
    } else if (any_moved(program, placements)) {
        warn_that("an attribute or output cannot be given the location that it had in the capture");
    }
    drop_errors();
}
