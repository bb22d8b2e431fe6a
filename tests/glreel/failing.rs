//! Every command on a machine that fails it: a full disk, an unwritable output, a closed pipe, or a signal.

mod capture;
mod mistakes;
mod stress;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};
use std::{sync::mpsc, time::Duration};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::TempDir;

use crate::support::command::{GLREEL, isolate, run};
use crate::support::{Capture, Program, c_fixture, new_folder};

/// Each of these writes the file that stands beside it.
const WRITERS: [(&str, &str); 12] = [
    ("replay in.reel --out out", "out/frame-000000.png"),
    ("replay in.reel --loop 1 --out out", "out/frame-000000.png"),
    ("dump in.reel --out out", "out/index.html"),
    ("cut in.reel --frames 1 -o out/cut.reel", "out/cut.reel"),
    ("diff in.reel in.reel --out out", "out/index.html"),
    ("test suite.toml --bless --out out", "out/index.html"),
    ("bisect in.reel --env-b SIDE=B --out out", "out/index.html"),
    ("profile in.reel --passes 1 --trace out/trace.json", "out/trace.json"),
    ("import in.trace -o out/in.reel", "out/in.reel"),
    ("retrace in.reel -s out/ --call-nos=false", "out/0000000000.png"),
    ("manual --out out", "out/glreel-capture.1"),
    ("capture -o out/new.reel ./scenes plain", "out/new.reel"),
];

const PRINTERS: [&str; 18] = [
    "info in.reel",
    "calls in.reel",
    "calls in.reel --json",
    "state in.reel",
    "check in.reel",
    "replay in.reel",
    "dump in.reel --out out",
    "cut in.reel --frames 1 -o out/cut.reel",
    "diff in.reel in.reel",
    "test suite.toml --bless",
    "bisect in.reel --env-b SIDE=B",
    "profile in.reel --passes 1",
    "import in.trace -o out/in.reel",
    "retrace in.reel",
    "doctor",
    "manual --markdown",
    "completions bash",
    "--help",
];

const EARLIER: &[u8] = b"earlier";

/// A working folder with the inputs, and with `out` and `tmp` for all that glreel writes.
struct Machine(TempDir);

impl Machine {
    fn bare() -> Self {
        let machine = Self(new_folder());
        ["out", "tmp"].iter().for_each(|name| fs::create_dir(machine.path(name)).unwrap());
        std::os::unix::fs::symlink(c_fixture("scenes"), machine.path("scenes")).unwrap();
        machine
    }

    fn with_inputs() -> Self {
        let machine = Self::bare();
        // The noise and the clears make every output larger than the full disk has room for.
        let noise = Vec::from_iter((0..4096u32).map(|at| at.pow(2).wrapping_mul(0x9E37_79B9) >> 24));
        let clears = "glClear(GL_COLOR_BUFFER_BIT)\n".repeat(10);
        let frame = format!("{clears}glBlitFramebuffer(0, 0, 32, 32, 0, 0, 32, 32, 0x4000, GL_NEAREST)\nswap 1\n");
        let capture = Capture::scripted(&format!(
            "context 1
            window 1 256x256
            current 1 on 1
            glGenTextures(1, [1])
            glBindTexture(GL_TEXTURE_2D, 1)
            glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 32, 32, 0, GL_RGBA, GL_UNSIGNED_BYTE, {noise:?})
            glGenFramebuffers(1, [1])
            glBindFramebuffer(GL_READ_FRAMEBUFFER, 1)
            glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 1, 0)
            {}",
            frame.repeat(3)
        ));
        fs::copy(capture.path(), machine.path("in.reel")).unwrap();
        fs::copy(Program::scene("plain").trace().path(), machine.path("in.trace")).unwrap();
        fs::write(machine.path("suite.toml"), "[[case]]\ncapture = 'in.reel'\n").unwrap();
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Every process that glreel starts inherits its stderr as descriptor 9, so that ends only once they all have.
    fn glreel_under(&self, wrapper: &str, words: &str) -> Command {
        let mut command = Command::new("sh");
        // A shell's background jobs inherit an ignored SIGINT.
        command.args(["-c", &format!("exec env --default-signal {wrapper} \"$0\" {words} 9>&2"), GLREEL]);
        command.current_dir(&self.0).env("TMPDIR", self.path("tmp")).env("MESA_SHADER_CACHE_DISABLE", "true");
        isolate(&mut command).process_group(0).stdin(Stdio::null());
        command
    }

    fn glreel(&self, words: &str) -> Command {
        self.glreel_under("", words)
    }

    /// Leaves just this file in `out`.
    fn put_earlier(&self, name: &str) {
        fs::remove_dir_all(self.path("out")).unwrap();
        fs::create_dir(self.path("out")).unwrap();
        fs::write(self.path(name), EARLIER).unwrap();
    }

    /// The files in `out`, once it is known that `tmp` is empty.
    #[track_caller]
    fn left(&self, words: &str) -> BTreeMap<String, Vec<u8>> {
        assert_eq!(crate::support::file_names(&self.path("tmp"), ""), [""; 0], "{words}");
        let name = |path: &Path| path.strip_prefix(&self.0).unwrap().to_str().unwrap().to_owned();
        files_in(&self.path("out")).iter().map(|path| (name(path), fs::read(path).unwrap())).collect()
    }

    /// Requires that nothing took the place of the earlier file, and that all else is a whole picture or whole JSON.
    #[track_caller]
    fn assert_unharmed(&self, words: &str, earlier: &str) {
        let mut left = self.left(words);
        // A report is retired before the pictures that it describes can change.
        let expected = (!earlier.ends_with("index.html")).then_some(EARLIER);
        assert_eq!(left.remove(earlier).as_deref(), expected, "{words}");
        for (name, bytes) in left {
            let is_json = serde_json::from_slice::<serde_json::Value>(&bytes).is_ok();
            assert!(is_json || image::load_from_memory(&bytes).is_ok(), "{words} left {name}");
        }
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// A command that is under way.
struct Started {
    child: Child,
    stderr: BufReader<ChildStderr>,
    /// Dropping this calls off the kill that ends a command which hangs.
    _deadline: mpsc::Sender<()>,
}

impl Started {
    fn new(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let ((_deadline, ended), group) = (mpsc::channel(), Pid::from_child(&child));
        std::thread::spawn(move || {
            if ended.recv_timeout(Duration::from_secs(120)) == Err(mpsc::RecvTimeoutError::Timeout) {
                let _ = kill_process_group(group, Signal::KILL);
            }
        });
        Self { stderr: BufReader::new(child.stderr.take().unwrap()), child, _deadline }
    }

    /// Runs until the glreel that was given `name` as its command first writes to a file or to stdout.
    fn stalled_in(name: &str, command: &mut Command) -> Self {
        let mut started = Self::new(stalling_in(name, command));
        started.wait_for("stalled ");
        started
    }

    /// Gives the rest of the line.
    fn wait_for(&mut self, words: &str) -> String {
        let mut lines = (&mut self.stderr).lines();
        lines.find_map(|line| Some(line.unwrap().split_once(words)?.1.to_owned())).expect(words)
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// Waits for it and for every process that it started, and gives the rest of stderr.
    fn end(mut self) -> (ExitStatus, String) {
        let (status, mut told) = (self.child.wait().unwrap(), String::new());
        self.stderr.read_to_string(&mut told).unwrap();
        (status, told)
    }

    #[track_caller]
    fn assert_dies_quietly_of(self, signal: Signal, words: &str) {
        let (status, told) = self.end();
        // Several threads or processes may have stalled.
        let told = Vec::from_iter(told.lines().filter(|line| !line.starts_with("stalled ")));
        assert_eq!((status.signal(), told), (Some(signal.as_raw()), Vec::new()), "{words}");
    }
}

fn stalling_in<'a>(name: &str, command: &'a mut Command) -> &'a mut Command {
    command.env("LD_PRELOAD", c_fixture("faults.so")).env("FIXTURE_STALL_IN", name)
}

fn hanging_in<'a>(purpose: &str, command: &'a mut Command) -> &'a mut Command {
    stalling_in("none", command).env("FIXTURE_HANG_IN", purpose)
}

fn name_of(words: &str) -> &str {
    words.split(' ').next().unwrap()
}

#[test]
fn a_full_disk_is_an_error_that_harms_nothing() {
    let machine = Machine::with_inputs();
    for (words, output) in WRITERS {
        machine.put_earlier(output);
        // A worker's status is a nameless file, which needs this much. A man page is smaller.
        let room = if name_of(words) == "manual" { 600 } else { 2400 };
        let told = run(&mut machine.glreel_under(&format!("prlimit --fsize={room}"), words)).expect_status(2).stderr;
        let error = told.lines().last().unwrap();
        let is_named = error.matches("cannot write").count() == 1 && error.matches("File too large").count() == 1;
        let is_temporary = name_of(words) == "test" || words.contains("--loop");
        let is_named = is_named && (is_temporary || error.contains("out/"));
        assert!(is_named || name_of(words) == "capture" && told.contains("ulimit -f"), "{words}: {told}");
        machine.assert_unharmed(words, output);
    }
}

/// A path under a file stands in for a folder without permission, which root could write to.
#[test]
fn an_unwritable_output_is_an_error() {
    let machine = Machine::with_inputs();
    machine.put_earlier("out/file");
    for (words, _) in WRITERS {
        let words = words.replace(" out", " out/file/under");
        let told = run(&mut machine.glreel(&words)).expect_status(2).stderr;
        let error = told.lines().last().unwrap();
        assert!(error.contains("out/file/under") && error.contains("Not a directory"), "{words}: {told}");
        machine.assert_unharmed(&words, "out/file");
    }
}

#[test]
fn a_closed_pipe_is_a_clean_exit() {
    let machine = Machine::with_inputs();
    for words in PRINTERS {
        let (_, closed) = std::io::pipe().unwrap();
        let finished = run(machine.glreel(words).stdout(closed.try_clone().unwrap()).stderr(closed));
        finished.expect_status(0);
        machine.left(words);
    }
}

#[test]
fn a_full_stdout_is_an_error() {
    let machine = Machine::with_inputs();
    for words in PRINTERS {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let told = run(machine.glreel(words).stdout(full)).expect_status(2).stderr;
        assert!(told.contains("cannot write to stdout: No space left"), "{words}: {told}");
        machine.left(words);
    }
}

#[test]
fn ctrl_c_leaves_nothing_half_done() {
    let machine = Machine::with_inputs();
    let only_printing =
        PRINTERS.into_iter().filter(|words| WRITERS.iter().all(|(it, _)| name_of(it) != name_of(words)));
    let others = only_printing.chain(cfg!(feature = "viewer").then_some("view in.trace"));
    for (words, output) in WRITERS.into_iter().chain(others.map(|words| (words, "out/file"))) {
        machine.put_earlier(output);
        let started = Started::stalled_in(name_of(words), &mut machine.glreel(words));
        kill_process_group(started.pid(), Signal::INT).unwrap();
        started.assert_dies_quietly_of(Signal::INT, words);
        machine.assert_unharmed(words, output);
    }
}

/// Each pass of the loop replaces one picture.
#[test]
fn ctrl_c_while_files_are_replaced_leaves_no_second_name() {
    let (machine, words) = (Machine::with_inputs(), "retrace in.reel --loop -s out/");
    for passes in 5..10 {
        machine.put_earlier("out/file");
        let mut started = Started::new(&mut machine.glreel(words));
        assert_eq!(BufReader::new(started.child.stdout.take().unwrap()).lines().take(passes).count(), passes);
        kill_process_group(started.pid(), Signal::INT).unwrap();
        assert_eq!(started.end().0.signal(), Some(Signal::INT.as_raw()));
        assert_eq!(machine.left(words).len(), 1 + 3);
        machine.assert_unharmed(words, "out/file");
    }
}

/// The signal goes to glreel alone, while a child of it hangs.
#[test]
fn no_child_outlives_its_command() {
    let machine = Machine::with_inputs();
    machine.put_earlier("out/cut.reel");
    for signal in [Signal::TERM, Signal::HUP, Signal::KILL] {
        for (words, child) in [
            ("cut in.reel --frames 1 -o out/cut.reel", "cut-evidence"),
            ("replay in.reel", "replay"),
            ("test suite.toml", "test-case"),
            ("bisect in.trace --env-b SIDE=B", "bisect-side"),
        ] {
            let mut started = Started::new(hanging_in(child, &mut machine.glreel(words)));
            started.wait_for("stalled ");
            kill_process(started.pid(), signal).unwrap();
            started.assert_dies_quietly_of(signal, words);
            machine.assert_unharmed(words, "out/cut.reel");
        }
    }
}

#[test]
fn a_file_system_with_no_nameless_files_is_left_as_clean() {
    let (machine, words) = (Machine::with_inputs(), "cut in.reel --frames 1 -o out/cut.reel");
    machine.put_earlier("out/cut.reel");
    let started = Started::stalled_in("cut", machine.glreel(words).env("FIXTURE_NO_TMPFILE", "1"));
    assert!(machine.left(words).keys().any(|name| name.starts_with("out/.glreel-")));
    kill_process_group(started.pid(), Signal::KILL).unwrap();
    started.assert_dies_quietly_of(Signal::KILL, words);
    machine.assert_unharmed(words, "out/cut.reel");

    for words in [words, "capture -o out/cut.reel ./scenes plain"] {
        run(stalling_in("none", &mut machine.glreel(words)).env("FIXTURE_NO_TMPFILE", "1")).expect_status(0);
        assert_eq!(Vec::from_iter(machine.left(words).into_keys()), ["out/cut.reel"]);
        run(&mut machine.glreel("replay out/cut.reel")).expect_status(0);
    }
}
