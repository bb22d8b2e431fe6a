//! What `capture` does beyond recording. The exit statuses of programs that drew are checked in `scenes`.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::support::command::{GLREEL, isolate, run};
use crate::support::{Capture, Program, c_fixture, glreel, pictures};

#[test]
fn program_with_no_gl_is_an_error() {
    let capture = Capture::empty();
    let finished = run(glreel("capture").arg("-o").arg(capture.path()).args(["--", "true"])).expect_status(2);
    assert!(finished.stderr.contains("GL"), "{}", finished.stderr);
}

/// A terminal sends Ctrl-C to `glreel` as well as to the program.
#[test]
fn ctrl_c_leaves_every_frame() {
    let capture = Capture::empty();
    let mut command = Command::new(GLREEL);
    command.args(["capture", "-o"]).arg(capture.path()).arg("--").arg(c_fixture("scenes")).arg("waits_for_input");
    let mut child =
        isolate(&mut command).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();

    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "drawn\n");
    kill_process_group(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(128 + 2));

    let (truth, _) = Program::scene("waits_for_input").run_natively();
    pictures::assert_same_frames(truth.path(), capture.replay(&[]).path());
}
