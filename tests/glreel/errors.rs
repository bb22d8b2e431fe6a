//! Whatever stops a command is told in one line on stderr, with exit status 2.

use std::{fs, path::Path, process::Command};

use crate::support::{Capture, Program, command, glreel, new_folder};

#[track_caller]
fn assert_one_line_error(command: &mut Command, mentions: &str) {
    let finished = command::run(command).expect_status(2);
    assert_eq!(finished.stderr.lines().count(), 1, "{command:?}: {}", finished.stderr);
    assert!(finished.stderr.contains(mentions), "{command:?} does not mention {mentions}: {}", finished.stderr);
    assert_eq!(finished.stdout, "", "{command:?}");
}

#[track_caller]
fn assert_every_command_refuses(file: &Path, mentions: &str) {
    for command in ["info", "calls", "replay"] {
        assert_one_line_error(glreel(command).arg(file), mentions);
    }
    assert_one_line_error(glreel("dump").arg(file).arg("--out").arg(new_folder().path()), mentions);
}

#[test]
fn missing_file() {
    assert_every_command_refuses(&Capture::empty().path(), "scene.reel");
}

/// A folder stands in for a file without permission, which root could read.
#[test]
fn unreadable_file() {
    let capture = Capture::empty();
    fs::create_dir(capture.path()).unwrap();
    assert_every_command_refuses(&capture.path(), "scene.reel");
}

#[test]
fn foreign_file() {
    let capture = Capture::empty();
    for contents in ["", "short", &"Some text, which is long enough to hold any header.\n".repeat(20)] {
        fs::write(capture.path(), contents).unwrap();
        assert_every_command_refuses(&capture.path(), "scene.reel");
    }
}

#[test]
fn newer_file() {
    let (capture, _) = Program::scene("plain").capture();
    let mut bytes = fs::read(capture.path()).unwrap();
    bytes[8..12].copy_from_slice(&4321_u32.to_le_bytes());
    fs::write(capture.path(), bytes).unwrap();
    assert_every_command_refuses(&capture.path(), "4321");
}

#[test]
fn frame_out_of_range() {
    let ((capture, _), out) = (Program::scene("plain").capture(), new_folder());
    for frame in ["3", "987"] {
        assert_one_line_error(glreel("replay").arg(capture.path()).args(["--frames", frame]), frame);
        assert_one_line_error(glreel("calls").arg(capture.path()).args(["--frames", frame]), frame);
        assert_one_line_error(
            glreel("dump").arg(capture.path()).args(["--frame", frame, "--out"]).arg(out.path()),
            frame,
        );
    }
}

#[test]
fn no_egl_driver() {
    let ((capture, _), out) = (Program::scene("plain").capture(), new_folder());
    for name in ["replay", "dump"] {
        let mut command = glreel(name);
        command.arg(capture.path()).arg("--out").arg(out.path()).env("__EGL_VENDOR_LIBRARY_FILENAMES", "/dev/null");
        assert_one_line_error(&mut command, "EGL");
    }
}

#[test]
fn running_out_of_memory_is_an_error_with_no_replay_too() {
    let (folder, mut header) = (crate::support::new_folder(), Vec::new());
    png::Encoder::new(&mut header, 40_000, 40_000).write_header().unwrap().write_chunk(png::chunk::IDAT, &[]).unwrap();
    std::fs::write(folder.path().join("a.png"), header).unwrap();
    let script = ["-c", "ulimit -v 1000000; exec \"$0\" diff a.png a.png", command::GLREEL];
    let stderr = command::run(command::guarded("sh").args(script).current_dir(&folder)).expect_status(2).stderr;
    assert!(stderr.contains("glreel: memory ran out; free some"), "{stderr}");
}
