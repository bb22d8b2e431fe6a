//! `replay --loop` starts every pass from the same state.

use std::fs;

use serde_json::{Value, json};

use crate::support::command::run;
use crate::support::{Capture, file_names, glreel, new_folder};

/// Each frame adds to the red of the one before, and the second deletes the list that it draws with.
fn accumulating() -> Capture {
    let calls = "context 1\nwindow 1 1x1\ncurrent 1 on 1\nglClear(GL_COLOR_BUFFER_BIT)
        glEnable(GL_BLEND)\nglBlendFunc(GL_ONE, GL_ONE)\nglColor3f(0.2, 0, 0)
        glNewList(1, GL_COMPILE)\nglRectf(-1, -1, 1, 1)\nglEndList()
        glCallList(1)\nglFinish()
        glCallList(1)\nglDeleteLists(1, 1)\nglFinish()
        glRectf(-1, -1, 1, 1)\nglFinish()";
    Capture::scripted(calls)
}

#[test]
fn a_frame_that_accumulates_and_deletes_is_the_same_in_every_pass() {
    let (capture, out) = (accumulating(), new_folder());
    let mut command = glreel("replay");
    command.arg(capture.path()).args(["--loop", "3", "--frames", "1", "--json", "--out"]).arg(out.path());
    let report: Value = serde_json::from_str(&run(&mut command).expect_status(0).stdout).unwrap();
    assert_eq!([&report["frames"], &report["calls"], &report["written"]], [1, 3, 1]);
    assert_eq!((&report["loop"]["compared"], &report["loop"]["differences"]), (&json!(true), &json!([])));
    assert_eq!(report["loop"]["milliseconds"].as_array().unwrap().len(), 3);
    assert_eq!(file_names(out.path(), ""), ["frame-000001.png"]);
    assert_eq!(image::open(out.path().join("frame-000001.png")).unwrap().into_bytes(), [102, 0, 0]);
}

#[test]
fn every_frame_is_looped_by_default_and_nothing_is_left_behind() {
    let (capture, temporary) = (accumulating(), new_folder());
    let mut command = glreel("replay");
    command.arg(capture.path()).args(["--loop", "2", "--verify"]).env("TMPDIR", temporary.path());
    let told = run(&mut command).expect_status(0).stdout;
    for words in ["Replayed 3 frames", "Made 2 passes: median ", "Every pass drew the same pictures"] {
        assert!(told.contains(words), "{told}");
    }
    assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0);
}

#[test]
fn no_passes_or_an_absent_frame_is_an_error() {
    let capture = accumulating();
    for options in [&["--loop", "0"][..], &["--loop", "1", "--frames", "3"]] {
        run(glreel("replay").arg(capture.path()).args(options)).expect_status(2);
    }
}
