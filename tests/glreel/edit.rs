//! An edit that mends a mistake gives the pictures of the program that does not make it.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::explain::captured;
use crate::support::command::{Finished, run};
use crate::support::pictures::assert_same_picture;
use crate::support::{Capture, Driver, Program, file_names, glreel, new_folder};

fn edit(capture: &Capture, options: &[&str]) -> (Capture, Finished) {
    let edited = Capture::empty();
    let finished = run(glreel("edit").arg(capture.path()).args(options).arg("-o").arg(edited.path()));
    (edited, finished)
}

#[track_caller]
fn assert_mended(way: &str, (edited, finished): (Capture, Finished)) {
    finished.expect_status(0);
    let (truth, _) = Program::c("mistakes").args([way, "none"]).run_natively();
    let frames = edited.replay_on(&Driver::strict(), &[]);
    assert_same_picture(&truth.path().join("frame-000002.ppm"), &frames.path().join("frame-000002.png"));
    assert!(run(glreel("info").arg(edited.path())).expect_status(0).stdout.contains("edited"));
}

/// The number of the last call of a function.
fn last(capture: &Capture, function: &str) -> String {
    let calls = run(glreel("calls").arg(capture.path()).args(["--function", function])).expect_status(0).stdout;
    calls.lines().rfind(|line| line.contains(function)).unwrap().split_whitespace().next().unwrap().to_owned()
}

fn last_frame_alone(capture: &Capture) -> Capture {
    let cut = Capture::empty();
    run(glreel("cut").arg(capture.path()).args(["--frames", "last", "-o"]).arg(cut.path())).expect_status(0);
    cut
}

fn with_shaders(capture: &Capture, change: impl Fn(&str) -> Vec<u8>) -> (Capture, Finished) {
    let folder = new_folder();
    run(glreel("shaders").arg(capture.path()).arg("--out").arg(folder.path())).expect_status(0);
    for path in file_names(folder.path(), "").iter().map(|name| folder.path().join(name)) {
        fs::write(&path, change(&fs::read_to_string(&path).unwrap())).unwrap();
    }
    edit(capture, &["--shaders", folder.path().to_str().unwrap()])
}

#[test]
fn a_call_is_skipped_or_changed() {
    let capture = captured("core", "depth");
    let call = last(&capture, "glDepthFunc");
    assert_mended("core", edit(&capture, &["--skip", &call]));
    assert_mended("core", edit(&last_frame_alone(&capture), &["--set", &format!("{call}:func=GL_LESS")]));
    let capture = captured("gles", "clip");
    assert_mended("gles", edit(&capture, &["--set", &format!("{}:value=(0, 0, -3)", last(&capture, "glUniform3fv"))]));
    let capture = captured("legacy", "mask");
    assert_mended(
        "legacy",
        edit(&capture, &["--set", &format!("{}:red=1,1,1,GL_TRUE", last(&capture, "glColorMask"))]),
    );
}

#[test]
fn only_the_digests_from_the_first_change_on_are_dropped_and_a_primitive_goes_whole() {
    let capture = captured("legacy", "none");
    let (edited, finished) = edit(&capture, &["--skip", &last(&capture, "glEnd"), "--json"]);
    let report: Value = serde_json::from_str(&finished.expect_status(0).stdout).unwrap();
    assert_eq!(report["digests_dropped"], 1);
    assert!(run(glreel("replay").arg(edited.path())).expect_status(0).stdout.contains("Verified 2 digests"));
    assert!(last(&edited, "glVertex3fv").parse::<u32>().unwrap() < last(&capture, "glBegin").parse().unwrap());
    let told =
        run(glreel("state").arg(edited.path()).args(["--call", &last(&capture, "glEnd")])).expect_status(2).stderr;
    assert!(told.contains("has left out"), "{told}");
}

#[test]
fn a_uniform_is_given_a_value_whether_or_not_the_program_sets_it() {
    assert_mended("core", edit(&captured("core", "uniform"), &["--uniform", "4:light=1"]));
    assert_mended("gles", edit(&last_frame_alone(&captured("gles", "discard")), &["--uniform", "4:cutoff=0.5"]));
}

/// The new uniform moves every other, and the file is as Notepad saves it.
#[test]
fn locations_survive_a_changed_shader() {
    let change = |text: &str| {
        let text = text.replace("uniform sampler2D", "uniform vec4 added[3];\nuniform sampler2D");
        format!("\u{feff}{}", text.replace("discard;", "texel += added[2];").replace('\n', "\r\n")).into_bytes()
    };
    let capture = captured("core", "discard");
    assert_mended("core", with_shaders(&capture, change));
    assert_mended("core", with_shaders(&last_frame_alone(&capture), change));
}

#[test]
fn a_program_that_did_not_build_gets_its_uniforms_once_it_is_mended() {
    let capture = captured("core", "typo");
    assert_mended("core", with_shaders(&capture, |text| text.replace("ofsset", "offset").into_bytes()));
}

#[test]
fn a_dumped_texture_goes_back_in_as_it_came_out() {
    let (capture, folder) = (captured("gles", "none"), new_folder());
    let dumped = |capture: &Capture| {
        let dump = capture.dump(&["--texture", "2"]);
        let name = file_names(dump.path(), "group-1-texture-000002").into_iter().find(|name| name.ends_with(".png"));
        image::open(dump.path().join(name.unwrap())).unwrap().into_rgba8()
    };
    let (picture, path) = (
        image::RgbaImage::from_fn(4, 4, |x, y| [x as u8 * 60, y as u8 * 60, 7, 200].into()),
        folder.path().join("a.png"),
    );
    let option = format!("2={}", path.display());
    for capture in [&capture, &last_frame_alone(&capture)] {
        image::imageops::resize(&picture, 8, 12, image::imageops::FilterType::Nearest).save(&path).unwrap();
        let (edited, finished) = edit(capture, &["--texture", &option]);
        finished.expect_status(0);
        assert!(dumped(&edited) == picture);
    }
}

#[test]
fn a_wrong_edit_says_why_and_writes_nothing() {
    let capture = captured("core", "none");
    let refused = |(edited, finished): (Capture, Finished)| {
        assert!(!edited.path().exists());
        finished.expect_status(2).stderr.replace(capture.path().to_str().unwrap(), "FILE")
    };
    let (draw, swap) = (last(&capture, "glDrawElements"), last(&capture, "eglSwapBuffers"));
    let mut told = refused(with_shaders(&capture, |text| text.replace("* gloss", "* glos").into_bytes()));
    told += &refused(with_shaders(&capture, |text| text.into()));
    for options in [
        ["--skip", &swap],
        ["--skip", "9999"],
        ["--set", &format!("{draw}:cuont=3")],
        ["--set", &format!("{draw}:count=1.5")],
        ["--set", &format!("{}:value=1", last(&capture, "glUniform3fv"))],
        ["--uniform", "4:lihgt=1"],
        ["--uniform", "4:offset=1,2"],
    ] {
        told += &refused(edit(&capture, &options));
    }
    insta::assert_snapshot!(told, @r"
    glreel: FILE: with shader-000003.frag, program 1 does not build:
    glreel: 0:14(44): error: `glos' undeclared
    glreel:     14 | float lit = light * normalize(facing).z * glos;
    glreel: 0:14(14): error: operands to arithmetic operators must be numeric
    glreel:     14 | float lit = light * normalize(facing).z * glos;
    glreel: 0:15(38): warning: `lit' used uninitialized
    glreel:     15 | color = vec4(texel.rgb * tint.rgb * lit, tint.a);
    glreel: FILE: no file in the folder differs from its shader, so there is nothing to change
    glreel: FILE: call 186 cannot be skipped, as it is no GL call or ends a frame
    glreel: FILE: call 9999 is out of range: the capture has calls 0 to 186
    glreel: FILE: call 183: glDrawElements has no parameter `cuont`; it has: mode, count, type, indices
    glreel: FILE: call 183: 1.5 is not a whole number from -2147483648 to 2147483647
    glreel: FILE: call 178 cannot take that value: it has less data than its arguments need, so it was skipped
    glreel: FILE: program 4 has no active uniform `lihgt` of a known type; `glreel inputs` lists them
    glreel: FILE: `offset` takes 3 numbers
    ");
    let utf16 = refused(with_shaders(&capture, |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect()));
    assert!(utf16.contains("save it as UTF-8"), "{utf16}");
}

#[test]
fn shaders_never_replaces_a_file_that_has_been_changed() {
    let (capture, folder) = (captured("core", "none"), new_folder());
    let write = || run(glreel("shaders").arg(capture.path()).args(["--out", "."]).current_dir(folder.path()));
    insta::assert_snapshot!(write().expect_status(0).stdout, @r"
    shader-000002.vert      program 1
    shader-000003.frag      program 1
    shader-000005.vert      program 4
    shader-000006.frag      program 4
    Wrote 4 shaders to .
    ");
    write().expect_status(0);
    let path = folder.path().join(Path::new("shader-000006.frag"));
    fs::write(&path, "mine").unwrap();
    assert!(write().expect_status(2).stderr.contains("has been changed"));
    assert_eq!(fs::read_to_string(path).unwrap(), "mine");
}
