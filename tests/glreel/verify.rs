//! A replay proves itself against digests, and reports whatever went otherwise than in the capture.

use glreel_stream::wire;
use serde_json::{Value, json};

use crate::support::command::{Finished, run};
use crate::support::{Capture, Program, c_fixture, glreel, new_folder};

const RED: [u8; 3] = [255, 0, 0];
const BLUE: [u8; 3] = [0, 0, 255];

/// Calls 0 to 4 leave a one-pixel window red, and then come these lines.
fn scripted(lines: &[&str]) -> Capture {
    let red = "context 1\nwindow 1 1x1\ncurrent 1 on 1\nglClearColor(1, 0, 0, 1)\nglClear(GL_COLOR_BUFFER_BIT)";
    Capture::scripted(&[&[red], lines].concat().join("\n"))
}

fn digest(of: &str, bytes: &[u8]) -> String {
    json!({"event": "digest", "of": of, "hash": wire::digest(bytes)}).to_string()
}

fn replay(capture: &Capture, options: &[&str]) -> Finished {
    run(glreel("replay").arg(capture.path()).args(options))
}

#[track_caller]
fn assert_mentions(text: &str, words: &str) {
    assert!(text.contains(words), "no {words:?} in: {text}");
}

/// Requires one diagnostic, of this kind, and these words on stderr.
#[track_caller]
fn assert_reports(lines: &[&str], kind: &str, words: &str) {
    let finished = replay(&scripted(lines), &["--json"]).expect_status(1);
    let report: Value = serde_json::from_str(&finished.stdout).unwrap();
    let kinds: Vec<_> = report["diagnostics"].as_array().unwrap().iter().map(|found| &found["kind"]).collect();
    assert_eq!(kinds, [kind], "{}", finished.stderr);
    assert_mentions(&finished.stderr, words);
}

#[test]
fn true_capture_passes() {
    let (capture, truth) = (Capture::empty(), new_folder());
    let mut command = glreel("capture");
    command.arg("--digests").arg("-o").arg(capture.path()).arg(c_fixture("scenes")).arg("plain");
    // Asked for the truth, the fixture reads each of its three frames back.
    run(command.env("FIXTURE_TRUTH", truth.path())).expect_status(0);
    assert_mentions(&replay(&capture, &["--verify"]).expect_status(0).stdout, "Verified 6 digests");
}

#[test]
fn the_first_frames_are_proved_with_no_option() {
    for (scene, digests) in [("plain", "3 digests"), ("never_swaps_but_reads", "3 digests")] {
        let (capture, _) = Program::scene(scene).capture();
        assert_mentions(&replay(&capture, &[]).expect_status(0).stdout, &format!("Verified {digests}"));
    }
}

/// What escapes here is no bind, so nothing but the digests can show that the pictures are wrong.
#[test]
fn a_wrong_picture_is_a_finding_on_the_driver_that_made_it_and_on_no_other() {
    let (capture, _) = Program::scene("escaped_clear_color").capture();
    assert_mentions(&replay(&capture, &[]).expect_status(1).stdout, "Differs from the capture, first in frame 1");
    let elsewhere = run(glreel("replay").arg(capture.path()).env("GALLIUM_DRIVER", "softpipe")).expect_status(0);
    assert_mentions(&elsewhere.stdout, "Not verified");
}

#[test]
fn first_frame_that_differs_is_named() {
    let (red, blue) = (digest("frame", &RED), digest("frame", &BLUE));
    let capture = scripted(&[&red, "swap 1", &blue, "swap 1", &blue, "swap 1"]);
    let finished = replay(&capture, &["--verify"]).expect_status(1);
    assert_mentions(&finished.stdout, "first in frame 1 at call 6 (eglSwapBuffers)");
    assert_mentions(&finished.stderr, "2 times");
    assert_mentions(&replay(&capture, &["--verify", "--frames", "0"]).expect_status(0).stdout, "Verified 1 digest ");
    replay(&capture, &[]).expect_status(0);
}

#[test]
fn first_readback_that_differs_is_named() {
    let read = "glReadPixels(0, 0, 1, 1, GL_RGB, GL_UNSIGNED_BYTE, ?)";
    let capture = scripted(&[&digest("readback", &RED), read, "swap 1", &digest("readback", &BLUE), read, "swap 1"]);
    let finished = replay(&capture, &["--verify"]).expect_status(1);
    assert_mentions(&finished.stdout, "first in frame 1 at call 7 (glReadPixels)");
}

#[test]
fn readback_that_fails_differs() {
    let capture = scripted(&[&digest("readback", &RED), "glGetBufferSubData(GL_ARRAY_BUFFER, 0, 3, ?)", "swap 1"]);
    let finished = replay(&capture, &["--verify"]).expect_status(1);
    assert_mentions(&finished.stdout, "first in frame 0 at call 5 (glGetBufferSubData)");
}

#[test]
fn nothing_to_verify_against() {
    let (none, late) = (scripted(&["swap 1"]), scripted(&["swap 1", &digest("frame", &RED), "swap 1"]));
    for capture in [none, late] {
        let finished = replay(&capture, &["--verify", "--frames", "0"]).expect_status(2);
        assert_mentions(&finished.stderr, "nothing to verify against");
        assert_eq!((finished.stderr.lines().count(), &*finished.stdout), (1, ""));
    }
}

#[test]
fn only_a_new_gl_error_is_reported() {
    let lines = ["glPointSize(-1) ! GL_INVALID_VALUE", "glLineWidth(-1)", "swap 1"];
    assert_reports(&lines, "gl-error", "glLineWidth (at call 6, frame 0): it raised GL_INVALID_VALUE");
}

#[test]
fn only_a_new_link_failure_is_reported() {
    let linked = |linked| json!({"event": "linked", "program": 8, "linked": linked, "resources": []}).to_string();
    let shader = r#"glCreateShader(GL_VERTEX_SHADER) = 7
        glShaderSource(7, 1, ["void main() { gl_Position = vendor_only; }"], NULL)
        glCompileShader(7)
        glCreateProgram() = 8
        glAttachShader(8, 7)"#;
    assert_reports(&[shader, &linked(true), "glLinkProgram(8)", "swap 1"], "link-failed", "vendor_only");
    replay(&scripted(&[shader, &linked(false), "glLinkProgram(8)", "swap 1"]), &[]).expect_status(0);
}

#[test]
fn incomplete_framebuffer_is_reported() {
    let bind = "glGenFramebuffers(1, [5])\nglBindFramebuffer(GL_FRAMEBUFFER, 5)";
    let check = "glCheckFramebufferStatus(GL_FRAMEBUFFER) = GL_FRAMEBUFFER_COMPLETE";
    assert_reports(&[bind, check, "swap 1"], "incomplete-framebuffer", "MISSING_ATTACHMENT");
    assert_reports(&[bind, "glClear(GL_COLOR_BUFFER_BIT)", "swap 1"], "incomplete-framebuffer", "glClear");
}

#[test]
fn missing_extension_is_named_with_the_calls_skipped() {
    let (extension, call) = ("GL_ATI_fragment_shader", "glBindFragmentShaderATI(1)");
    let driver = json!({"renderer": "llvmpipe", "version": "2.1", "extensions": extension});
    let described = json!({"event": "context-described", "context": 1, "driver": driver}).to_string();
    let capture = scripted(&[&described, call, call, "swap 1"]);
    let mut command = glreel("replay");
    command.arg(capture.path()).arg("--json").env("MESA_EXTENSION_OVERRIDE", format!("-{extension}"));
    let finished = run(&mut command).expect_status(1);
    assert_mentions(
        &finished.stderr,
        "glBindFragmentShaderATI (2 times, first at call 5, frame 0): the driver lacks GL_ATI_fragment_shader",
    );
    assert_eq!(serde_json::from_str::<Value>(&finished.stdout).unwrap()["missing_extensions"], json!([extension]));
}
