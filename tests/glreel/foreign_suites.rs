//! `glreel test` on the suites of piglit's replayer and gpu-trace-perf, and on traces in a suite of its own.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::retrace::{GREEN, INVERT, RED, SWAP, trace};
use crate::support::command::{Finished, run};
use crate::support::{glreel, new_folder};

// Python's hashlib gave these, for 64x64 pixels.
const GREEN_MD5: &str = "ce1971e1fab0a1dfcb4c98f1618b9423";
const RED_OVER_GREEN_MD5: &str = "4eb9ffc2f23cb9e915817c5b562fc72c";
const GREEN_SHA256: &str = "a082b04bb190f948569cd21e63a52ed85f6188f5544541c89752486c5bf3e56a";

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(new_folder());
        fs::create_dir(project.0.path().join("db")).unwrap();
        let top_half = "glEnable(GL_SCISSOR_TEST)\nglScissor(0, 32, 64, 32)\n";
        project.write("db/green.trace", trace(&[RED, SWAP, GREEN, SWAP]));
        project.write("db/halves.trace", trace(&[GREEN, top_half, RED, SWAP, "glClear(0x4000)"]));
        project
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    #[track_caller]
    fn test(&self, arguments: &str, status: i32) -> Finished {
        run(glreel("test").current_dir(self.0.path()).args(arguments.split_whitespace())).expect_status(status)
    }

    /// Requires these cases, each with its status and a part of its messages.
    #[track_caller]
    fn expect(&self, arguments: &str, status: i32, expected: &[(&str, &str, &str)]) {
        let results: Value = serde_json::from_str(&self.test(&format!("{arguments} --json"), status).stdout).unwrap();
        let cases = results["cases"].as_array().unwrap();
        assert_eq!(cases.len(), expected.len(), "{results:#}");
        for (case, (name, status, message)) in cases.iter().zip(expected) {
            let is_told = case["messages"].to_string().contains(message);
            assert!(case["name"] == *name && case["status"] == *status && is_told, "{case:#}");
        }
    }
}

#[test]
fn piglits_list_layout_runs_for_the_chosen_device() {
    let (project, wrong) = (Project::new(), "1".repeat(32));
    let suite = format!(
        "\u{feff}traces:
  - path: green.trace
    expectations:
      - {{ device: good, checksum: {GREEN_MD5} }}
      - {{ device: bad, checksum: {wrong} }}
  - path: halves.trace
    expectations:
      - {{ device: good, checksum: {RED_OVER_GREEN_MD5} }}\n"
    )
    .replace('\n', "\r\n");
    project.write("traces.yml", &suite);
    let passed = [("green.trace", "passed", ""), ("halves.trace", "passed", "")];
    project.expect("traces.yml --traces db --device-key good", 0, &passed);
    let mismatch = format!("has checksum {GREEN_MD5}, and the suite has {wrong}");
    project.expect("traces.yml --traces db --device-key bad", 1, &[("green.trace", "failed", &mismatch)]);
    for (options, told) in [
        ("", "--device-key, which takes bad, good"),
        ("--device-key other", "no trace lists the device \"other\""),
        ("--device-key bad --bless", "--bless does not write"),
    ] {
        let stderr = project.test(&format!("traces.yml --traces db {options}"), 2).stderr;
        assert!(stderr.contains(told), "{stderr}");
    }
    assert_eq!(project.read("traces.yml"), suite);
}

#[test]
fn piglits_mapping_layout_tells_why_each_trace_did_not_pass() {
    let project = Project::new();
    project.write("db/d3d.trace", trace(&["Direct3DCreate9(32) = *9"]));
    project.write("db/no-swap.trace", trace(&[GREEN]));
    let suite = format!(
        "%YAML 1.2
---
traces:
  a.rdc: {{ gpu: {{ checksum: {GREEN_MD5} }} }}
  absent.trace: {{ gpu: {{ checksum: {GREEN_MD5} }} }}
  d3d.trace: {{ gpu: {{ checksum: {GREEN_MD5} }} }}
  green.trace:
    gpu:
      label: [broken, flakes]
      checksum: {GREEN_MD5}
  halves.trace:
    gpu:
      text: new
  no-swap.trace: {{ gpu: {{ checksum: {GREEN_MD5} }} }}
  slow.trace:
    gpu:
      label: [crash, slow]
      text: takes the machine down\n"
    );
    project.write("db/traces.yml", suite);
    let expected = [
        ("a.rdc", "error", "a RenderDoc capture"),
        ("absent.trace", "error", "db/absent.trace does not exist"),
        ("d3d.trace", "error", "a trace of Direct3D"),
        ("green.trace", "passed", ""),
        ("halves.trace", "no-golden", RED_OVER_GREEN_MD5),
        ("no-swap.trace", "error", "has no swap"),
        ("slow.trace", "skipped", "labelled crash, slow: takes the machine down"),
    ];
    for shard in 1..=2 {
        let arguments = format!("db/traces.yml --device-key gpu --shard {shard}/2 --out part{shard}");
        run(glreel("test").current_dir(project.0.path()).args(arguments.split_whitespace()));
    }
    project.expect("--merge part1 part2 --out report --junit junit.xml", 2, &expected);
    assert!(project.read("junit.xml").contains(r#"<skipped message="it is labelled crash"#));
    let page = project.read("report/index.html");
    assert!(page.contains("1 skipped") && page.contains("halves-trace"));
}

#[test]
fn gpu_trace_perfs_suite_loops_the_last_frame() {
    let project = Project::new();
    let magenta = "glClearColor(1.0, 0.0, 1.0, 1.0)\nglClear(0x4000)\n";
    let blinking = trace(&[magenta, SWAP, INVERT, SWAP]);
    ["db/blinks.trace", "db/once.trace"].iter().for_each(|name| project.write(name, &blinking));
    project.write("db/single.trace", trace(&[GREEN, SWAP]));
    let entry = |path: &str, shared: &str, own: &str| {
        let device = format!("gpu = {{ checksum = '{GREEN_SHA256}', {own} }},");
        format!("[[traces]]\npath = '{path}'\n{shared}\ndevices = {{\n{device}\n}}\n")
    };
    let suite = [
        "[traces_db]\ndownload_url = ''\n[devices.gpu]\nvram = 64\n".to_owned(),
        entry("a.gfxr", "", "skip = true"),
        entry("blinks.trace", "", ""),
        entry("green.trace", "vram = 8\nreplay_args = ['--singlethread']", "singlethread = true"),
        entry("halves.trace", "", "replay_args = ['--samples=4']"),
        entry("once.trace", "nonloopable = true", ""),
        entry("single.trace", "", ""),
    ];
    project.write("traces.toml", suite.concat());
    let expected = [
        ("a.gfxr", "skipped", "skip = true"),
        ("blinks.trace", "flaky", "in loop 1"),
        ("green.trace", "passed", ""),
        ("halves.trace", "error", "--samples=4"),
        ("once.trace", "passed", ""),
        ("single.trace", "passed", ""),
    ];
    project.expect("traces.toml --traces db --device-key gpu", 2, &expected);
}

#[test]
fn a_mistake_in_such_a_suite_is_told() {
    let project = Project::new();
    for (name, text, told) in [
        ("a.yml", "traces:\n  a.trace:\n    gpu:\n      label: skip\n", "line 4"),
        ("a.yml", "base: &all { gpu: {} }\ntraces:\n  a.trace:\n    <<: *all\n", "merge keys"),
        ("a.yml", "traces: []\n", "lists no trace"),
        ("a.toml", "[[traces]]\npath = 'a.trace'\nloopable = true\n", "line 3: unknown field `loopable`"),
        ("a.toml", "captures = ['db/*.trace']\n", "--traces is for the suites of other runners"),
    ] {
        project.write(name, text);
        let stderr = project.test(&format!("{name} --traces db --device-key gpu"), 2).stderr;
        assert!(stderr.contains(told), "{stderr}");
    }
}

#[test]
fn a_suite_of_glreel_takes_whole_traces() {
    let project = Project::new();
    project.write("own.toml", "captures = ['db/green.trace']\n[defaults]\ngolden = 'checksum'\n");
    project.expect("own.toml --bless --device-key gpu", 0, &[("db/green", "blessed", "")]);
    assert_eq!(project.read("own.goldens/gpu/db/green/frame-000001.sha256"), format!("{GREEN_SHA256} 64x64\n"));
    let whole = trace(&[RED, SWAP, GREEN, SWAP]);
    project.write("db/green.trace", [&whole[..], &whole[2..20]].concat());
    project.expect("own.toml --device-key gpu", 2, &[("db/green", "error", "a test needs a whole trace")]);
}
