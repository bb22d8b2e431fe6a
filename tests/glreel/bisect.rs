//! `bisect` names the first draw that differs, and why.

use glreel_gl_api::enums::{GL_FLOAT_VEC4, GL_UNIFORM};
use insta::assert_snapshot;
use serde_json::Value;

use crate::support::command::{Finished, run};
use crate::support::{Capture, file_names, glreel, new_folder};

const RECTANGLE: &str = "glRectf(-1, -1, 1, 1)";

fn capture(calls: &str) -> Capture {
    Capture::scripted(&format!("context 1\nwindow 1 2x2\ncurrent 1 on 1\n{calls}\nswap 1"))
}

fn bisect(captures: &[&Capture], options: &[&str]) -> Finished {
    run(glreel("bisect").args(captures.iter().map(|capture| capture.path())).args(options))
}

/// The text of a finding, without the lines that name the sides, and without SSIM, which is not ours to test.
#[track_caller]
fn finding(captures: &[&Capture], options: &[&str]) -> String {
    let text = bisect(captures, options).expect_status(1).stdout;
    Vec::from_iter(text.lines().skip(2).filter_map(|line| line.split(", SSIM").next())).join("\n")
}

/// Uses a program of one shader, which may have a `vec4 tint`.
fn program(stage: &str, source: &str) -> String {
    let tint = format!(r#"{{"interface": {GL_UNIFORM}, "name": "tint", "kind": {GL_FLOAT_VEC4}, "numbers": [0]}}"#);
    let resources = if source.contains("tint") { &tint } else { "" };
    format!(
        r##"glCreateShader({stage}) = 1
        glShaderSource(1, 1, ["#version 430 compatibility\n{source}"], NULL)
        glCompileShader(1)
        glCreateProgram() = 2
        glAttachShader(2, 1)
        {{"event": "linked", "program": 2, "linked": true, "resources": [{resources}]}}
        glLinkProgram(2)
        glUseProgram(2)"##
    )
}

/// Five frames of 100 draws, each of which covers the one before.
fn tinted(blue_of_draw_321: f32) -> Capture {
    let mut calls = program("GL_FRAGMENT_SHADER", "uniform vec4 tint; void main() { gl_FragColor = tint; }");
    calls += "\nglPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, 5, \"scene\")";
    for draw in 0..500 {
        let blue = if draw == 321 { blue_of_draw_321 } else { 0.0 };
        let swap = if draw > 0 && draw % 100 == 0 { "\nswap 1" } else { "" };
        calls += &format!("{swap}\nglUniform4f(0, 1, 0, {blue}, 1)\n{RECTANGLE}");
    }
    capture(&calls)
}

#[test]
fn one_changed_uniform_in_500_draws_is_named() {
    let (a, b, out) = (tinted(0.0), tinted(1.0), new_folder());
    assert_snapshot!(finding(&[&a, &b], &[]), @r"
    First difference, after agreeing in 321 draws and 3 frames:
      call 657 in frame 3: glRectf(x1 = -1.0, y1 = -1.0, x2 = 1.0, y2 = 1.0)
        debug group: scene
        using: program 2
    Outputs that differ:
      output back color (surface 1): 4 of 4 pixels (100%) in B, largest error 255, within 2x2+0+0
    State that differs (A -> B):
      program 2, uniforms, tint: [1, 0, 0, 1] -> [1, 0, 1, 1]
    ");
    let json = bisect(&[&a, &b], &["--json", "--out", out.path().to_str().unwrap()]).expect_status(1).stdout;
    let report: Value = serde_json::from_str(&json).unwrap();
    assert_eq!((&report["draws_agreeing"], &report["state"][0]["name"]), (&321.into(), &"tint".into()));
    for (side, color) in [("a", [255, 0, 0]), ("b", [255, 0, 255])] {
        let file = out.path().join(report["outputs"][0]["pictures"][side].as_str().unwrap());
        assert_eq!(image::open(file).unwrap().to_rgb8().get_pixel(0, 0).0, color);
    }
    assert_eq!(file_names(out.path(), ""), ["images", "index.html"]);
    bisect(&[&a, &b], &["--frames", "0,4"]).expect_status(0);
    // The next draw covers it.
    bisect(&[&a, &b], &["--quick"]).expect_status(0);
}

#[test]
fn a_tolerance_passes_over_rounding_in_a_cut() {
    let (a, b, cut) = (tinted(0.0), tinted(0.008), Capture::empty());
    run(glreel("cut").arg(b.path()).args(["--frames", "3", "-o"]).arg(cut.path())).expect_status(0);
    let found = finding(&[&a, &cut], &["--channel", "1"]);
    assert!(found.contains("agreeing in 21 draws") && found.contains("debug group: scene"), "{found}");
    let passed = bisect(&[&a, &cut], &["--channel", "2"]).expect_status(0).stdout;
    assert!(passed.ends_with("No difference in 100 draws and 1 frame (1 only within the tolerance)\n"), "{passed}");
}

#[test]
fn a_changed_upload_is_named_as_an_input() {
    let [a, b] = [10, 90].map(|green| {
        capture(&format!(
            "glBindTexture(GL_TEXTURE_2D, 7)
            glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, [0, {green}, 0, 255])
            {RECTANGLE}\nglEnable(GL_TEXTURE_2D)\n{RECTANGLE}"
        ))
    });
    assert_snapshot!(finding(&[&a, &b], &[]), @r"
    First difference, after agreeing in 1 draw and 0 frames:
      call 7 in frame 0: glRectf(x1 = -1.0, y1 = -1.0, x2 = 1.0, y2 = 1.0)
    Outputs that differ:
      output back color (surface 1): 4 of 4 pixels (100%) in G, largest error 80, within 2x2+0+0
    Inputs that differ:
      input unit 0 GL_TEXTURE_2D color (texture 7): 1 of 1 pixels (100%) in G, largest error 80, within 1x1+0+0
    ");
}

#[test]
fn what_compute_stores_is_output_though_no_frame_shows_it() {
    let [a, b] = [1, 2].map(|value| {
        let source = format!(
            "layout(local_size_x = 1) in; layout(binding = 0) buffer B {{ uint v[]; }};\\nvoid main() {{ v[1] = {value}u; }}"
        );
        capture(&format!(
            "{}\nglBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, 3)
            glBufferData(GL_SHADER_STORAGE_BUFFER, 8, NULL, GL_STATIC_DRAW)\nswap 1\nglDispatchCompute(1, 1, 1)\nswap 1",
            program("GL_COMPUTE_SHADER", &source)
        ))
    });
    assert_snapshot!(finding(&[&a, &b], &["--quick"]), @r"
    First difference, after agreeing in the ends of 1 frame, and 0 draws:
      call 13 in frame 1: glDispatchCompute(num_groups_x = 1, num_groups_y = 1, num_groups_z = 1)
        using: program 2
    Outputs that differ:
      output GL_SHADER_STORAGE_BUFFER 0 (buffer 3): in 1 word, first at byte 4: 0x00000001 -> 0x00000002
    State that differs (A -> B):
      program 2, as linked, GL_COMPUTE_SHADER: line 3: void main() { v[1] = 1u; } -> line 3: void main() { v[1] = 2u; }
    ");
}

#[test]
fn one_capture_differs_between_two_environments() {
    let source = r"void main() { gl_FragColor = vec4(0);\n#ifdef GL_ARB_cull_distance\ngl_FragColor.r = 1;\n#endif\n}";
    let scene = capture(&format!("glClear(0x4000)\n{}\n{RECTANGLE}", program("GL_FRAGMENT_SHADER", source)));
    let hidden = ["--env-b", "MESA_EXTENSION_OVERRIDE=-GL_ARB_cull_distance"];
    // Mesa's cache does not go by the extensions.
    let uncached = ["--env-a", "MESA_SHADER_CACHE_DISABLE=true", "--env-b", "MESA_SHADER_CACHE_DISABLE=true"];
    let found = finding(&[&scene], &[&hidden[..], &uncached].concat());
    assert!(found.contains("agreeing in 1 draw and") && found.contains("glRectf"), "{found}");
    bisect(&[&scene], &["--env-b", "UNUSED=1"]).expect_status(0);
    assert!(bisect(&[&scene], &[]).expect_status(2).stderr.contains("give a second capture"));
    assert!(bisect(&[&scene], &["--device-b", "none such"]).expect_status(2).stderr.contains("side B: no EGL device"));
}

#[test]
fn draws_that_stop_corresponding_are_told() {
    let (a, b) = (capture(RECTANGLE), capture(&format!("{RECTANGLE}\nglClear(0x4000)")));
    assert_snapshot!(finding(&[&a, &b], &[]), @r"
    The draws stop corresponding, after agreeing in 1 draw and 0 frames:
      A: call 4 in frame 0: eglSwapBuffers(surface = 1)
      B: call 4 in frame 0: glClear(mask = GL_COLOR_BUFFER_BIT)
    Draws are paired by their order in each frame; --frames can pass over a frame
    ");
}

#[test]
fn feedback_and_image_stores_are_outputs() {
    let [a, b] = [1, 2].map(|value| {
        let source = "layout(local_size_x = 1) in; layout(rgba8) uniform image2D i; uniform vec4 tint; \
            void main() { imageStore(i, ivec2(0), tint); }";
        capture(&format!(
            "{}\nglBindTexture(GL_TEXTURE_2D, 3)\nglTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 1, 1)
            glBindImageTexture(0, 3, 0, 0, 0, GL_WRITE_ONLY, GL_RGBA8)
            glUniform4f(0, 0.{value}, 0, 0, 0)\nglDispatchCompute(1, 1, 1)",
            program("GL_COMPUTE_SHADER", source)
        ))
    });
    let found = finding(&[&a, &b], &[]);
    assert!(found.contains("output image unit 0 color (texture 3)"), "{found}");
    let [a, b] = ["1", "1.00001"].map(|value| {
        let source = "layout(xfb_offset = 0) out vec4 v; uniform vec4 tint; void main() { v = tint; }";
        capture(&format!(
            "{}\nglBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, 3)
            glBufferData(GL_TRANSFORM_FEEDBACK_BUFFER, 16, NULL, GL_STATIC_DRAW)\nglUniform4f(0, {value}, 0, 0, 0)
            glEnable(GL_RASTERIZER_DISCARD)\nglBeginTransformFeedback(GL_POINTS)\nglDrawArrays(GL_POINTS, 0, 1)
            glEndTransformFeedback()",
            program("GL_VERTEX_SHADER", &format!(r"#extension GL_ARB_enhanced_layouts : require\n{source}"))
        ))
    });
    let found = finding(&[&a, &b], &[]);
    assert!(found.contains("(buffer 3): in 1 word") && found.contains("1.0 -> 1.00001"), "{found}");
    bisect(&[&a, &b], &["--buffer-floats", "1e-4"]).expect_status(0);
}

#[test]
fn a_side_that_hangs_is_a_finding() {
    // EGL waits for ever to read its list of drivers from a pipe that nobody writes to.
    let (scene, folder) = (capture(RECTANGLE), new_folder());
    let pipe = folder.path().join("drivers.json");
    run(std::process::Command::new("mkfifo").arg(&pipe)).expect_status(0);
    let variable = format!("__EGL_VENDOR_LIBRARY_FILENAMES={}", pipe.display());
    let found = finding(&[&scene], &["--env-a", &variable, "--timeout", "1"]);
    assert!(found.starts_with("A hung for 1 s while it opened its driver"), "{found}");
}
