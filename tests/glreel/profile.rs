//! `profile` measures each draw, changes no picture, and gives a reason for what it cannot measure.

use std::{fs, process::Command};

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::command::run;
use crate::support::{Capture, file_names, glreel, new_folder};

/// They cover 256, 128 and 64 pixels of the window.
const WHOLE: &str = "glRectf(-1, -1, 1, 1)";
const HALF: &str = "glRectf(-1, -1, 0, 1)";
const QUARTER: &str = "glRectf(-1, -1, 0, 0)";
/// Each draw then shows in the picture, as would one too many.
const ADD: &str = "glEnable(GL_BLEND)\nglBlendFunc(GL_ONE, GL_ONE)\nglColor3f(0.05, 0.05, 0.05)";

fn capture(calls: &str) -> Capture {
    Capture::scripted(&format!("context 1\nwindow 1 16x16\ncurrent 1 on 1\n{calls}"))
}

fn profile(capture: &Capture) -> Command {
    let mut command = glreel("profile");
    command.arg(capture.path());
    command
}

/// Status 0 says that every pass drew the same pictures as one that measured nothing.
#[track_caller]
fn report(command: &mut Command) -> Value {
    serde_json::from_str(&run(command.args(["--json", "--passes", "1"])).expect_status(0).stdout).unwrap()
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[track_caller]
fn reason<'a>(report: &'a Value, metric: &str) -> &'a str {
    let gap = report["unavailable"].as_array().unwrap().iter().find(|gap| gap["metric"] == metric);
    gap.unwrap()["reason"].as_str().unwrap()
}

fn program(name: u32, stage: &str, source: &str) -> String {
    let shader = name + 100;
    format!(
        r##"glCreateShader({stage}) = {shader}
        glShaderSource({shader}, 1, ["#version 430 compatibility\n{source}"], NULL)
        glCompileShader({shader})
        glCreateProgram() = {name}
        glAttachShader({name}, {shader})
        glLinkProgram({name})
        glUseProgram({name})"##
    )
}

fn push(label: &str) -> String {
    format!("glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, {})", json!(label))
}

#[test]
fn a_planted_expensive_draw_is_at_the_top() {
    // The planted draw costs a thousand times what any other does, and covers no more pixels.
    let steps = "v = sin(v) + cos(v * 3.0);".repeat(3);
    let slow = format!(
        "void main() {{ float v = gl_FragCoord.x; for (int i = 0; i < 50000; i++) {{ {steps} }} gl_FragColor = vec4(v); }}"
    );
    let cheap = format!("{WHOLE}\n").repeat(20);
    let planted = format!("{}\n{WHOLE}\nglUseProgram(0)", program(7, "GL_FRAGMENT_SHADER", &slow));
    let scene = capture(&format!("glClear(0x4000)\n{cheap}swap 1\n{cheap}{planted}\n{cheap}swap 1"));
    let text = run(profile(&scene).args(["--passes", "3"])).expect_status(0).stdout;
    let first_under = |heading: &str| {
        let row = text.lines().skip_while(|line| !line.starts_with(heading)).nth(2).unwrap();
        Vec::from_iter(row.split_whitespace().skip(2)).join(" ")
    };
    assert!(first_under("Draws (the 10 costliest of 62)").ends_with(" 1 52 glRectf program 7 surface 1"), "{text}");
    assert_eq!([first_under("By frame"), first_under("By program")], ["41 1", "1 program 7"], "{text}");
    assert!(text.contains("This is a software renderer, so GPU time is the CPU's."), "{text}");
}

#[test]
fn a_primitive_and_a_display_list_are_one_draw_each() {
    let quad =
        "glBegin(GL_TRIANGLE_FAN)\nglVertex2f(0, 0)\nglVertex2f(1, 0)\nglVertex2f(1, 1)\nglVertex2f(0, 1)\nglEnd()";
    // The second list moves what follows half out of the window, and a rehearsal would move it all the way.
    let report = report(&mut profile(&capture(&format!(
        "{ADD}\nglNewList(1, GL_COMPILE)\n{HALF}\n{quad}\nglEndList()
        glNewList(2, GL_COMPILE)\n{QUARTER}\nglTranslatef(1, 0, 0)\nglEndList()
        {quad}\nglCallList(1)\nglCallList(2)\n{WHOLE}\nswap 1"
    ))));
    assert_eq!(column(&report["draws"], "function"), json!(["glEnd", "glCallList", "glCallList", "glRectf"]));
    assert_eq!(column(&report["draws"], "samples_passed"), json!([64, 192, 64, 128]));
    assert_eq!([&report["draws"][0]["primitives_generated"], &report["draws"][0]["primitives_submitted"]], [2, 2]);
    assert_eq!(column(&report["unavailable"], "metric"), json!(["vendor_counters"]));
}

#[test]
fn a_program_that_never_swaps_has_its_clear_blit_and_dispatch_measured() {
    let framebuffer = |name| {
        format!(
            "glBindRenderbuffer(GL_RENDERBUFFER, {name})\nglRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 8, 8)
            glBindFramebuffer(GL_DRAW_FRAMEBUFFER, {name})
            glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, {name})"
        )
    };
    let [first, second] = [1, 2].map(framebuffer);
    let compute = program(3, "GL_COMPUTE_SHADER", "layout(local_size_x = 4) in; void main() {}");
    let report = report(&mut profile(&Capture::scripted(&format!(
        "context 1\ncurrent 1\n{first}\nglViewport(0, 0, 8, 8)\nglClear(0x4000)\n{HALF}\nglFinish()
        {second}\nglBindFramebuffer(GL_READ_FRAMEBUFFER, 1)
        glBlitFramebuffer(0, 0, 8, 8, 0, 0, 8, 8, 0x4000, GL_NEAREST)\nglFinish()\n{compute}\nglDispatchCompute(3, 1, 1)"
    ))));
    let draws = &report["draws"];
    assert_eq!(column(draws, "frame"), json!([0, 0, 1, 2]));
    assert_eq!(column(draws, "target"), json!(["framebuffer 1", "framebuffer 1", "framebuffer 2", null]));
    assert_eq!(column(draws, "samples_passed"), json!([0, 32, 0, 0]));
    assert_eq!(column(draws, "compute_shader_invocations"), json!([0, 0, 0, 12]));
    for draw in draws.as_array().unwrap() {
        assert!(draw["gpu_ns"].as_u64() > Some(0) && draw["cpu_ns"].as_u64() > Some(0), "{draw}");
    }
}

#[test]
fn the_programs_own_queries_make_way_and_its_conditions_still_hold() {
    let conditional =
        |query, draw| format!("glBeginConditionalRender({query}, GL_QUERY_WAIT)\n{draw}\nglEndConditionalRender()");
    let report = report(&mut profile(&capture(&format!(
        "{ADD}\nglGenQueries(4, [1, 2, 3, 4])\nglBeginQuery(GL_TIME_ELAPSED, 3)\nglBeginQuery(GL_PRIMITIVES_GENERATED, 4)
        glBeginQuery(GL_SAMPLES_PASSED, 1)\n{HALF}\n{QUARTER}\nglEndQuery(GL_SAMPLES_PASSED)
        glEndQuery(GL_PRIMITIVES_GENERATED)
        glBeginQuery(GL_ANY_SAMPLES_PASSED, 2)\nglRectf(2, 2, 3, 3)\nglEndQuery(GL_ANY_SAMPLES_PASSED)
        {}\n{}\nglEndQuery(GL_TIME_ELAPSED)\nswap 1",
        conditional(1, WHOLE),
        conditional(2, HALF),
    ))));
    assert_eq!(column(&report["draws"], "samples_passed"), json!([128, 64, 0, 256, 0]));
    // A rectangle is a quad or two triangles, as the driver likes.
    assert!(matches!(report["draws"][0]["primitives_generated"].as_u64(), Some(1 | 2)));
    assert_eq!(column(&report["unavailable"], "metric"), json!(["vendor_counters"]));
}

/// Draws the result of query 1 as a pixel.
const SHOW_RESULT: &str = "glBindBuffer(GL_QUERY_BUFFER, 1)\nglBufferData(GL_QUERY_BUFFER, 8, NULL, GL_STREAM_COPY)
    glGetQueryObjectui64v(1, GL_QUERY_RESULT, 0)\nglBindBuffer(GL_PIXEL_UNPACK_BUFFER, 1)
    glDrawPixels(1, 1, GL_RGBA, GL_UNSIGNED_BYTE, 0)\nswap 1";

#[test]
fn a_query_whose_result_is_drawn_keeps_its_place() {
    let query =
        format!("glGenQueries(1, [1])\nglBeginQuery(GL_SAMPLES_PASSED, 1)\n{HALF}\nglEndQuery(GL_SAMPLES_PASSED)");
    let report = report(&mut profile(&capture(&format!("{query}\n{SHOW_RESULT}"))));
    assert_eq!(column(&report["draws"], "samples_passed"), json!([null, 1]));
    assert!(reason(&report, "samples_passed").starts_with("the program's own query of this kind is active"));
    assert_eq!(report["unavailable"][0]["calls"], json!([5]));
}

#[test]
fn a_picture_that_changes_between_passes_is_a_finding() {
    let clock = capture(&format!("glGenQueries(1, [1])\nglQueryCounter(1, GL_TIMESTAMP)\n{SHOW_RESULT}"));
    let warning = run(profile(&clock).args(["--passes", "1"])).expect_status(1).stderr;
    assert!(warning.contains("pass drew frame 0 differently from a replay that measured nothing"), "{warning}");
}

#[test]
fn totals_are_the_sums_of_their_draws() {
    let scene = capture(&format!(
        "glClear(0x4000)\n{}\n{WHOLE}\n{}\n{}\n{HALF}\nglPopDebugGroup()\nswap 1
        glBindTexture(GL_TEXTURE_2D, 1)\nglTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 16, 16)
        glBindFramebuffer(GL_FRAMEBUFFER, 2)\nglObjectLabel(GL_FRAMEBUFFER, 2, -1, \"glow\")
        glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, 1, 0)\n{HALF}\nglPopDebugGroup()\n{QUARTER}\nswap 1
        glBindFramebuffer(GL_FRAMEBUFFER, 0)\nswap 1\n{}\n{QUARTER}\nswap 1",
        push("scene"),
        push("sky"),
        program(5, "GL_FRAGMENT_SHADER", "void main() { gl_FragColor = vec4(1); }"),
        push("late"),
    ));
    let whole = report(&mut profile(&scene));
    let check = |by: &str, expected: &[(&str, &[usize])]| {
        let totals = whole["totals"][by].as_array().unwrap();
        assert_eq!(totals.len(), expected.len(), "{totals:?}");
        for (name, draws) in expected {
            let sum = |time: &str| draws.iter().map(|&at| whole["draws"][at][time].as_u64().unwrap()).sum::<u64>();
            let (draws, gpu, cpu) = (draws.len(), sum("gpu_ns"), sum("cpu_ns"));
            let total = json!({"name": name, "draws": draws, "untimed_draws": 0, "gpu_ns": gpu, "cpu_ns": cpu});
            assert!(totals.contains(&total), "{total} is not in {totals:?}");
        }
    };
    check("frames", &[("0", &[0, 1, 2]), ("1", &[3, 4]), ("3", &[5])]);
    check("debug_groups", &[("scene", &[1, 2, 3]), ("scene > sky", &[2]), ("late", &[5])]);
    check("programs", &[("fixed function", &[1]), ("program 5", &[2, 3, 4, 5])]);
    check("targets", &[("surface 1", &[0, 1, 2, 5]), ("framebuffer 2 \"glow\"", &[3, 4])]);

    // The first is replayed from the start, and the second from a cut.
    for (frames, draws) in [("1", 3..5), ("last", 5..6)].map(|(frames, draws)| (frames, Vec::from_iter(draws))) {
        let part = report(profile(&scene).args(["--frames", frames]));
        for key in ["call", "frame", "debug_groups", "program", "target", "samples_passed"] {
            assert_eq!(
                column(&part["draws"], key),
                Value::from_iter(draws.iter().map(|&at| whole["draws"][at][key].clone()))
            );
        }
    }
}

#[test]
fn a_draw_counts_for_the_program_that_ran_and_not_for_its_name() {
    let white = program(5, "GL_FRAGMENT_SHADER", "void main() { gl_FragColor = vec4(1); }");
    let once = format!("{white}\n{HALF}\nglUseProgram(0)\nglDeleteProgram(5)\nglDeleteShader(105)");
    let text = "!!ARBfp1.0 MOV result.color, 1; END";
    let report = report(&mut profile(&capture(&format!(
        "{once}\n{once}\nglBindProgramARB(GL_FRAGMENT_PROGRAM_ARB, 9)
        glProgramStringARB(GL_FRAGMENT_PROGRAM_ARB, GL_PROGRAM_FORMAT_ASCII_ARB, {}, \"{text}\")
        {HALF}\nglEnable(GL_FRAGMENT_PROGRAM_ARB)\n{HALF}\nswap 1",
        text.len()
    ))));
    let expected = json!(["program 5", "program 5 #2", "fixed function", "assembly program 9"]);
    assert_eq!(column(&report["draws"], "program"), expected);
}

#[test]
fn labels_stay_text_in_the_terminal_the_csv_and_the_trace() {
    let (label, out) = ("=cmd(\"a\",1)\n\u{1b}[2J", new_folder());
    let scene = capture(&format!("{}\n{HALF}\n{WHOLE}\nglPopDebugGroup()\nswap 1\n{QUARTER}\nswap 1", push(label)));
    let (csv, trace) = (out.path().join("draws.csv"), out.path().join("trace.json"));
    let mut command = profile(&scene);
    let text =
        run(command.args(["--passes", "1", "--csv"]).arg(&csv).arg("--trace").arg(&trace)).expect_status(0).stdout;
    assert!(text.contains(r#"=cmd("a",1)\n\u{1b}[2J"#) && !text.contains('\u{1b}'), "{text}");

    let rows = csv::ReaderBuilder::new().has_headers(false).from_path(csv).unwrap().into_records();
    let rows: Vec<_> = rows.map(Result::unwrap).collect();
    let shown = rows.iter().map(|row| [0, 1, 2, 4, 5, 6, 10].map(|at| &row[at]).join("|"));
    assert_snapshot!(Vec::from_iter(shown).join("\n"), @r#"
    call|frame|function|debug_group|program|target|samples_passed
    4|0|glRectf|'=cmd("a",1)\n\u{1b}[2J|fixed function|surface 1|128
    5|0|glRectf|'=cmd("a",1)\n\u{1b}[2J|fixed function|surface 1|256
    8|1|glRectf||fixed function|surface 1|64
    "#);

    let trace: Value = serde_json::from_slice(&fs::read(trace).unwrap()).unwrap();
    for (track, time_column) in [(1, 8), (2, 9)] {
        let (mut open, mut slices) = (Vec::new(), Vec::new());
        for event in trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["tid"] == track) {
            let now = (event["ts"].as_f64().unwrap() * 1000.0).round() as u64;
            match event["ph"].as_str().unwrap() {
                "B" => open.push((event["name"].as_str().unwrap(), now)),
                "E" => slices.push(open.pop().map(|(name, began)| (name, now - began)).unwrap()),
                other => assert_eq!(other, "M"),
            }
        }
        let [a, b, c] = [1, 2, 3].map(|row| rows[row][time_column].parse::<u64>().unwrap());
        let draw = "glRectf";
        assert_eq!(slices, [(draw, a), (draw, b), (label, a + b), ("frame 0", a + b), (draw, c), ("frame 1", c)]);
        assert_eq!(open, []);
    }
}

#[test]
fn a_metric_whose_extension_is_missing_has_a_reason_and_is_never_zero() {
    let (scene, out) = (capture(&format!("{HALF}\nswap 1")), new_folder());
    let (csv, trace) = (out.path().join("draws.csv"), out.path().join("trace.json"));
    let hobbled = || {
        let mut command = profile(&scene);
        command.env("MESA_GL_VERSION_OVERRIDE", "3.0");
        command.env("MESA_EXTENSION_OVERRIDE", "-GL_ARB_timer_query -GL_ARB_pipeline_statistics_query");
        command
    };
    let report = report(hobbled().arg("--csv").arg(&csv).arg("--trace").arg(&trace));
    let (draw, driver) = (&report["draws"][0], report["driver"].as_str().unwrap());
    assert!(driver.contains("llvmpipe") && driver.contains("Mesa ") && report["software"] == true, "{driver}");
    for (metric, extension) in [("gpu_ns", "timer_query"), ("vertices_submitted", "pipeline_statistics_query")] {
        let missing = format!("GL_ARB_{extension} is missing from the OpenGL 3.0 context of {driver}");
        assert_eq!((draw.get(metric), reason(&report, metric)), (Some(&Value::Null), &*missing));
    }
    assert!(reason(&report, "vendor_counters").ends_with(&format!("are both missing from {driver}")));
    assert_eq!((&draw["samples_passed"], &report["totals"]["frames"][0]["gpu_ns"]), (&json!(128), &Value::Null));

    let row = format!(",,{},128,{}{}\n", draw["cpu_ns"], draw["primitives_generated"], ",".repeat(11));
    assert!(fs::read_to_string(csv).unwrap().ends_with(&row));
    let trace: Value = serde_json::from_slice(&fs::read(trace).unwrap()).unwrap();
    let on_gpu = |event: &&Value| event["tid"] == 1 && event["name"] == "glRectf";
    assert_eq!(trace["traceEvents"].as_array().unwrap().iter().find(on_gpu).unwrap()["ph"], "i");
    let text = run(hobbled().args(["--passes", "1"])).expect_status(0).stdout;
    assert!(text.contains("  gpu_ns: GL_ARB_timer_query is missing"), "{text}");
    assert_eq!(text.lines().filter(|line| line.trim_start().starts_with("n/a")).count(), 4, "{text}");
}

#[test]
fn bad_requests_are_refused_and_write_nothing() {
    let (scene, out) = (capture(&format!("{HALF}\nswap 1\nswap 1")), new_folder());
    let refusal = |options: &[&str]| run(profile(&scene).current_dir(out.path()).args(options)).expect_status(2).stderr;
    assert!(refusal(&["--frames", "1", "--csv", "a"]).contains("no draw, clear, blit or dispatch in frame 1"));
    assert!(refusal(&["--csv", "a", "--trace", "./a"]).contains("name the same file"));
    assert!(refusal(&["--trace", scene.path().to_str().unwrap()]).contains("it is the input"));
    assert!(file_names(out.path(), "").is_empty());
}
