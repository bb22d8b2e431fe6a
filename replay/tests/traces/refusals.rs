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

#[test]
fn negative_lengths_and_strides() {
    let parameters = ["0"; 32].join(", ");
    assert_refused(
        Kind::Malformed,
        &[
            "glProgramStringARB(GL_VERTEX_PROGRAM_ARB, GL_PROGRAM_FORMAT_ASCII_ARB, -2, \"!!ARBvp1.0 END\")",
            &format!("glMultiDrawArraysIndirect(GL_POINTS, [{parameters}], 2, -2000000000)"),
            "glGenTextures(1000, [1])",
            "glGetBufferSubData(GL_COPY_READ_BUFFER, 0, -1, ?)",
        ],
    );
}

#[test]
fn ranges_of_indices_that_wrap_around() {
    assert_refused(
        Kind::Malformed,
        &[
            "glViewportArrayv(-1, 1, [0, 0, 1, 1])",
            "glBindImageTextures(-1, 1, [0])",
            "glBindVertexBuffers(-1, 2, NULL, NULL, NULL)",
            "glProgramEnvParameters4fvEXT(GL_VERTEX_PROGRAM_ARB, -1, 1, [0, 0, 0, 0])",
        ],
    );
}

#[test]
fn sizes_past_a_limit() {
    assert_refused(
        Kind::TooLarge,
        &[
            "glGenTextures(2000000000, [1])",
            "glReadPixels(0, 0, 1000000, 2147483647, GL_RGBA, GL_UNSIGNED_BYTE, ?)",
            "glReadnPixels(0, 0, 1073741824, 2, GL_RGBA, GL_UNSIGNED_SHORT_4_4_4_4, 0, ?)",
            "glGetBufferSubData(GL_COPY_READ_BUFFER, 0, 0x7fffffffffffffff, ?)",
            "glSelectBuffer(2000000000, 0x1000)",
        ],
    );
}

#[test]
fn pixel_store_state_does_not_move_recorded_pixels() {
    let skips = ["ROW_LENGTH", "SKIP_ROWS", "SKIP_PIXELS", "IMAGE_HEIGHT", "SKIP_IMAGES"];
    let store = skips
        .map(|skip| format!("glPixelStorei(GL_PACK_{skip}, 0x40000000)\nglPixelStorei(GL_UNPACK_{skip}, 0x40000000)"));
    let transfers = "glDrawPixels(1, 1, GL_RGBA, GL_UNSIGNED_BYTE, [255, 0, 0, 255])
        glTexImage3D(GL_TEXTURE_3D, 0, GL_RGBA8, 1, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, [1, 2, 3, 4])
        glGetTexImage(GL_TEXTURE_3D, 0, GL_RGBA, GL_UNSIGNED_BYTE, ?)
        glReadPixels(0, 0, 4, 1, GL_RGBA, GL_UNSIGNED_BYTE, ?)";
    check(&format!("{}\n{transfers}", store.join("\n")), "R...", &[]);
}

#[test]
fn handles_and_callbacks_are_never_the_recorded_addresses() {
    assert_refused(Kind::UnknownObject, &["glWaitSync(0x1000, 0, -1)", "glObjectPtrLabel(0x1000, -1, \"a\")"]);
    assert_refused(Kind::Unrecorded, &["glEGLImageTargetTexture2DOES(GL_TEXTURE_2D, 0x1000)"]);
    let message =
        "glDebugMessageInsert(GL_DEBUG_SOURCE_APPLICATION, GL_DEBUG_TYPE_ERROR, 0, GL_DEBUG_SEVERITY_HIGH, -1, \"a\")";
    check(&format!("glEnable(GL_DEBUG_OUTPUT)\nglDebugMessageCallback(0x1000, 0x1000)\n{message}"), "....", &[]);
}

#[test]
fn offsets_that_a_display_list_would_take_for_addresses() {
    let trace = "glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 1)
        glNewList(1, GL_COMPILE)
        glPixelMapusv(GL_PIXEL_MAP_R_TO_R, 1, NULL)
        glCompressedTexImage2D(GL_TEXTURE_2D, 0, GL_COMPRESSED_RED_RGTC1, 4, 4, 0, 8, 0x1000)
        glEndList()";
    check(trace, "....", &[(Kind::Unsupported, "glPixelMapusv"), (Kind::Unsupported, "glCompressedTexImage2D")]);
}
