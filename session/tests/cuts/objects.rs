//! Buffers, vertex arrays, framebuffers, contexts, and what a cut leaves out.

use glreel_stream::script;

use crate::{check, check_frame, cut};

const TRIANGLE: &str = "[0, 0, 128, 191, 0, 0, 128, 191, 0, 0, 128, 63, 0, 0, 128, 191, 0, 0, 0, 0, 0, 0, 128, 63]";

#[test]
fn a_deleted_buffer_stays_in_its_vertex_array_after_its_name_is_reused() {
    check(&format!(
        "glGenVertexArrays(1, [1])
        glGenBuffers(1, [1])
        glBindVertexArray(1)
        glBindBuffer(GL_ARRAY_BUFFER, 1)
        glBufferData(GL_ARRAY_BUFFER, 24, {TRIANGLE}, GL_STATIC_DRAW)
        glObjectLabel(GL_BUFFER, 1, -1, \"triangle\")
        glVertexPointer(2, GL_FLOAT, 0, NULL)
        glEnableClientState(GL_VERTEX_ARRAY)
        glBindVertexArray(0)
        glDeleteBuffers(1, [1])
        glGenBuffers(1, [1])
        glBindBufferBase(GL_UNIFORM_BUFFER, 2, 1)
        glBufferData(GL_UNIFORM_BUFFER, 4, [1, 2, 3, 4], GL_STREAM_DRAW)
        glBindVertexArray(1)
        glDrawArrays(GL_TRIANGLES, 0, 3)"
    ));
}

#[test]
fn vertex_formats_and_bindings_stay_apart() {
    check_frame(&format!(
        "glGenVertexArrays(1, [1])
        glGenBuffers(2, [1, 2])
        glBindVertexArray(1)
        glBindBuffer(GL_ARRAY_BUFFER, 2)
        glVertexAttribIPointer(5, 3, GL_SHORT, 12, 8)
        glDeleteBuffers(1, [2])
        glBindBuffer(GL_ARRAY_BUFFER, 1)
        glBufferStorage(GL_ARRAY_BUFFER, 24, {TRIANGLE}, 0)
        glVertexAttribFormat(0, 2, GL_FLOAT, 0, 0)
        glVertexAttribBinding(0, 3)
        glBindVertexBuffer(3, 1, 0, 8)
        glVertexBindingDivisor(4, 2)
        glDisableVertexAttribArray(7)
        glEnableVertexAttribArray(0)
        swap 1
        glDrawArrays(GL_TRIANGLES, 0, 3)"
    ));
}

#[test]
fn a_renderbuffer_keeps_what_another_context_drew() {
    check(
        "context 1\ncontext 2 shares 1\nwindow 1 8x8\ncurrent 1 on 1
        thread 1\ncurrent 2
        glGenRenderbuffers(1, [1])
        glBindRenderbuffer(GL_RENDERBUFFER, 1)
        glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 8, 8)
        glBindFramebuffer(GL_FRAMEBUFFER, 1)
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT1, GL_RENDERBUFFER, 1)
        glDrawBuffers(2, [GL_NONE, GL_COLOR_ATTACHMENT1])
        glClearColor(0, 1, 0, 1)
        glClear(GL_COLOR_BUFFER_BIT)
        destroy 2
        thread 0
        glBindFramebuffer(GL_READ_FRAMEBUFFER, 2)
        glFramebufferRenderbuffer(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, 1)
        glBlitFramebuffer(0, 0, 4, 4, 0, 0, 4, 4, GL_COLOR_BUFFER_BIT, GL_NEAREST)",
    );
}

#[test]
fn a_cut_can_start_within_a_primitive_or_a_list() {
    check(
        "glNewList(1, GL_COMPILE_AND_EXECUTE)
        glBegin(GL_TRIANGLES)
        glVertex2f(-1, -1)
        glColor3f(1, 0, 0)
        glVertex2f(1, -1)
        glVertex2f(0, 1)
        glEnd()
        glEndList()
        glScalef(0.5, -0.5, 1)
        glCallList(1)",
    );
}

#[test]
fn separate_frames_keep_their_numbers_and_only_what_they_touch() {
    let frame = |name| {
        format!(
            "glBindBuffer(GL_ARRAY_BUFFER, {name})\nglBufferData(GL_ARRAY_BUFFER, 4, NULL, GL_STATIC_DRAW)\nswap 1\n"
        )
    };
    let process = script::process(&format!(
        "context 1\nwindow 1 8x8\ncurrent 1 on 1\n{}",
        (1..=9).map(frame).collect::<String>()
    ));
    let frames = "3,6-7".parse().unwrap();
    let made = cut(&process, &frames, None, false);
    assert_eq!(made.differences, [""; 0]);
    assert_eq!((made.process.frame_numbers(), made.process.call_numbers()), (vec![3..4, 6..8], vec![12..15, 21..27]));
    assert_eq!((made.cut.objects_kept, made.cut.objects_left_out), (2, 7));
    assert_eq!(cut(&process, &frames, None, true).cut.objects_left_out, 0);
    assert_eq!(cut(&made.process, &"7".parse().unwrap(), None, false).differences, [""; 0]);
}

#[test]
fn a_texture_keeps_the_pbuffer_that_was_bound_to_it() {
    check(
        r#"glClearColor(1, 0, 1, 1)
        glClear(GL_COLOR_BUFFER_BIT)
        {"event": "surface-bound", "surface": 1, "alpha": true}
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST)
        glClear(GL_DEPTH_BUFFER_BIT)
        glColor3f(0, 1, 1)
        glEnable(GL_TEXTURE_2D)
        glRectf(-1, -1, 0, 0)"#,
    );
}

#[test]
fn a_compute_program_can_be_deleted_after_the_set_up() {
    check_frame(
        r##"glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, ["#version 430\nlayout(local_size_x = 1) in; void main() {}"]) = 1
        glUseProgram(1)
        swap 1
        glDispatchCompute(1, 1, 1)
        glUseProgram(0)
        glDeleteProgram(1)"##,
    );
}
