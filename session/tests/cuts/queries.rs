//! Counts that were taken before a cut, and are used within it.

use crate::programs::{VERTEX, attached, linked};
use crate::{check, check_frame};

pub const GL_45: &str = r#"{"event": "context-described", "context": 1, "driver": {"version": "4.5"}}"#;
pub const RESULT_BUFFER: &str = "glGenBuffers(1, [7])\nglBindBuffer(GL_QUERY_BUFFER, 7)
    glBufferData(GL_QUERY_BUFFER, 16, NULL, GL_STATIC_DRAW)";

/// Program 9 feeds back its positions to buffer 1.
pub fn feeding_back() -> String {
    format!(
        "{GL_45}\n{}\nglTransformFeedbackVaryings(9, 1, [\"gl_Position\"], GL_INTERLEAVED_ATTRIBS)\n{}\nglLinkProgram(9)
        glUseProgram(9)\nglGenBuffers(1, [1])\nglBindBuffer(GL_ARRAY_BUFFER, 1)
        glBufferData(GL_ARRAY_BUFFER, 256, NULL, GL_STATIC_DRAW)
        glBindBufferRange(GL_TRANSFORM_FEEDBACK_BUFFER, 0, 1, 0, 192)",
        attached(VERTEX, "void main() { gl_FragColor = vec4(1); }"),
        linked(9, &[])
    )
}

#[test]
fn fences_and_timers_can_be_waited_for() {
    check(
        "glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0) = 94000000000000\nglGenQueries(2, [1, 2])
        glQueryCounter(2, GL_TIMESTAMP)\nglBeginQuery(GL_TIME_ELAPSED, 1)\nglRectf(0, 0, 1, 1)
        glEndQuery(GL_TIME_ELAPSED)\nglGetQueryObjectuiv(1, GL_QUERY_RESULT, [5])
        glGetQueryObjectuiv(2, GL_QUERY_RESULT, [5])
        glClientWaitSync(94000000000000, 0, 0) = GL_ALREADY_SIGNALED",
    );
}

#[test]
fn conditional_rendering() {
    check(&format!(
        "{GL_45}\nglGenQueries(2, [1, 2])\nglBeginQuery(GL_ANY_SAMPLES_PASSED, 1)\nglRectf(0, 0, 1, 1)
        glEndQuery(GL_ANY_SAMPLES_PASSED)\nglBeginQuery(GL_SAMPLES_PASSED, 2)\nglEndQuery(GL_SAMPLES_PASSED)
        glBeginConditionalRender(1, GL_QUERY_WAIT)\nglRectf(-1, 0, 0, 1)\nglEndConditionalRender()
        glBeginConditionalRender(2, GL_QUERY_WAIT_INVERTED)\nglRectf(-1, -1, 0, 0)\nglEndConditionalRender()",
    ));
}

#[test]
fn exact_results_reach_a_query_buffer() {
    check_frame(&format!(
        "context 1\nwindow 1 300x301\ncurrent 1 on 1\n{}\n{RESULT_BUFFER}\nglGenQueries(3, [1, 2, 3])
        glBeginQuery(GL_SAMPLES_PASSED, 1)\nglBeginQuery(GL_PRIMITIVES_GENERATED, 2)
        glBeginQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, 3)\nglBeginTransformFeedback(GL_TRIANGLES)
        glRectf(-1, -1, 1, 1)\nglEndTransformFeedback()\nglRectf(0, 0, 1, 1)\nglEndQuery(GL_SAMPLES_PASSED)
        glEndQuery(GL_PRIMITIVES_GENERATED)\nglEndQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN)\nswap 1
        glGetQueryObjectuiv(1, GL_QUERY_RESULT, 4)\nglGetQueryBufferObjectuiv(2, 7, GL_QUERY_RESULT, 8)
        glGetQueryBufferObjectuiv(3, 7, GL_QUERY_RESULT, 12)",
        feeding_back()
    ));
}

#[test]
fn a_feedback_draws_as_many_vertices_as_it_took() {
    for bind in ["0", "3"] {
        check_frame(&format!(
            "glGenTransformFeedbacks(1, [3])\nglBindTransformFeedback(GL_TRANSFORM_FEEDBACK, {bind})\n{}
            glBeginTransformFeedback(GL_TRIANGLES)\nglRectf(-1, -1, 0, 0)\nglRectf(0, 0, 1, 1)\nglEndTransformFeedback()
            glBeginTransformFeedback(GL_TRIANGLES)\nglRectf(-1, 0, 0, 1)\nglEndTransformFeedback()
            glVertexPointer(4, GL_FLOAT, 0, 0)\nglEnableClientState(GL_VERTEX_ARRAY)\nswap 1
            glClear(GL_COLOR_BUFFER_BIT)\nglDrawTransformFeedback(GL_TRIANGLES, {bind})",
            feeding_back()
        ));
    }
}
