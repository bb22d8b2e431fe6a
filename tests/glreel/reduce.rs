//! `reduce` keeps a fault, and little else.

use crate::explain::captured;
use crate::support::command::{Finished, GLREEL, run};
use crate::support::{Capture, glreel};

fn reduce(capture: &Capture, options: &[&str]) -> (Capture, Finished) {
    let small = Capture::empty();
    let finished = run(glreel("reduce").arg(capture.path()).arg("-o").arg(small.path()).args(options));
    (small, finished)
}

fn calls(capture: &Capture) -> String {
    run(glreel("calls").arg(capture.path()).args(["--set-up", "-v"])).expect_status(0).stdout
}

/// Only blending tells the two drivers apart, and only the second line of the shader gives it anything to blend.
#[test]
fn a_difference_between_drivers_keeps_its_state_and_its_statement() {
    let capture = Capture::scripted(
        r#"context 1
        window 1 2x2
        current 1 on 1
        glGenTextures(1, [1])
        glBindTexture(GL_TEXTURE_2D, 1)
        glCreateShader(GL_FRAGMENT_SHADER) = 1
        glShaderSource(1, 1, ["void main() {\nfloat unused = 1.0;\ngl_FragColor = vec4(0.5);\n}"], NULL)
        glCompileShader(1)
        glCreateProgram() = 2
        glAttachShader(2, 1)
        glLinkProgram(2)
        glUseProgram(2)
        glEnable(GL_BLEND)
        glEnable(GL_DITHER)
        glBlendFunc(GL_SRC_ALPHA, GL_ZERO)
        glRecti(-1, -1, 1, 1)
        swap 1"#,
    );
    let (small, finished) = reduce(&capture, &["--env-b", "LP_PERF=no_blend"]);
    finished.expect_status(0);
    insta::assert_snapshot!(calls(&small), @r#"
    // frame 0
    0 eglCreateContext(context = 1, request = {"debug":false,"forward_compatible":false,"major":1,"minor":0,"profile":"compatibility","robust":false}, share = null)
    1 eglCreateWindowSurface(format = {"accumulation":0,"alpha":8,"blue":8,"depth":24,"double_buffered":false,"float":false,"green":8,"red":8,"samples":0,"srgb":false,"stencil":8}, height = 2, kind = "window", surface = 1, width = 2)
    2 eglMakeCurrent(context = 1, draw = 1, read = 1)
    5 glCreateShader(type = GL_FRAGMENT_SHADER) = 1
    6 glShaderSource(shader = 1, count = 1, string = ["void main() {\ngl_FragColor = vec4(0.5);\n}"], length = NULL)
    7 glCompileShader(shader = 1)
    8 glCreateProgram() = 2
    9 glAttachShader(program = 2, shader = 1)
    10 glLinkProgram(program = 2)
    11 glUseProgram(program = 2)
    12 glEnable(cap = GL_BLEND)
    14 glBlendFunc(sfactor = GL_SRC_ALPHA, dfactor = GL_ZERO)
    15 glRecti(x1 = -1, y1 = -1, x2 = 1, y2 = 1)
    16 eglSwapBuffers(surface = 1)
    "#);
}

#[test]
fn a_command_is_the_test_and_an_earlier_frame_is_cut_out() {
    let frame = |body| format!("glClear(GL_COLOR_BUFFER_BIT)\n{body}\nswap 1\n");
    let frames = [frame("glLineWidth(2)"), frame("glPointSize(3)"), frame("glLineWidth(4)")].concat();
    let capture = Capture::scripted(&format!("context 1\nwindow 1 2x2\ncurrent 1 on 1\n{frames}"));
    let (small, finished) =
        reduce(&capture, &["--", "sh", "-c", "\"$0\" calls \"$1\" | grep -q glPointSize", GLREEL, "{}"]);
    finished.expect_status(0);
    let calls = run(glreel("calls").arg(small.path())).expect_status(0).stdout;
    assert_eq!(calls, "// frame 1\n7 glPointSize(size = 3.0)\n8 eglSwapBuffers(surface = 1)\n");
}

#[test]
fn a_test_that_does_not_hold_is_an_error() {
    let capture = captured("legacy", "none");
    for (options, words) in [
        (&["--", "false", "{}"][..], "has to exit with 0"),
        (&["--", "true"], "needs {}"),
        (&["--crash"], "does not crash"),
        (&["--env-b", "UNUSED=1"], "the same on both drivers"),
    ] {
        let (small, finished) = reduce(&capture, options);
        assert!(finished.expect_status(2).stderr.contains(words) && !small.path().exists(), "{options:?}");
    }
}
