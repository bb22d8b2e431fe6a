//! `check` on mistakes that raise no GL error of their own, and on leaks.

use insta::assert_snapshot;

use crate::state::on_script;

/// Program 2 has linked with no active uniform, though it declares one.
pub const PROGRAM: &str = r#"
    context 1 core
    current 1
    glCreateShader(GL_FRAGMENT_SHADER) = 1
    glShaderSource(1, 1, ["uniform float unused; /* colr */ void main() {}"], NULL)
    glCompileShader(1)
    glCreateProgram() = 2
    glAttachShader(2, 1)
    {"event": "linked", "program": 2, "linked": true, "resources": []}
    glLinkProgram(2)
    glUseProgram(2)"#;

fn check(calls: &str, status: i32) -> String {
    on_script("check", &format!("{PROGRAM}\n{calls}"), &[]).expect_status(status).stdout
}

#[test]
fn failed_builds_and_their_draws_are_found() {
    let calls = r#"
        glGetShaderiv(1, GL_COMPILE_STATUS, [0])
        glCreateProgram() = 3
        {"event": "linked", "program": 3, "linked": false, "resources": []}
        glLinkProgram(3)
        glUseProgram(3) ! GL_INVALID_OPERATION
        glDrawArrays(GL_POINTS, 0, 1)
        glUseProgram(0)
        glDrawArrays(GL_POINTS, 0, 1)
        glCheckFramebufferStatus(GL_FRAMEBUFFER) = GL_FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT
        glUseProgram(2)
        glGetUniformLocation(2, "colr") = -1
        glUniform1f(-1, 1)"#;
    assert_snapshot!(check(calls, 1), @r#"
    compile-failed: shader 1 did not compile
      glGetShaderiv (at call 9, frame 0)
      advice: `glreel replay` shows the log, with the source lines that it names

    link-failed: program 3 did not link
      glLinkProgram (at call 11, frame 0)
      advice: `glreel replay` shows the log, with the source lines that it names

    no-program: the draw was meant to use program 3, which did not link
      glDrawArrays (at call 13, frame 0)
      advice: `glreel replay` shows the log, with the source lines that it names

    no-program: no program was in use, so what the draw gives is undefined
      glDrawArrays (at call 15, frame 0)
      advice: call glUseProgram before the draw

    incomplete-framebuffer: the framebuffer was not complete: GL_FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT
      glCheckFramebufferStatus (at call 16, frame 0)
      advice: attach a texture or renderbuffer

    gl-error: the call raised GL_INVALID_OPERATION
      glUseProgram (at call 12, frame 0)
      advice: `glreel state --break-on-error` shows the state that the first failing call met

    unknown-uniform: no shader of program 2 declares a uniform "colr", and GL ignores location -1
      glUniform1f (at call 19, frame 0)
      advice: spell the name in glGetUniformLocation as the shader does, or skip the call when it gives -1

    7 findings in 20 calls
    "#);
}

#[test]
fn unused_uniforms_probes_and_refused_binaries_are_not_findings() {
    let calls = r#"
        glGetShaderiv(1, GL_COMPILE_STATUS, [1])
        glGetUniformLocation(2, "probed") = -1
        glDrawArrays(GL_POINTS, 0, 1)
        glGetUniformLocation(2, "unused") = -1
        glUniform1f(-1, 1)
        glCheckFramebufferStatus(GL_FRAMEBUFFER) = GL_FRAMEBUFFER_COMPLETE
        glCreateProgram() = 3
        {"event": "linked", "program": 3, "linked": false, "resources": []}
        glProgramBinary(3, 1, [0], 1)"#;
    assert!(check(calls, 0).starts_with("No findings"));
}

/// 200 frames, at the end of each of which there are as many textures as `count` gives.
fn textures(count: fn(u32) -> u32) -> String {
    let (mut calls, mut held) = ("window 1 1x1".to_owned(), 0);
    for frame in 0..200 {
        let wanted = count(frame);
        calls.extend((held..wanted).map(|name| format!("\nglGenTextures(1, [{}])", name + 1)));
        calls.extend((wanted..held).map(|name| format!("\nglDeleteTextures(1, [{}])", name + 1)));
        calls += "\nswap 1";
        held = wanted;
    }
    calls
}

#[test]
fn objects_that_pile_up_are_a_leak() {
    assert_snapshot!(check(&textures(|frame| frame), 1), @r#"
    leak: texture objects pile up: from 101 to 199 in the last 98 frames
      glGenTextures (98 times, first at call 211, frame 101)
      advice: delete each texture once it is no longer needed, or make it once and use it again

    1 finding in 409 calls
    "#);
    assert!(check(&textures(|frame| frame / 10 + frame % 3), 1).starts_with("leak"));
}

#[test]
fn loading_and_caches_are_no_leak() {
    let loads: fn(u32) -> u32 = |frame| frame.min(160);
    let next_level = |frame| if frame < 150 { 10 } else { 90 };
    let fills = |frame| (500.0 * (1.0 - (-f64::from(frame) / 80.0).exp())) as u32;
    for count in [loads, next_level, fills, |frame| frame % 70] {
        assert!(check(&textures(count), 0).starts_with("No findings"));
    }
}
