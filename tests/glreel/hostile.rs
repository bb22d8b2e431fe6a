//! A capture that crashes the driver, or asks for more memory than there is, ends in a message that names the call.

use std::{fs, process::Command};

use crate::support::command::{Finished, GLREEL, guarded, run};
use crate::support::{Capture, glreel};

const OPENING: &str = "context 1\nwindow 1 4x4\ncurrent 1 on 1\nglClear(GL_COLOR_BUFFER_BIT)\nswap 1";
const CALL: &str = "in call 5 (glLineWidth, frame 1)";

/// A capture whose call 5 ends in the way that `crashing_driver.c` has for this number.
pub struct Crashing(Capture);

impl Crashing {
    fn new(way: u32) -> Self {
        Self::scripted(&format!(
            "{OPENING}\nglLineWidth({way})\nglColor4fv(NULL)\nglClear(GL_COLOR_BUFFER_BIT)\nswap 1"
        ))
    }

    /// Any capture, on the same driver.
    pub fn scripted(calls: &str) -> Self {
        let capture = Capture::scripted(calls);
        let mut compile = Command::new("cc");
        compile.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/glreel/hostile/crashing_driver.c"));
        compile.args(["-shared", "-fPIC", "-pthread", "-Wl,--no-as-needed", "-l:libEGL.so.1", "-ldl", "-o"]);
        run(compile.arg(capture.path().with_file_name("driver.so"))).expect_status(0);
        fs::write(capture.path().with_file_name("suite.toml"), "captures = ['*.reel']").unwrap();
        Self(capture)
    }

    pub fn run(&self, line: &str) -> Finished {
        let (path, (command, arguments)) = (self.0.path(), line.split_once(' ').unwrap());
        let mut command = glreel(command);
        command.args(arguments.split(' ')).current_dir(path.parent().unwrap());
        run(command.env("LD_PRELOAD", path.with_file_name("driver.so")))
    }

    #[track_caller]
    pub fn assert_error(&self, line: &str, start: &str) {
        let stderr = self.run(line).expect_status(2).stderr;
        assert!(stderr.lines().last().is_some_and(|last| last.starts_with(start)), "{line}: {stderr}");
    }
}

#[test]
fn each_command_names_the_call_that_crashed_the_driver() {
    let crashing = Crashing::new(1);
    for line in [
        "replay scene.reel",
        "dump scene.reel --frame 1 --out dump",
        "state scene.reel --frame 1 --live",
        "cut scene.reel --frames 1 -o cut.reel",
        "profile scene.reel",
        "retrace scene.reel",
        "diff scene.reel scene.reel",
        "explain scene.reel",
    ] {
        crashing.assert_error(line, &format!("glreel: the driver crashed with SIGSEGV {CALL}; `glreel calls` shows"));
    }
}

#[test]
fn a_crash_is_reduced_to_its_call() {
    let crashing = Crashing::new(1);
    crashing.run("reduce scene.reel --crash -o small.reel").expect_status(0);
    let calls = crashing.run("calls small.reel --function gl*").expect_status(0).stdout;
    assert_eq!(calls, "// frame 0\n5 glLineWidth(width = 1.0)\n");
}

#[test]
fn an_abort_a_driver_thread_and_a_full_stack_are_told_apart() {
    for (way, start) in [
        (2, "the driver crashed with SIGABRT"),
        (3, "the driver crashed with SIGSEGV on another thread, with the replay"),
        (4, "the stack overflowed"),
    ] {
        Crashing::new(way).assert_error("replay scene.reel", &format!("glreel: {start} {CALL}; "));
    }
}

#[test]
fn a_failed_allocation_is_not_blamed_on_the_driver() {
    // Refusing the next call takes memory.
    Crashing::new(6).assert_error("replay scene.reel", "glreel: memory ran out in call 6 (glColor4fv, frame 1); ");
}

#[test]
fn a_signal_from_outside_is_not_blamed_on_the_driver() {
    let killed = format!("glreel: the replay was killed by signal: 11 (SIGSEGV) {CALL}; ");
    Crashing::new(5).assert_error("replay scene.reel", &killed);
}

#[test]
fn a_crashed_child_is_a_finding_that_names_the_call() {
    let crashing = Crashing::new(1);
    let tested = crashing.run("test suite.toml --bless").expect_status(1).stdout;
    assert!(tested.contains("scene: crashed") && tested.contains(CALL), "{tested}");
    let bisected = crashing.run("bisect scene.reel --core-b").expect_status(1).stdout;
    assert!(bisected.contains("crashed with signal: 11") && bisected.contains("at call 5"), "{bisected}");
}

/// Runs a command in 3 GiB of address space.
fn in_little_memory(command: &str, calls: &str) -> Finished {
    let capture = Capture::scripted(&format!("{OPENING}\n{calls}\nswap 1"));
    let mut shell = guarded("sh");
    shell.args(["-c", &format!("ulimit -v 3145728; exec \"$0\" {command} scene.reel"), GLREEL]);
    // Each thread of the driver takes address space too.
    run(shell.env("LP_NUM_THREADS", "1").env("MALLOC_ARENA_MAX", "1").current_dir(capture.path().parent().unwrap()))
}

#[test]
fn a_size_past_a_limit_or_past_memory_is_refused() {
    let read = |height| format!("glReadPixels(0, 0, 32768, {height}, GL_RGBA, GL_UNSIGNED_BYTE, ?)");
    for (calls, status, mentions) in [
        (&*read(32000), 1, "it needs 4000 MiB of memory, which cannot be had"),
        (&read(40000), 1, "it needs 5000 MiB of memory, and the limit is 4096 MiB"),
        (&(2..4098).map(|id| format!("window {id} 1x1\n")).collect::<String>(), 2, "more than 4096 surfaces"),
        ("window 2 30000x30000", 2, "a surface of 30000x30000 is past the limit"),
    ] {
        let stderr = in_little_memory("replay", calls).expect_status(status).stderr;
        assert!(stderr.contains(mentions), "{mentions}: {stderr}");
    }
}

#[test]
fn scattered_client_arrays_take_little_address_space() {
    let draw = |window: u64| {
        format!("glVertexPointer(2, GL_FLOAT, 0, {})\nglDrawArrays(GL_POINTS, 0, 9)\n", (window << 28) + 4096)
    };
    let calls = format!("glEnableClientState(GL_VERTEX_ARRAY)\n{}", String::from_iter((0..1000).map(draw)));
    in_little_memory("replay", &calls).expect_status(0);
}
