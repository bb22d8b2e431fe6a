//! What is particular to a case from the suite of another runner.

use anyhow::{Result, bail, ensure};
use clap::{Args, Command};
use glreel_compare::suite::Case;
use glreel_compare::suite::foreign::{Expectation, Hash};

use super::child::Frame;
use crate::player::Manner;

/// By the extensions that those runners choose a tool by.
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
    let options = Manner::augment_args(Command::new("").no_binary_name(true));
    for argument in &expectation.arguments {
        let is_supported = argument != "--" && options.clone().try_get_matches_from([argument]).is_ok();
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
