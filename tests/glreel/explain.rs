//! `explain` names each mistake of a fixture with the call to blame, and raises no false alarm.

use serde_json::Value;

use crate::support::command::run;
use crate::support::{Capture, Driver, Program, glreel, text};

/// The middle of the kite, where the hill lies behind it.
const ON_THE_KITE: &str = "120,85";

pub fn captured(way: &str, mistake: &str) -> Capture {
    Program::c("mistakes").args([way, mistake]).capture_with(&["--digests"]).0
}

/// It also requires that there is no warning. A redraw that left a trace would give one, as every frame has a digest.
fn explained(driver: &Driver, capture: &Capture, options: &[&str], status: i32) -> Value {
    let finished = run(driver.glreel("explain").arg(capture.path()).arg("--json").args(options)).expect_status(status);
    assert_eq!(finished.stderr, "");
    serde_json::from_str(&finished.stdout).unwrap()
}

fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().unwrap()
}

pub fn last_draw(capture: &Capture) -> String {
    let report: Value = serde_json::from_str(&run(glreel("explain").arg(capture.path()).arg("--json")).stdout).unwrap();
    list(&report, "draws").last().unwrap()["call"].to_string()
}

fn function_of(capture: &Capture, call: &Value) -> String {
    let (calls, start) = (run(glreel("calls").arg(capture.path())).expect_status(0).stdout, format!("{call} "));
    let line = calls.lines().find_map(|line| line.trim_start().strip_prefix(&start));
    line.and_then(|line| line.split('(').next()).unwrap_or_default().trim().to_owned()
}

/// Each mistake, with its kind, the function to blame, and words of the message.
type Expected = (&'static str, &'static str, &'static str, &'static str);

const IN_ANY_WAY: [Expected; 9] = [
    ("cull", "culled", "glEnable", "all 2 triangles were culled: they wind clockwise"),
    ("clip", "clipped", "", "behind the camera"),
    ("viewport", "clipped", "glViewport", "the viewport is 0x0"),
    ("scissor", "scissor-test", "glEnable", "8x8 at 0,0"),
    ("stencil", "stencil-test", "glEnable", "GL_EQUAL 1"),
    ("depth", "depth-test", "glDepthFunc", "GL_GREATER"),
    ("blend", "blended", "glEnable", "its alpha is 0"),
    ("mask", "color-mask", "glColorMask", "all off"),
    ("mip", "incomplete-texture", "glTexParameteri", "level 1 is missing"),
];
const WITH_SHADERS: [Expected; 8] = [
    ("discard", "discarded", "", "line 12: if (texel.a < cutoff) discard;"),
    ("nan", "non-finite", "", "writes a NaN"),
    ("uniform", "unset-uniform", "", "reads `light`, but"),
    ("feedback", "feedback-loop", "glBindFramebuffer", "`pattern`, on unit 0"),
    ("index", "out-of-range", "glBufferData", "up to vertex 9"),
    ("block", "out-of-range", "glBufferData", "`tint` is at byte 16"),
    ("type", "gl-error", "glUniform1i", "is float, not int"),
    ("rasterizer", "rasterizer-discard", "glEnable", "nothing is rasterized"),
];
const FIXED: [Expected; 1] = [("alpha", "alpha-test", "glEnable", "GL_GREATER 1")];

fn check(way: &str, driver: &Driver, mistakes: &[&[Expected]]) {
    for &(mistake, kind, function, words) in mistakes.concat().iter() {
        let capture = captured(way, mistake);
        let report = explained(driver, &capture, &[], 1);
        let [hill, kite] = list(&report, "draws") else { panic!("{report}") };
        let ([], [cause]) = (list(hill, "causes"), list(kite, "causes")) else { panic!("{mistake}: {report}") };
        assert!(text(cause, "message").contains(words) && cause["is_likely_mistake"] == true, "{mistake}: {cause}");
        assert_eq!((text(cause, "kind"), &function_of(&capture, &cause["set_by"])[..]), (kind, function), "{mistake}");
        assert!(list(kite, "unavailable").is_empty(), "{mistake}: {kite}");
    }
    for (right, kinds) in [("none", &[][..]), ("prepass", &[]), ("unseen", &["depth-test", "clipped"])] {
        let report = explained(driver, &captured(way, right), &[], 0);
        let causes = list(&report, "draws").iter().flat_map(|draw| list(draw, "causes"));
        assert_eq!(Vec::from_iter(causes.map(|cause| text(cause, "kind"))), kinds, "{right}");
    }
}

#[test]
fn mistakes_in_the_core_profile() {
    check("core", &Driver::strict(), &[&IN_ANY_WAY, &WITH_SHADERS]);
}

#[test]
fn mistakes_in_gles() {
    check("gles", &Driver::default(), &[&IN_ANY_WAY, &WITH_SHADERS]);
}

#[test]
fn mistakes_in_the_fixed_function() {
    check("legacy", &Driver::default(), &[&IN_ANY_WAY, &FIXED]);
    check("lists", &Driver::strict(), &[&IN_ANY_WAY[..2], &FIXED]);
    check("gles1", &Driver::default(), &[&IN_ANY_WAY[..2], &FIXED]);
}

#[test]
fn the_counts_are_the_pixels_that_the_program_drew() {
    let program = Program::c("mistakes").args(["core", "none"]);
    let picture = image::open(program.run_natively().0.path().join("frame-000002.ppm")).unwrap().into_rgb8();
    let report = explained(&Driver::default(), &program.capture().0, &[], 0);
    let passed = &list(&report["draws"][1], "stages").last().unwrap()["samples"];
    assert_eq!(*passed, picture.pixels().filter(|pixel| pixel[2] == 0).count());
}

#[test]
fn a_pixel_has_its_clears_and_draws_whether_or_not_they_were_rejected() {
    let program = Program::c("mistakes").args(["core", "none"]);
    let picture = image::open(program.run_natively().0.path().join("frame-000002.ppm")).unwrap().into_rgb8();
    let bytes = |values: &Value| [0, 1, 2].map(|at| (values[at].as_f64().unwrap() * 255.0).round() as u8);
    let (kite, at) = (picture.get_pixel(120, 85).0, ["--pixel", ON_THE_KITE]);
    for (way, mistake, rejected) in [
        ("core", "none", None),
        ("core", "discard", Some("discarded")),
        ("gles", "depth", Some("depth-test")),
        ("gles", "cull", Some("culled")),
        ("legacy", "scissor", Some("scissor-test")),
        ("lists", "mask", Some("color-mask")),
    ] {
        let report = explained(&Driver::default(), &captured(way, mistake), &at, rejected.is_some().into());
        let [clear, hill, last] = list(&report, "history") else { panic!("{mistake}: {report}") };
        assert_eq!((bytes(&clear["after"]), &clear["after"]), ([153, 204, 255], &hill["before"]));
        assert_eq!((last["rejected"].as_str(), &last["before"]), (rejected, &hill["after"]), "{mistake}");
        assert_eq!(bytes(&last["after"]), if rejected.is_none() { kite } else { bytes(&hill["after"]) }, "{mistake}");
        assert_eq!(last["output"].is_array().then(|| bytes(&last["output"])), (mistake != "discard").then_some(kite));
    }
}

#[test]
fn what_is_no_draw_or_no_pixel_is_an_error() {
    let capture = captured("legacy", "none");
    let refusal = |options: &[&str]| run(glreel("explain").arg(capture.path()).args(options)).expect_status(2).stderr;
    assert!(refusal(&["--call", "5"]).contains("draws no points, lines or triangles"));
    assert!(refusal(&["--pixel", "240,0"]).contains("has no pixel 240,0"));
    assert!(refusal(&["--pixel", "1"]).contains("such as 240,150"));
    assert!(refusal(&["--frame", "3"]).contains("out of range"));
}

#[test]
fn a_draw_that_cannot_be_repeated_says_so_and_text_stays_text() {
    let capture = Capture::scripted(
        r#"context 1
        window 1 8x8
        current 1 on 1
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "a\u001b[2Jb")
        glNewList(1, GL_COMPILE)
        glClear(GL_DEPTH_BUFFER_BIT)
        glRectf(-1, -1, 1, 1)
        glEndList()
        glCallList(1)
        glGenQueries(1, [1])
        glBeginQuery(GL_SAMPLES_PASSED, 1)
        glRectf(2, 2, 3, 3)
        glEndQuery(GL_SAMPLES_PASSED)
        swap 1"#,
    );
    insta::assert_snapshot!(run(glreel("explain").arg(capture.path()).arg("--all")).expect_status(0).stdout, @r"
    Frame 0 has 2 draws, and no likely mistake.

    1 draw could not be examined in full, starting with call 8.
      not known: where its work goes: its display list calls glClear, which glreel cannot take back or work around

    call 8, glCallList in a\u{1b}[2Jb, to surface 1 back
      not known: where its work goes: its display list calls glClear, which glreel cannot take back or work around

    call 11, glRectf in a\u{1b}[2Jb, to surface 1 back
      primitives                       1
      after rasterization              0
    ");
}
