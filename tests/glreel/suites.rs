//! `glreel test`: goldens, expected failures, cases that crash, hang or vary, shards, and mistakes in a suite.

mod false_passes;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use glreel_stream::script::Script;
use insta::assert_snapshot;
use rustix::fs::{CWD, Mode, mkfifoat};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::command::{Finished, run};
use crate::support::{c_fixture, file_names, glreel, new_folder};

const ALL: &str = "captures = ['*.reel']\n";
const VENDORS: &str = "__EGL_VENDOR_LIBRARY_FILENAMES";

struct Project(TempDir);

/// Calls that show a frame of one colour.
fn frame([red, green, blue]: [u8; 3]) -> String {
    let [red, green, blue] = [red, green, blue].map(|value| f32::from(value) / 255.0);
    format!("glClearColor({red}, {green}, {blue}, 1)\nglClear(GL_COLOR_BUFFER_BIT)\nswap 1\n")
}

impl Project {
    /// Each capture has one black frame.
    fn new(suite: &str, captures: &[&str]) -> Self {
        let project = Self(new_folder());
        project.write("suite.toml", suite);
        captures.iter().for_each(|name| project.capture(name, &frame([0; 3])));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        // A process that has the old file open goes on reading that.
        fs::write(self.path("new"), bytes).unwrap();
        fs::rename(self.path("new"), self.path(name)).unwrap();
    }

    fn capture(&self, name: &str, calls: &str) {
        let calls = format!("context 1\nwindow 1 2x1\ncurrent 1 on 1\n{calls}");
        self.write(&format!("{name}.reel"), Script::default().lines(&calls).write(Vec::new()));
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = glreel("test");
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    #[track_caller]
    fn test(&self, options: &str, status: i32) -> Finished {
        run(&mut self.command(&format!("suite.toml {options}"))).expect_status(status)
    }

    fn fifo(&self, name: &str) -> PathBuf {
        mkfifoat(CWD, self.path(name), Mode::RWXU).unwrap();
        self.path(name)
    }
}

#[test]
fn the_sample_suite_passes() {
    let suite = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/suites/sample.toml");
    let finished = run(glreel("test").arg(suite).args(["--device-key", "llvmpipe"])).expect_status(0);
    assert_eq!(finished.stdout.lines().last(), Some("4 cases on llvmpipe: 3 passed, 1 failed as expected"));
}

#[test]
fn goldens_belong_to_a_device_and_catch_a_change() {
    let project = Project::new(ALL, &["a", "b"]);
    assert_snapshot!(project.test("--filter a", 1).stdout, @r"
    a: without a golden
      suite.goldens/llvmpipe/a/frame-000000.png does not exist; run with --bless, or use another device's with --device-key
    1 case on llvmpipe: 1 without a golden
    ");
    project.test("--bless", 0);
    project.test("--repeat 2 --filter a", 0);
    project.test("--device-key other --filter a", 1);
    project.capture("b", &frame([0, 0, 2]));
    assert_snapshot!(project.test("--out report", 1).stdout, @r"
    b: failed
      frame 0: 2 of 2 pixels (100%) in B, largest error 2, within 2x1+0+0, SSIM 0.6191
    2 cases on llvmpipe: 1 passed, 1 failed
    ");
    assert!(fs::read_to_string(project.path("report/index.html")).unwrap().contains("<img"));
    assert_eq!(file_names(&project.path("report/images"), "b-").len(), 3);
    project.write("suite.toml", format!("{ALL}[[case]]\ncapture = 'b.reel'\ntolerance = {{ channel = 2 }}"));
    assert_snapshot!(project.test("", 0).stdout, @"2 cases on llvmpipe: 2 passed");
}

#[test]
fn blessing_replaces_stale_goldens_and_nothing_else() {
    let project = Project::new(ALL, &[]);
    project.capture("a", &(frame([97, 98, 99]) + &frame([0; 3])));
    project.test("--bless", 0);
    project.write("suite.goldens/llvmpipe/a/notes.txt", "mine");
    project.write("suite.toml", format!("{ALL}[defaults]\nframes = 0"));
    assert_snapshot!(project.test("", 1).stdout, @r"
    a: failed
      frame 1 has a golden and was not drawn; if that is right, run with --bless
    1 case on llvmpipe: 1 failed
    ");
    project.write("suite.toml", format!("{ALL}[defaults]\nframes = 0\ngolden = 'checksum'"));
    project.test("--bless", 0);
    let folder = project.path("suite.goldens/llvmpipe/a");
    assert_eq!(file_names(&folder, ""), ["frame-000000.sha256", "notes.txt"]);
    // From `printf abcabc | sha256sum`.
    let line = "bbb59da3af939f7af5f360f2ceb80a496e3bae1cd87dde426db0ae40677e1c2c 2x1\n";
    assert_eq!(fs::read_to_string(folder.join("frame-000000.sha256")).unwrap(), line);
    project.capture("a", &frame([97, 98, 100]));
    assert!(project.test("", 1).stdout.contains("frame 0 has checksum"));
}

#[test]
fn expected_failures_hold_on_their_devices() {
    let project = Project::new(ALL, &["<a>", "b", "c"]);
    project.test("--bless", 0);
    ["<a>", "c"].iter().for_each(|name| project.capture(name, &frame([9; 3])));
    project.capture("d", &frame([0; 3]));
    project.write(
        "suite.toml",
        "captures = ['*.reel']
        defaults.expect-failure = 'x & y'
        case = [{ capture = 'c.reel', expect-failure = { 'radeon*' = 'hangs' } }]",
    );
    project.test("--bless --filter <a>", 0);
    project.test("--junit junit.xml", 1);
    let xml = fs::read_to_string(project.path("junit.xml")).unwrap();
    let timeless: String =
        xml.split(" time=\"").map(|part| part.trim_start_matches(|next| "0123456789.\"".contains(next))).collect();
    assert_snapshot!(timeless, @r#"
    <?xml version="1.0" encoding="UTF-8"?>
    <testsuites name="suite" tests="4" failures="3" errors="0">
      <testsuite name="suite" tests="4" failures="3" errors="0" skipped="1">
        <testcase classname="suite" name="&#60;a&#62;"><skipped message="expected: x &#38; y">expected: x &#38; y
    frame 0: 2 of 2 pixels (100%) in RGB, largest error 9, within 2x1+0+0, SSIM 0.0743</skipped></testcase>
        <testcase classname="suite" name="b"><failure type="passed unexpectedly" message="it was expected to fail (x &#38; y); remove its `expect-failure`">it was expected to fail (x &#38; y); remove its `expect-failure`</failure></testcase>
        <testcase classname="suite" name="c"><failure type="failed" message="frame 0: 2 of 2 pixels (100%) in RGB, largest error 9, within 2x1+0+0, SSIM 0.0743">frame 0: 2 of 2 pixels (100%) in RGB, largest error 9, within 2x1+0+0, SSIM 0.0743</failure></testcase>
        <testcase classname="suite" name="d"><failure type="without a golden" message="suite.goldens/llvmpipe/d/frame-000000.png does not exist; copy in a right one, or remove `expect-failure` and run with --bless">suite.goldens/llvmpipe/d/frame-000000.png does not exist; copy in a right one, or remove `expect-failure` and run with --bless</failure></testcase>
      </testsuite>
    </testsuites>
    "#);
}

#[test]
fn a_diagnostic_fails_a_case_unless_it_is_allowed() {
    let project = Project::new(ALL, &[]);
    project.capture("a", &format!("glEnable(0x1234)\n{}", frame([0; 3])));
    assert_snapshot!(project.test("--bless", 1).stdout, @r#"
    a: failed
      glEnable (at call 3, frame 0): it raised GL_INVALID_ENUM, which it did not in the capture (the driver says: GL_INVALID_ENUM in glEnable(0x1234)); replay on the driver that made the capture, which `glreel info` names; or set `allow = ["gl-error"]`
    1 case on llvmpipe: 1 failed
    "#);
    assert!(!project.path("suite.goldens").exists());
    project.write("suite.toml", format!("{ALL}[defaults]\nallow = ['gl-error']"));
    project.test("--bless", 0);
    assert!(project.test("--json", 0).stdout.contains("glEnable"));
}

#[test]
fn a_crash_or_an_unreadable_capture_ends_one_case() {
    let project = Project::new(ALL, &["fine", "large"]);
    project.write("empty.reel", "");
    let mut command = project.command("suite.toml --bless");
    let finished = run(command.env("LD_PRELOAD", c_fixture("faults.so")).env("FIXTURE_KILL_FOR", "large.reel"));
    assert_snapshot!(finished.expect_status(2).stdout, @r"
    empty: in error
      empty.reel: not a glreel capture or an apitrace trace
    fine: blessed
      warning: frame 0 is one flat colour, #000000; if it should show more, set other `frames`, `process` or `frame-end`
    large: crashed
      the replay was killed by signal: 9 (SIGKILL); run `glreel replay` on it in a debugger
    3 cases on llvmpipe: 1 blessed, 1 crashed, 1 in error
    ");
    assert_eq!(file_names(&project.path("suite.goldens/llvmpipe"), ""), ["fine"]);
}

#[test]
fn a_hang_is_killed() {
    let project = Project::new(&format!("{ALL}[defaults]\ntimeout = 0.1"), &["a"]);
    // EGL waits for ever to open a pipe that has no writer.
    let finished = run(project.command("suite.toml").env(VENDORS, project.fifo("never")));
    assert_snapshot!(finished.expect_status(1).stdout, @r"
    a: timed out
      the replay was killed after 0.1 s; if it is only slow, raise `timeout`
    1 case: 1 timed out
    ");
}

#[test]
fn a_flaky_case_is_not_blessed() {
    let project = Project::new(ALL, &["a"]);
    project.write("mesa.json", r#"{"file_format_version": "1.0.0", "ICD": {"library_path": "libEGL_mesa.so.0"}}"#);
    // The first run has opened the capture when EGL opens these pipes, and it waits at each for a writer.
    let (first, second) = (project.fifo("first"), project.fifo("second"));
    let mut command = project.command("suite.toml --bless --repeat 2");
    command.env(VENDORS, "first:second:mesa.json");
    let runner = std::thread::spawn(move || run(&mut command));
    let _first = File::create(first).unwrap();
    project.capture("a", &frame([1; 3]));
    let _second = File::create(second).unwrap();
    assert_snapshot!(runner.join().unwrap().expect_status(1).stdout, @r"
    a: flaky
      run 2 differs from run 1: frame 0 has other pixels; look for undefined behaviour, or a race in the driver
    1 case on llvmpipe: 1 flaky
    ");
    assert!(!project.path("suite.goldens").exists());
}

#[test]
fn merged_shards_equal_a_whole_run() {
    let project = Project::new(ALL, &["a", "b", "c", "g"]);
    project.test("--bless --filter a --filter b --filter c", 0);
    project.capture("b", &frame([50; 3]));
    let whole = project.test("--out whole", 1);
    for index in 1..=3 {
        run(&mut project.command(&format!("suite.toml --shard {index}/3 --out {index}")));
    }
    let merge = |folders: &str, status| run(&mut project.command(&format!("--merge {folders}"))).expect_status(status);
    assert_eq!(merge("3 1 2 --out merged", 1).stdout, whole.stdout);
    let timeless = |folder: &str| {
        let bytes = fs::read(project.path(folder).join("results.json")).unwrap();
        let mut results: Value = serde_json::from_slice(&bytes).unwrap();
        results["cases"].as_array_mut().unwrap().iter_mut().for_each(|case| case["seconds"] = Value::Null);
        results
    };
    assert_eq!(timeless("merged"), timeless("whole"));
    run(Command::new("diff")
        .args(["-r", "-x", "results.json"])
        .args(["merged", "whole"].map(|name| project.path(name))))
    .expect_status(0);

    run(&mut project.command("suite.toml --filter a --shard 3/3 --out other"));
    let errors = ["1 3", "1 2 3 2", "1 2 whole", "1 2 other", "absent", "1 2 3 --out 1"];
    assert_snapshot!(errors.map(|folders| merge(folders, 2).stderr).concat(), @r"
    glreel: shard 2/3 is missing; run it, and add its --out folder
    glreel: shard 2/3 is in both 2 and 2; give each once
    glreel: whole is shard 1/1 and 1 is shard 1/3; merge the shards of one run
    glreel: other and 1 are shards of different cases; run all with one suite and --filter
    glreel: cannot read absent/results.json, which a shard writes with --out: No such file or directory (os error 2)
    glreel: cannot write 1/results.json: it is an input
    ");
}

#[test]
fn mistakes_are_told_with_their_line() {
    let project = Project::new("", &["a"]);
    let mistakes = [
        "",
        "\ncaptures = ['*.real']",
        "captures = ['a.reel',\n'*.reel']",
        "\u{feff}# Saved on Windows\r\n[[case]]\r\ncapture = 'a.reel'\r\ntimout = 3\r\n",
        "[[case]]\ncapture = 'a.reel'\ntolerance.chanel = 3",
        "[[case]]\ncapture = 'a.reel'\nframes = '3-1'",
        "[[case]]\ncapture = 'a.reel'\ntimeout = 0",
        "\n[[case]]\ncapture = 'a.reel'\ngolden = 'checksum'\ntolerance.channel = 1",
        "\n[[case]]\nname = 'a'",
    ];
    let told = mistakes.map(|suite| {
        project.write("suite.toml", suite);
        project.test("", 2).stderr
    });
    assert_snapshot!(told.concat(), @r#"
    glreel: suite.toml: the suite has no case; add `captures = ["*.reel"]` or a [[case]]
    glreel: suite.toml: line 2: no file matches "*.real"; paths start at the suite's folder, and use /
    glreel: suite.toml: line 2: two cases are named "a"; list it once, or give each [[case]] a `name`
    glreel: suite.toml: line 4: unknown field `timout`, expected one of `capture`, `name`, `frames`, `golden`, `tolerance`, `timeout`, `allow`, `expect-failure`, `process`, `frame-end`, `like-apitrace`
    glreel: suite.toml: line 3: unknown field `chanel`, expected one of `channel`, `pixels`, `percent`, `ssim`, `ignore`, `mask`
    glreel: suite.toml: line 3: the range "3-1" runs backwards
    glreel: suite.toml: line 3: `timeout` is a number of seconds above 0
    glreel: suite.toml: line 2: a checksum is exact; remove `tolerance`, or set `golden = "image"`
    glreel: suite.toml: line 2: this [[case]] has no `capture`
    "#);
    project.write("suite.toml", "\u{feff}captures = [\r\n'a.reel',\r\n]\r\n");
    project.test("--bless", 0);
    assert_snapshot!(["--filter b", "--junit a.reel"].map(|options| project.test(options, 2).stderr).concat(), @r#"
    glreel: no case matches --filter "b"; it is a glob of whole names, such as "a"
    glreel: cannot write a.reel: it is an input
    "#);
}
