//! Contexts that are independent replay at the same time, with the pictures and the messages of the one order.

use crate::hostile::Crashing;
use crate::support::{Driver, Program, pictures::assert_same_frames};

const VERTEX: &str = "void main() { gl_Position = gl_Vertex; }";
const TRIANGLE: &str = "glDrawArrays(GL_TRIANGLES, 0, 3)";
/// The driver holds each of these until it has two at once, and aborts if it never does.
const MEET: &str = "glLineWidth(8)";
const UPLOAD: &str = "glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, [1, 2, 3, 4])";

/// Threads 1 and 2 have drawn to windows of their own, and then make these calls. If they share objects, both have
/// buffer 1, texture 1 and program 1 bound.
fn two_threads(shares: bool, calls: &[(u32, &str)]) -> Crashing {
    let objects = format!(
        "glCreateShader(GL_VERTEX_SHADER) = 2\nglShaderSource(2, 1, [\"{VERTEX}\"], NULL)\nglCompileShader(2)
        glCreateProgram() = 1\nglAttachShader(1, 2)\nglLinkProgram(1)\nglBindTexture(GL_TEXTURE_2D, 1)\n{UPLOAD}
        glBindBuffer(GL_ARRAY_BUFFER, 1)\nglBufferData(GL_ARRAY_BUFFER, 64, NULL, GL_STATIC_DRAW)"
    );
    let mut lines =
        format!("context 1\ncontext 2{}\nwindow 1 4x4\nwindow 2 4x4\n", if shares { " shares 1" } else { "" });
    for own in [1, 2] {
        lines +=
            &format!("thread {own}\ncurrent {own} on {own}\n{}\n", if own == 1 || !shares { &objects } else { "" });
    }
    // A replay defers only calls that it has made before, and a context's first draw with an object has it alone.
    let first_draw = format!(
        "glUseProgram(1)\nglBindTexture(GL_TEXTURE_2D, 1)\nglBindBuffer(GL_ARRAY_BUFFER, 1)\nglLineWidth(0.5)
        glVertexPointer(2, GL_FLOAT, 0, NULL)\nglEnableClientState(GL_VERTEX_ARRAY)\n{TRIANGLE}"
    );
    for (thread, calls) in [&[(1, &*first_draw), (2, &first_draw)], calls, &[(1, "swap 1")]].concat() {
        lines += &format!("thread {thread}\n{calls}\n");
    }
    Crashing::scripted(&lines)
}

#[test]
fn painters_that_only_read_the_same_objects_draw_at_once() {
    for shares in [true, false] {
        let calls = [(1, TRIANGLE), (2, TRIANGLE), (1, MEET), (2, MEET), (1, "swap 1"), (2, "swap 2")];
        two_threads(shares, &calls).run("replay scene.reel").expect_status(0);
    }
}

#[test]
fn an_uploader_works_while_a_painter_draws() {
    let upload = format!("glGenTextures(1, [5])\nglBindTexture(GL_TEXTURE_2D, 5)\n{UPLOAD}");
    two_threads(true, &[(1, TRIANGLE), (1, MEET), (2, &upload), (2, MEET)]).run("replay scene.reel").expect_status(0);
}

/// The second thread's own calls are made at once, and so the first thread's go to another.
fn on_another_thread(call: &str) -> Crashing {
    two_threads(true, &[(1, TRIANGLE), (1, call), (1, "glFlush()"), (2, "glGenTextures(1, [5])")])
}

#[test]
fn a_crash_on_another_thread_is_told_with_its_own_call() {
    for (way, start) in [(1, "the driver crashed with SIGSEGV"), (4, "the stack overflowed")] {
        let told = format!("glreel: {start} in call 31 (glLineWidth, frame 0); ");
        on_another_thread(&format!("glLineWidth({way})")).assert_error("replay scene.reel", &told);
    }
}

/// The driver hangs until it is killed from outside, as a worker that has timed out is.
#[test]
fn a_hang_on_another_thread_is_told_with_its_own_call() {
    let told = "glreel: the replay was killed by signal: 11 (SIGSEGV) in call 31 (glLineWidth, frame 0); ";
    on_another_thread("glLineWidth(7)").assert_error("replay scene.reel", told);
}

#[test]
fn every_run_has_the_pictures_that_the_program_drew() {
    for scene in ["painters_read_the_same_objects", "painters_in_conflict", "painters_with_surfaces_of_their_own"] {
        let program = Program::scene(scene);
        let ((truth, _), (capture, _)) = (program.run_natively(), program.capture_with(&["--no-digests"]));
        for driver in [Driver::default(), Driver::strict()].iter().cycle().take(4) {
            assert_same_frames(truth.path(), capture.replay_on(driver, &[]).path());
        }
    }
}
