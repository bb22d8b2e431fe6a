//! The driver's own words on GL errors, compiles and links, as `replay` shows them.

use insta::assert_snapshot;

use crate::state::on_script;
use crate::support::{Capture, command::run, glreel};

fn replayed(calls: &str, status: i32) -> String {
    let script = format!("context 1 core\nwindow 1 2x2\ncurrent 1 on 1\n{calls}\nswap 1");
    on_script("replay", &script, &[]).expect_status(status).stderr
}

#[test]
fn a_recorded_error_is_a_note_and_a_new_one_a_warning() {
    let calls = "
        glLineWidth(-1) ! GL_INVALID_VALUE
        glLineWidth(-1) ! GL_INVALID_VALUE
        glGetIntegerv(GL_RED, ?) ! GL_INVALID_ENUM
        glBufferData(GL_ARRAY_BUFFER, 64, ?, GL_STATIC_DRAW) ! GL_INVALID_OPERATION
        glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, ?) ! GL_INVALID_OPERATION
        glDrawElements(GL_TRIANGLES, 300, GL_UNSIGNED_INT, ?) ! GL_INVALID_OPERATION
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_RED, ?) ! GL_INVALID_ENUM
        glDrawBuffers(1, ?) ! GL_INVALID_ENUM";
    assert_snapshot!(replayed(calls, 0), @r#"
    glreel: note: glLineWidth (2 times, first at call 3, frame 0): it raised GL_INVALID_VALUE in the capture (the driver says: GL_INVALID_VALUE in glLineWidth)
    glreel: note: glGetIntegerv (at call 5, frame 0): it raised GL_INVALID_ENUM in the capture (the driver says: GL_INVALID_ENUM in glGetIntegerv(pname=GL_RED))
    glreel: note: glBufferData (at call 6, frame 0): it raised GL_INVALID_OPERATION in the capture (the driver says: GL_INVALID_OPERATION in glBufferData(no buffer bound))
    glreel: note: glVertexAttribPointer (at call 7, frame 0): it raised GL_INVALID_OPERATION in the capture (the driver says: GL_INVALID_OPERATION in glVertexAttribPointer(no array object bound))
    glreel: note: glDrawElements (at call 8, frame 0): it raised GL_INVALID_OPERATION in the capture (the driver says: GL_INVALID_OPERATION in glDrawElements)
    glreel: note: glTexImage2D (at call 9, frame 0): it raised GL_INVALID_ENUM in the capture (the driver says: GL_INVALID_ENUM in glTexImage2D(incompatible format = GL_RGBA, type = GL_RED))
    glreel: note: glDrawBuffers (at call 10, frame 0): it raised GL_INVALID_ENUM in the capture (no message from the driver)
    "#);
    assert_snapshot!(replayed("glEnable(GL_RED)", 1), @r#"
    glreel: warning: glEnable (at call 3, frame 0): it raised GL_INVALID_ENUM, which it did not in the capture (the driver says: GL_INVALID_ENUM in glEnable(GL_RED)); replay on the driver that made the capture, which `glreel info` names
    "#);
}

#[test]
fn a_call_that_does_not_fail_again_is_told() {
    let stderr = replayed("glEnable(GL_BLEND) ! GL_INVALID_ENUM", 1);
    assert!(stderr.contains("it raised GL_INVALID_ENUM in the capture, but took effect here"), "{stderr}");
}

#[test]
fn a_shader_that_failed_in_the_capture_too_is_a_note() {
    let calls = r##"
        glCreateShader(GL_FRAGMENT_SHADER) = 1
        glShaderSource(1, 2, ["#version 150\n#line 20\n", "void main() {\n  kk = 1; // \u001b[2J\n}"], NULL)
        glCompileShader(1)
        glCreateShaderProgramv(GL_VERTEX_SHADER, 1, ["#version 410\n#line 20\nvoid main() { jj; }"]) = 2"##;
    assert_snapshot!(replayed(calls, 0), @r#"
    glreel: note: glCompileShader (at call 5, frame 0): fragment shader 1 does not compile
    glreel:   0:22(2): error: `kk' undeclared
    glreel:       22 | kk = 1; // \u{1b}[2J
    glreel:   0:22(2): error: value of type int cannot be assigned to variable of type error
    glreel:       22 | kk = 1; // \u{1b}[2J
    glreel: note: glCreateShaderProgramv (at call 6, frame 0): program 2 does not link
    glreel:   0:20(15): error: `jj' undeclared
    glreel:       20 | void main() { jj; }
    "#);
}

#[test]
fn a_cut_has_what_its_failed_calls_name() {
    let whole = Capture::scripted(
        "context 1\nwindow 1 2x2\ncurrent 1 on 1
        glGenTextures(1, [1])
        glBindTexture(GL_TEXTURE_2D, 1)
        glBindTexture(GL_TEXTURE_2D, 0)
        swap 1
        glBindTexture(GL_TEXTURE_3D, 1) ! GL_INVALID_OPERATION
        swap 1",
    );
    let cut = Capture::empty();
    run(glreel("cut").arg(whole.path()).args(["--frames", "1", "-o"]).arg(cut.path())).expect_status(0);
    let stderr = run(glreel("replay").arg(cut.path())).expect_status(0).stderr;
    assert!(stderr.contains("note: glBindTexture (at call 7, frame 1): it raised GL_INVALID_OPERATION"), "{stderr}");
}
