//! No short payload or recorded address reaches the driver: the call is skipped and named, and the replay goes on.

use glreel_replay::Kind;

use crate::{check, draw};

#[track_caller]
fn assert_refused(kind: Kind, calls: &[&str]) {
    let expected: Vec<_> = calls.iter().map(|call| (kind, call.split('(').next().unwrap())).collect();
    check(&format!("glBindBuffer(GL_COPY_READ_BUFFER, 1)\n{}\n{}", calls.join("\n"), draw(0)), "W...", &expected);
}

#[test]
fn short_payloads() {
    assert_refused(
        Kind::Malformed,
        &[
            "glColor4fv([1, 0])",
            "glUniform4fv(0, 1000000, [1, 0, 0, 1])",
            "glLightfv(GL_LIGHT0, GL_POSITION, [1])",
            "glBufferData(GL_COPY_READ_BUFFER, 1000000, [1], GL_STATIC_DRAW)",
            "glDeleteTextures(1000000, [1])",
            "glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 512, 512, 0, GL_RGBA, GL_UNSIGNED_BYTE, [1, 2, 3, 4])",
            "glDrawElements(GL_POINTS, 1000000, GL_UNSIGNED_INT, [0])",
            "glDrawArraysIndirect(GL_POINTS, [0])",
            "glCreateShaderProgramv(GL_VERTEX_SHADER, 9, [\"\"]) = 1",
            "glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, 100, \"short\")",
        ],
    );
}

#[test]
fn addresses_in_place_of_data() {
    assert_refused(
        Kind::Malformed,
        &[
            "glColor4fv(0x1000)",
            "glBufferData(GL_COPY_READ_BUFFER, 16, 0x1000, GL_STATIC_DRAW)",
            "glCreateShaderProgramv(GL_VERTEX_SHADER, 1, 0x1000) = 1",
            "glMultiDrawElements(GL_POINTS, [1], GL_UNSIGNED_INT, 0x1000, 1)",
        ],
    );
}

#[test]
fn offsets_with_no_buffer() {
    assert_refused(
        Kind::UnknownObject,
        &[
            "glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, 0x1000)",
            "glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, 0x1000)",
            "glDrawElements(GL_POINTS, 1, GL_UNSIGNED_INT, 0x1000)",
            "glDrawArraysIndirect(GL_POINTS, 0x1000)",
        ],
    );
}

#[test]
fn null_in_place_of_data() {
    assert_refused(
        Kind::Malformed,
        &[
            "glColor4fv(NULL)",
            "glLightfv(GL_LIGHT0, GL_POSITION, NULL)",
            "glDeleteBuffers(1, NULL)",
            "glBindBuffersRange(GL_UNIFORM_BUFFER, 0, 1, [1], NULL, NULL)",
            "glMultiDrawArrays(GL_POINTS, NULL, NULL, 1)",
            "glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, NULL)",
        ],
    );
}

#[test]
fn null_that_has_a_meaning_is_kept() {
    let trace = "glBindBuffer(GL_ARRAY_BUFFER, 1)
        glBufferData(GL_ARRAY_BUFFER, 16, NULL, GL_STATIC_DRAW)
        glClearBufferData(GL_ARRAY_BUFFER, GL_R8, GL_RED, GL_UNSIGNED_BYTE, NULL)
        glObjectLabel(GL_BUFFER, 1, -1, NULL)
        glBindBuffersRange(GL_UNIFORM_BUFFER, 0, 2, NULL, NULL, NULL)
        glDeleteTextures(0, NULL)
        glUniform4fv(-1, 1, NULL)";
    check(trace, "....", &[]);
}
