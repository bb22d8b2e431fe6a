//! Replays on drivers other than the system's llvmpipe. Every scene also goes through the strict EGL in its own test.

mod devices;
mod settings;

use crate::support::{Capture, Driver, Program, cuts};
use crate::{support::command::run, support::pictures::assert_same_frames};

/// The program runs on this driver too.
fn check_on(driver: &Driver, program: Program) {
    check_replay_on(driver, &program.on(driver));
}

/// Replays, cuts and dumps on one driver, wherever the program runs.
fn check_replay_on(driver: &Driver, program: &Program) {
    let (truth, (capture, _)) = (program.run_natively().0, program.capture());
    assert_same_frames(truth.path(), capture.replay_on(driver, &[]).path());
    cuts::check_on(std::slice::from_ref(driver), 1, &capture, truth.path());
    capture.dump_on(driver, &[]);
}

fn strict(options: &str) -> Driver {
    Driver::strict().with("STRICT_EGL", options)
}

/// A capture of a cleared window, whose one context was made by this request and described so.
fn described(request: &str, driver: serde_json::Value) -> Capture {
    let context = format!(r#"{{"event": "context-created", "context": 1, "share": null, "request": {{{request}}}}}"#);
    let description = serde_json::json!({"event": "context-described", "context": 1, "driver": driver});
    Capture::scripted(&format!("{context}\nwindow 1 4x4\ncurrent 1 on 1\n{description}\nglClear(0x4000)\nswap 1"))
}

/// The report of a replay that ends with this status.
#[track_caller]
fn report(driver: &Driver, capture: &Capture, status: i32) -> serde_json::Value {
    let finished = run(driver.glreel("replay").arg(capture.path()).arg("--json")).expect_status(status);
    serde_json::from_str(&finished.stdout).unwrap()
}

checks! {
    surfaceless_before_its_surface => Program::scene("surfaceless_before_its_surface"),
    unwritten_storage => Program::scene("unwritten_storage"),
    unwritten_storage_on_gles => Program::scene("unwritten_storage_on_gles"),
}

/// The version alone would leave Mesa's extensions.
#[test]
fn old_gl_is_zeroed_read_and_cut() {
    let hidden = "-GL_ARB_clear_texture -GL_ARB_direct_state_access -GL_ARB_viewport_array -GL_EXT_draw_buffers2";
    for version in ["2.1", "3.1COMPAT"] {
        let program = Program::scene("unwritten_storage").env("MESA_GL_VERSION_OVERRIDE", version);
        check_replay_on(&Driver::strict(), &program.env("MESA_EXTENSION_OVERRIDE", hidden));
    }
}

#[test]
fn zeroing_neither_waits_nor_changes_the_context() {
    let counts = |allocations: usize| {
        let allocate = "glBufferData(GL_ARRAY_BUFFER, 64, NULL, GL_STREAM_DRAW)
            glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL)
            glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH24_STENCIL8, 4, 4)\n";
        let capture = Capture::scripted(&format!(
            "context 1\nwindow 1 4x4\ncurrent 1 on 1\nglBindBuffer(GL_ARRAY_BUFFER, 1)
            glBindTexture(GL_TEXTURE_2D, 1)\nglBindRenderbuffer(GL_RENDERBUFFER, 1)\n{}swap 1",
            allocate.repeat(allocations)
        ));
        let told = run(strict("count").glreel("replay").arg(capture.path())).expect_status(0).stderr;
        told.lines().find(|line| line.starts_with("strict EGL:")).unwrap().to_owned()
    };
    assert_eq!(counts(0), counts(3));
}

#[test]
fn pbuffers_whose_colour_is_in_the_back_buffer() {
    let windowed = ["front_buffer_drawn", "front_and_back_share_depth", "accumulation_buffer"];
    let windowed = windowed.into_iter().map(|name| Program::scene(name).windowed());
    let headless = ["front_of_a_single_buffer", "surfaceless_before_its_surface"].map(Program::scene);
    windowed.chain(headless).for_each(|program| check_replay_on(&strict("back-buffer"), &program));
}

#[test]
fn a_driver_with_only_gles() {
    check_replay_on(&strict("gles-only"), &Program::scene("unwritten_storage_on_gles"));
}

#[test]
fn a_context_has_the_profile_and_version_that_the_program_got() {
    for request in [r#""profile": "core", "major": 3, "minor": 2"#, r#""major": 3, "minor": 1"#] {
        let capture = described(request, serde_json::json!({"version": "4.3 (Core Profile) Mesa 17.0.0"}));
        let report = report(&Driver::strict(), &capture, 0);
        assert!(report["driver"].as_str().unwrap().contains(", 4.3 (Core Profile)"), "{report}");
    }
}

mod softpipe {
    use super::*;

    #[test]
    fn scenes() {
        for name in ["display_lists", "shared_contexts", "client_arrays_on_gles", "unpack_buffer"] {
            check_on(&Driver::softpipe(), Program::scene(name));
        }
        check_on(&Driver::softpipe(), Program::scene("front_buffer_drawn").windowed());
        check_on(&Driver::softpipe(), Program::rust("headless-scene").args(["demo", "gl", "2"]));
    }

    #[test]
    fn a_flag_that_it_refuses_is_named() {
        let request = r#""profile": "core", "major": 3, "minor": 3, "forward_compatible": true"#;
        let report = report(&Driver::softpipe(), &described(request, serde_json::json!({})), 1);
        insta::assert_snapshot!(report["diagnostics"][0]["reason"], @r#""the driver cannot create a forward-compatible OpenGL 3.3 core context, so one without the forward-compatible flag is used""#);
    }
}

mod new_mesa {
    use super::*;

    #[test]
    #[ignore = "it needs a second Mesa, which `make test-new-mesa` installs"]
    fn scenes() {
        for name in
            ["display_lists", "shared_contexts", "unwritten_storage", "map_coherent", "compute_and_indirect_draws"]
        {
            check_on(&Driver::new_mesa(), Program::scene(name));
        }
        check_on(&Driver::new_mesa(), Program::rust("headless-scene").args(["demo", "gl", "2"]));
    }

    /// The new Mesa makes no pbuffer that EGL calls sRGB.
    #[test]
    #[ignore = "it needs a second Mesa, which `make test-new-mesa` installs"]
    fn an_srgb_window_encodes() {
        let capture = Capture::scripted(
            r#"context 1
            {"event": "surface-created", "surface": 1, "kind": "window", "width": 2, "height": 2, "format": {"red": 8, "green": 8, "blue": 8, "alpha": 8, "srgb": true, "double_buffered": true}}
            current 1 on 1
            glEnable(GL_FRAMEBUFFER_SRGB)
            glClearColor(0.5, 0, 1, 1)
            glClear(GL_COLOR_BUFFER_BIT)
            swap 1"#,
        );
        let frames = capture.replay_on(&Driver::new_mesa(), &[]);
        assert_eq!(image::open(frames.path().join("frame-000000.png")).unwrap().into_rgb8()[(0, 0)].0, [188, 0, 255]);
    }
}
