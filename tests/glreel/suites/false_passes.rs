//! What must never pass: a case that is gone, half a run, a missing golden, or the report of an earlier run.

use std::fs;

use insta::assert_snapshot;

use super::{ALL, Project, VENDORS, frame};
use crate::support::command::run;
use crate::support::{file_names, glreel};

#[test]
fn goldens_with_no_case_fail_until_they_are_blessed_away() {
    let project = Project::new(ALL, &["a", "b", "gone 1"]);
    project.test("--bless", 0);
    project.test("--bless --device-key other", 0);
    fs::remove_file(project.path("gone 1.reel")).unwrap();
    let whole = project.test("--junit junit.xml", 1).stdout;
    assert_snapshot!(whole, @r"
    gone 1: orphaned
      suite.goldens/llvmpipe/gone%201 has goldens, and the suite has no such case; restore its capture, or run with --bless to remove them
    3 cases on llvmpipe: 2 passed, 1 orphaned
    ");
    assert!(fs::read_to_string(project.path("junit.xml")).unwrap().contains(r#"<failure type="orphaned""#));
    for index in 1..=4 {
        run(&mut project.command(&format!("suite.toml --shard {index}/4 --out {index}")));
    }
    assert_eq!(run(&mut project.command("--merge 1 2 3 4")).expect_status(1).stdout, whole);

    project.test("--filter a --bless", 0);
    project.test("--filter *", 1);
    project.write("suite.goldens/llvmpipe/gone%201/notes.txt", "mine");
    assert!(project.test("--bless", 0).stdout.ends_with("2 blessed, 1 removed\n"));
    assert_eq!(file_names(&project.path("suite.goldens/llvmpipe/gone%201"), ""), ["notes.txt"]);
    assert_eq!(file_names(&project.path("suite.goldens/other/gone%201"), ""), ["frame-000000.png"]);
    project.test("", 0);
}

#[test]
fn suites_may_share_goldens_and_never_remove_each_others() {
    let project = Project::new("captures = ['a.reel']\ngoldens = 'shared'", &["a", "b"]);
    project.write("other.toml", "captures = ['b.reel']\ngoldens = './shared'");
    run(&mut project.command("other.toml --bless")).expect_status(0);
    project.test("--bless", 0);
    fs::remove_file(project.path("other.toml")).unwrap();
    assert!(project.test("--bless", 1).stdout.contains("b: orphaned"));
    assert_eq!(file_names(&project.path("shared/llvmpipe/b"), ""), ["frame-000000.png"]);
}

#[test]
fn shards_of_two_drivers_are_not_merged() {
    // These two names fall in different shards.
    let project = Project::new(ALL, &["a", "d"]);
    project.test("--bless", 0);
    project.test("--shard 1/2 --out 1", 0);
    let mut other = project.command("suite.toml --shard 2/2 --out 2 --device-key llvmpipe");
    let ran = run(other.env("GALLIUM_DRIVER", "softpipe")).expect_status(0).stdout;
    assert!(ran.starts_with("1 case"), "{ran}");
    let told = run(&mut project.command("--merge 1 2")).expect_status(2).stderr;
    assert!(told.starts_with("glreel: 1 ran on llvmpipe") && told.contains(", and 2 on softpipe"), "{told}");
}

#[test]
fn an_expected_failure_needs_its_golden_whatever_else_is_wrong() {
    let project = Project::new(&format!("{ALL}[defaults]\nexpect-failure = 'known'\ngolden = 'checksum'"), &[]);
    project.capture("a", &format!("glEnable(0x1234)\n{}", frame([0; 3])));
    assert!(project.test("", 1).stdout.starts_with("a: without a golden"));
    fs::create_dir_all(project.path("suite.goldens/llvmpipe/a")).unwrap();
    let golden = "suite.goldens/llvmpipe/a/frame-000000.sha256";
    project.write(golden, "");
    assert!(project.test("", 2).stderr.contains("it is not one line of a SHA-256 and a size"));
    project.write(golden, format!("{} 2x1\n", "0".repeat(64)));
    project.test("", 0);
}

#[test]
fn blessing_points_out_only_a_flat_golden() {
    let project = Project::new(ALL, &[]);
    let half = "glRectf(0, -1, 1, 1)\nswap 1\n";
    project.capture("drawn", half);
    project.capture("flat", &[half, &frame([255, 0, 16]), &frame([0; 3])].concat());
    assert_snapshot!(project.test("--bless", 0).stdout, @r"
    flat: blessed
      warning: frame 1 (and 1 more) is one flat colour, #ff0010; if it should show more, set other `frames`, `process` or `frame-end`
    2 cases on llvmpipe: 2 blessed
    ");
}

#[test]
fn no_part_of_an_earlier_report_is_left() {
    let (project, options) = (Project::new(ALL, &["a"]), "--out report --junit junit");
    let left = || (file_names(&project.path("report"), ""), project.path("junit").exists());
    project.test(options, 1);
    project.write("report/images/mine-a.png", "mine");
    assert_eq!(file_names(&project.path("report/images"), "").len(), 2);
    project.test(&format!("--bless {options}"), 0);
    assert_eq!(file_names(&project.path("report/images"), ""), ["mine-a.png"]);

    project.write("broken.toml", "captures = [");
    for failing in ["broken.toml", "absent.toml", "suite.toml --filter b", "--merge absent"] {
        project.test(options, 0);
        run(&mut project.command(&format!("{failing} {options}"))).expect_status(2);
        assert_eq!(left(), (vec!["images".to_owned()], false), "{failing}");
    }
    project.test(options, 0);
    run(project.command(&format!("suite.toml {options}")).env(VENDORS, "/dev/null")).expect_status(2);
    assert!(fs::read_to_string(project.path("junit")).unwrap().contains(r#"errors="1""#));

    // The file is not known to be a capture while the suite cannot be read.
    run(&mut project.command("broken.toml --junit a.reel")).expect_status(2);
    assert!(project.path("a.reel").exists());
}

#[test]
fn a_cut_keeps_the_kinds_that_a_suite_allows() {
    let project = Project::new("captures = ['cut*.reel']\n[defaults]\nallow = ['gl-error', 'link-failed']", &[]);
    let link = r#"glCreateProgram() = 1
        glCreateShader(GL_VERTEX_SHADER) = 2
        glAttachShader(1, 2)
        {"event": "linked", "program": 1, "linked": true, "resources": []}
        glLinkProgram(1)"#;
    project.capture("full", &format!("{link}\nglEnable(0x1234)\n{}", frame([0; 3]).repeat(3)));
    for (from, frames, to) in [("full.reel", "1-2", "cut.reel"), ("cut.reel", "2", "cut-again.reel")] {
        run(glreel("cut").arg(project.path(from)).args(["--frames", frames, "-o"]).arg(project.path(to)))
            .expect_status(0);
    }
    let results: serde_json::Value = serde_json::from_str(&project.test("--bless --json", 0).stdout).unwrap();
    for case in results["cases"].as_array().unwrap() {
        let diagnostics = case["diagnostics"].as_array().unwrap();
        assert_eq!(Vec::from_iter(diagnostics.iter().map(|found| &found["kind"])), ["link-failed", "gl-error"]);
        assert_eq!(diagnostics[1]["message"].as_str().unwrap().matches("before the cut").count(), 1);
    }
}
