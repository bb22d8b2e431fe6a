//! Every user of the state model stops at its budget, and says why.

use crate::support::command::run;
use crate::support::{Capture, c_fixture, glreel};

const REFUSAL: &str = "past its limit of 1 MiB, mostly with objects; choose an earlier frame, or set GLREEL_STATE_MIB";

#[test]
fn each_command_that_tracks_state_is_refused_and_the_others_go_on() {
    let frame = "glClear(GL_COLOR_BUFFER_BIT)\nswap 1";
    let capture = Capture::scripted(&format!(
        "context 1\nwindow 1 4x4\ncurrent 1 on 1\n{frame}\nglGenLists(20000) = 1\n{frame}\n{frame}"
    ));
    let within = |mebibytes, line: &str| {
        let mut words = line.split(' ');
        let mut command = glreel(words.next().unwrap());
        command.arg("scene.reel").args(words).env("GLREEL_STATE_MIB", mebibytes);
        run(command.current_dir(capture.path().parent().unwrap()))
    };
    for line in [
        "state",
        "state --live",
        "state --history display-list:1",
        "check",
        "dump --out dump",
        "cut --frames last -o cut.reel",
        "profile",
        "explain",
        "export --out project",
        "diff scene.reel --calls",
    ] {
        let stderr = within("1", line).expect_status(2).stderr;
        assert!(stderr.contains(REFUSAL), "{line}: {stderr}");
    }
    for line in ["info", "calls", "replay", "state --frame 0", "cut --frames 0 -o cut.reel"] {
        within("1", line).expect_status(0);
    }
    within("64", "cut --frames last -o cut.reel").expect_status(0);
}

#[test]
fn a_program_runs_on_when_the_collector_gives_up() {
    let (capture, mut command) = (Capture::empty(), glreel("capture"));
    command.args(["--frames", "last", "-o"]).arg(capture.path()).arg(c_fixture("workloads")).arg("objects");
    let finished = run(command.env("GLREEL_STATE_MIB", "1").env("FRAMES", "30")).expect_status(2);
    assert!(finished.stderr.contains("past its limit of 1 MiB"), "{}", finished.stderr);
    assert!(finished.stdout.contains("VmHWM"), "the program did not reach its end: {}", finished.stdout);
}

#[test]
fn a_mistyped_limit_is_an_error() {
    let told = run(glreel("state").arg("scene.reel").env("GLREEL_STATE_MIB", "4G")).expect_status(2).stderr;
    assert!(told.contains("GLREEL_STATE_MIB has to be a whole number, not `4G`"), "{told}");
}
