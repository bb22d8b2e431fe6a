//! Bindless handles, on a shim that gives each process other ones.

use std::{path::Path, process::Command};

use crate::support::{Capture, Program, c_fixture, file_names, glreel, new_folder};
use crate::{support::command::run, support::pictures::assert_same_picture};

const VENDORS: &str = "__EGL_VENDOR_LIBRARY_FILENAMES";
const FIRST_HANDLE: &str = "BINDLESS_FIRST_HANDLE";

fn on_shim(subcommand: &str, capture: &Capture, vendor: &Path, first_handle: &str) -> Command {
    let mut command = glreel(subcommand);
    command.arg(capture.path()).env(VENDORS, vendor).env(FIRST_HANDLE, first_handle);
    command
}

/// The captured handles count from 1, as Mesa's do, so that other numbers equal them. Those of the first replay
/// overlap with them, so that a handle which is translated twice shows.
fn check(scene: &str) {
    let folder = new_folder();
    let vendor = folder.path().join("vendor.json");
    let library = c_fixture("shims/bindless.so");
    let description = serde_json::json!({"file_format_version": "1.0.0", "ICD": {"library_path": library}});
    std::fs::write(&vendor, description.to_string()).unwrap();
    let program = Program::scene(scene).env(VENDORS, &vendor).env(FIRST_HANDLE, "1");
    let ((truth, _), (capture, _)) = (program.run_natively(), program.capture_with(&["--digests"]));
    let cut = Capture::empty();
    run(on_shim("cut", &capture, &vendor, "3").args(["--frames", "1-last", "-o"]).arg(cut.path())).expect_status(0);
    for (file, first_handle, first_frame) in [(&capture, "2", 0), (&capture, "0x100000A00", 0), (&cut, "2", 1)] {
        let frames = new_folder();
        let mut replay = on_shim("replay", file, &vendor, first_handle);
        run(replay.args(["--verify", "--out"]).arg(frames.path())).expect_status(0);
        for name in file_names(truth.path(), "frame-").split_off(first_frame) {
            assert_same_picture(&truth.path().join(&name), &frames.path().join(name.replace(".ppm", ".png")));
        }
    }
}

#[test]
fn in_uniforms() {
    check("bindless_uniforms");
}

#[test]
fn in_buffers() {
    check("bindless_buffers");
}

#[test]
fn in_attributes() {
    check("bindless_attributes");
}
