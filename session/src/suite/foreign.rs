//! What is particular to a case from the suite of another runner.

use anyhow::{Result, bail, ensure};
use glreel_compare::suite::Case;
use glreel_compare::suite::foreign::{Expectation, Hash};

use super::case::Frame;

pub const FORCE_BACK_BUFFER: &str = "--snapshot-force-backbuffer";
/// The other options of apitrace's replayer that a suite may pass. None changes anything here.
const IDLE_ARGUMENTS: [&str; 4] = ["--headless", "--benchmark", "-b", "--singlethread"];
/// These go by the extensions that those runners choose a tool by.
const OTHER_TOOLS: [(&str, &str); 3] =
    [("rdc", "a RenderDoc capture"), ("gfxr", "a GFXReconstruct capture"), ("trace-dxgi", "a Direct3D trace")];
const LEAVE_OUT: &str = "which glreel cannot replay; leave such cases out with --filter '*.trace'";

pub fn check_runnable(case: &Case, expectation: &Expectation) -> Result<()> {
    let extension = case.capture.extension().unwrap_or_default();
    if let Some((_, what)) = OTHER_TOOLS.iter().find(|(known, _)| extension == *known) {
        bail!("it is {what}, {LEAVE_OUT}");
    }
    ensure!(!case.name.contains("angle_trace_tests"), "it is one of ANGLE's trace tests, {LEAVE_OUT}");
    ensure!(
        case.capture.try_exists().unwrap_or(true),
        "{} does not exist, and glreel downloads nothing; name the folder of traces with --traces",
        case.capture.display()
    );
    for argument in &expectation.arguments {
        let is_supported = argument == FORCE_BACK_BUFFER || IDLE_ARGUMENTS.contains(&argument.as_str());
        ensure!(is_supported, "{argument:?} in its `replay_args` is not supported; remove it, or skip the trace");
    }
    Ok(())
}

pub fn checksum<'a>(frame: &'a Frame, expectation: &Expectation) -> &'a str {
    match expectation.hash {
        Hash::Md5 => frame.md5.as_deref().unwrap_or_default(),
        Hash::Sha256 => &frame.sha256,
    }
}
