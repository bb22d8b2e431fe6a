//! Every command works on a cut, here one of two separate stretches.

use std::fs::File;

use glreel_stream::script::Script;
use serde_json::{Value, json};

use crate::support::command::{Finished, run};
use crate::support::{Capture, file_names, glreel, new_folder};

/// Frames 1 and 3 are calls 9 to 11 and 15 to 17.
fn cut() -> Capture {
    let (full, cut, mut script) = (Capture::empty(), Capture::empty(), Script::default());
    script.lines("context 1\nwindow 1 2x2\ncurrent 1 on 1\nglGenTextures(1, [7])\nglBindTexture(GL_TEXTURE_2D, 7)");
    script.lines("glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, [1, 2, 3, 4])");
    script.lines("glShadeModel(GL_FLAT)\nglClearColor(1, 0, 0, 1)\nswap 1");
    for _ in 1..=4 {
        script.lines("glBindTexture(GL_TEXTURE_2D, 7)\nglClear(GL_COLOR_BUFFER_BIT)\nswap 1");
    }
    script.write(File::create(full.path()).unwrap());
    run(glreel("cut").arg(full.path()).args(["--frames", "1,3", "-o"]).arg(cut.path())).expect_status(0);
    cut
}

fn on(cut: &Capture, line: &str) -> Finished {
    let (command, options) = line.split_once(' ').unwrap_or((line, ""));
    run(glreel(command).arg(cut.path()).args(options.split_whitespace()))
}

#[track_caller]
fn report(cut: &Capture, line: &str) -> Value {
    serde_json::from_str(&on(cut, &format!("{line} --json")).expect_status(0).stdout).unwrap()
}

#[track_caller]
fn assert_tells(cut: &Capture, line: &str, status: i32, words: &str) {
    let Finished { stdout, stderr, .. } = on(cut, line).expect_status(status);
    assert!(stdout.contains(words) || stderr.contains(words), "no {words:?} from {line}:\n{stdout}{stderr}");
}

#[test]
fn info_names_the_frames_and_lists_each_thing_once() {
    let cut = cut();
    assert_tells(&cut, "info", 0, "cut        frames 1, 3; calls 9 to 11, 15 to 17\nset-up ");
    let info = report(&cut, "info");
    assert_eq!([&info["frames"], &info["calls"], &info["cut"]["set_ups"]], [2, 6, 2]);
    assert_eq!(["contexts", "surfaces", "warnings"].map(|key| info[key].as_array().unwrap().len()), [1, 1, 0]);
}

#[test]
fn calls_show_the_set_up_only_on_request() {
    let cut = cut();
    let frame = "// frame 3\n15 glBindTexture(";
    assert!(on(&cut, "calls --frames last").expect_status(0).stdout.starts_with(frame));
    let listed = on(&cut, "calls --frames last --set-up").expect_status(0).stdout;
    let (set_up, _) = listed.strip_prefix("// set-up for frame 3\n").unwrap().split_once(frame).unwrap();
    assert!(set_up.contains("glShadeModel") && set_up.lines().all(|line| line.starts_with("set-up ")), "{set_up}");
    let first = &report(&cut, "calls --set-up --function glShadeModel")["calls"][0];
    assert_eq!([&first["call"], &first["set_up"]], [&json!(null), &json!(true)]);
}

#[test]
fn state_stops_only_at_the_programs_calls() {
    let cut = cut();
    assert_tells(&cut, "state --frame last", 0, "the end of frame 3, after call 17");
    assert_tells(&cut, "state --call 15", 0, "just after call 15 in frame 3");
    assert_tells(&cut, "state --call 13", 2, "the capture has calls 9 to 11, 15 to 17");
    assert_tells(&cut, "state --frame 2", 2, "the capture has frames 1, 3");
    assert_tells(&cut, "state --break glBindTexture", 0, "just before call 9 in frame 1");
    assert_tells(&cut, "state --break glShadeModel", 2, "no call matches");
    assert_tells(&cut, "state --audit", 0, " 0 mismatched");
    on(&cut, "state --diff 9 --call 15").expect_status(0);
    let state = report(&cut, "state --live");
    assert_eq!(["contexts", "surfaces", "share_groups"].map(|key| state[key].as_array().unwrap().len()), [1; 3]);
    let history = report(&cut, "state --history texture:7");
    let life = |life: &Value| json!([life["restored_for"], life["calls"][0]["call"], life["calls"][1]]);
    let lives = Vec::from_iter(history["objects"].as_array().unwrap().iter().map(life));
    assert_eq!(lives, [json!([1, 9, null]), json!([3, 15, null])]);
}

#[test]
fn check_and_replay_count_only_the_programs_calls() {
    let cut = cut();
    assert_tells(&cut, "check", 0, "No findings in 6 calls");
    assert_tells(&cut, "replay", 0, "Replayed 2 frames and 6 calls");
    assert_tells(&cut, "replay --loop 2 --verify", 0, "Replayed 2 frames and 6 calls");
    assert_eq!(file_names(cut.replay(&["--frames", "1-3"]).path(), ""), ["frame-000001.png", "frame-000003.png"]);
}

#[test]
fn dump_writes_neither_the_set_ups_draws_nor_its_objects() {
    let (cut, out) = (cut(), new_folder());
    let dump = |options| report(&cut, &format!("dump {options} --out {}", out.path().display()));
    let whole = dump("");
    assert_eq!([&whole["frame"], &whole["call"]], [3, 17]);
    assert!(
        whole["images"].as_array().unwrap().iter().all(|image| image["name"] == 1 || image["name"] == 7),
        "{whole}"
    );
    let drawn = dump("--frame 1 --each-draw");
    assert!(drawn["images"].as_array().unwrap().iter().all(|image| image["after_call"] == 10), "{drawn}");
}
