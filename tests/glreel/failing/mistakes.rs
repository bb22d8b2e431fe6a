//! Inputs that are not what they seem, and outputs that would not be.

use std::fs;

use insta::assert_snapshot;

use super::{Machine, PRINTERS, name_of};
use crate::retrace::{RED, SWAP, trace};
use crate::support::command::run;

const POINTER: &str = "version https://git-lfs.github.com/spec/v1
oid sha256:bbb59da3af939f7af5f360f2ceb80a496e3bae1cd87dde426db0ae40677e1c2c
size 1234
";

#[test]
fn a_git_lfs_pointer_is_named() {
    let machine = Machine::with_inputs();
    let is_named = |words: &str| {
        let finished = run(&mut machine.glreel(words));
        let told = finished.stdout + &finished.stderr;
        assert!(!finished.status.success() && told.contains("it is a Git LFS pointer"), "{words}: {told}");
    };
    for (kind, extension) in [("image", "png"), ("checksum", "sha256")] {
        fs::write(machine.path("suite.toml"), format!("[[case]]\ncapture = 'in.reel'\ngolden = '{kind}'")).unwrap();
        run(&mut machine.glreel("test suite.toml --bless")).expect_status(0);
        fs::write(machine.path(&format!("suite.goldens/llvmpipe/in/frame-000001.{extension}")), POINTER).unwrap();
        is_named("test suite.toml");
    }
    ["in.reel", "in.trace", "in.png"].iter().for_each(|name| fs::write(machine.path(name), POINTER).unwrap());
    PRINTERS.into_iter().filter(|words| words.contains(" in.") || name_of(words) == "test").for_each(is_named);
    is_named("diff in.png in.png");
}

#[test]
fn a_trace_that_is_cut_off_is_a_finding() {
    let machine = Machine::with_inputs();
    let mut trace = trace(&[RED, SWAP, "glClearColor(0.1, 0.2, 0.3, 0.4)"]);
    let commands = ["replay", "dump --out out", "calls", "state", "profile --passes 1", "bisect --env-b SIDE=B"];
    for status in [0, 1] {
        fs::write(machine.path("in.trace"), &trace).unwrap();
        commands
            .iter()
            .for_each(|words| _ = run(&mut machine.glreel(&format!("{words} in.trace"))).expect_status(status));
        trace.truncate(trace.len() - 8);
    }
    run(&mut machine.glreel("import in.trace -o in.reel")).expect_status(1);
    run(&mut machine.glreel("replay in.reel")).expect_status(1);
}

#[test]
fn no_capture_is_named_as_a_trace() {
    let machine = Machine::with_inputs();
    let commands =
        ["cut in.reel --frames 1 -o out/x.trace", "import in.trace -o out/x.TRACE", "capture -o out/x.trace true"];
    assert_snapshot!(commands.map(|words| run(&mut machine.glreel(words)).expect_status(2).stderr).concat(), @r"
    glreel: cannot write out/x.trace: .trace is apitrace's format, which glreel only reads; name it out/x.reel
    glreel: cannot write out/x.TRACE: .trace is apitrace's format, which glreel only reads; name it out/x.reel
    glreel: cannot write out/x.trace: .trace is apitrace's format, which glreel only reads; name it out/x.reel
    ");
    assert!(machine.left("").is_empty());
}

#[test]
fn a_folder_holds_the_files_of_one_run() {
    let machine = Machine::with_inputs();
    let names_after = |words: &str| {
        run(&mut machine.glreel(words)).expect_status(0);
        Vec::from_iter(machine.left(words).into_keys())
    };
    fs::write(machine.path("out/frame-notes.png"), "mine").unwrap();
    for shorter in ["--frames 1", "--frames 1 --loop 1"] {
        assert_eq!(names_after("replay in.reel --out out").len(), 4);
        let left = names_after(&format!("replay in.reel {shorter} --out out"));
        assert_eq!(left, ["out/frame-000001.png", "out/frame-notes.png"]);
    }
    image::RgbImage::new(1, 1).save(machine.path("out/frame-000007.png")).unwrap();
    let before = machine.left("");
    assert_snapshot!(run(&mut machine.glreel("replay in.reel --out out")).expect_status(2).stderr, @"glreel: in.reel: out/frame-000007.png would pass for a frame of this replay, and is not known to be an earlier one's; remove it, or choose another --out");
    assert_eq!(machine.left(""), before);

    let alone = names_after("dump in.reel --out out");
    assert_ne!(names_after("dump in.trace --buffers --shaders --normalize --each-draw --out out"), alone);
    assert_eq!(names_after("dump in.reel --out out"), alone);

    for failing in ["diff in.reel absent.reel", "bisect in.reel absent.reel"] {
        assert!(names_after("diff in.reel in.reel --out out").contains(&"out/index.html".to_owned()));
        run(&mut machine.glreel(&format!("{failing} --out out"))).expect_status(2);
        assert!(!machine.path("out/index.html").exists(), "{failing}");
    }
}
