//! Runs a case once, in a worker of its own, so that a driver's crash or hang ends nothing else.

use std::{path::Path, time::Instant};

use anyhow::{Context, Result, bail, ensure};
use glreel_compare::suite::{Case, GoldenKind, foreign::Expectation};
use glreel_stream::FrameEnd;
use tempfile::TempDir;

use super::{case::Findings, case::ReplayCase, results::Status, settings::Settings};
use crate::worker::{Crash, Setup, Timeout};

pub struct Attempt {
    /// This folder holds the frames as PNGs.
    pub scratch: TempDir,
    /// The driver is unknown if the worker ended before it had opened a device.
    pub driver: Option<String>,
    pub ending: Result<Findings, (Status, Vec<String>)>,
}

fn explain(settings: &Settings, case: &Case, crash: &Crash) -> (Status, String) {
    let Some(status) = crash.status else {
        let seconds = case.timeout.as_secs_f64();
        let setting = if case.foreign.is_some() || settings.timeout.is_some() { "--timeout" } else { "`timeout`" };
        let cause = format!("the replay was killed after {seconds} s; if it is only slow, raise {setting}");
        return (Status::TimedOut, cause);
    };
    let verb = if status.code().is_none() { "was killed by" } else { "ended early with" };
    (Status::Crashed, format!("the replay {verb} {status}; run `glreel replay` on it in a debugger"))
}

/// The attempt's scratch folder is made within `folder`.
pub fn run(settings: &Settings, case: &Case, folder: &Path) -> Result<Attempt> {
    let (scratch, foreign) =
        (tempfile::tempdir_in(folder).context("cannot make a scratch folder")?, case.foreign.as_ref());
    let request = ReplayCase {
        capture: (&case.capture).into(),
        process: case.process,
        frame_end: foreign.map(|_| FrameEnd::SWAP).or(case.frame_end),
        like_apitrace: case.like_apitrace || settings.like_apitrace,
        options: settings.options.clone(),
        frames: case.frames.as_deref().map(str::parse).transpose()?,
        images: (case.golden == GoldenKind::Image || settings.out.is_some()).then(|| scratch.path().into()),
        last_frame_loops: foreign.map(|expectation| expectation.loops),
        force_back_buffer: foreign.is_some_and(|it| it.arguments.iter().any(|argument| argument == FORCE_BACK_BUFFER)),
    };
    let mut setup = Setup::quiet("test-case");
    setup.launch.arguments.push(case.capture.clone().into());
    setup.timeout = Instant::now().checked_add(case.timeout).map_or(Timeout::Never, Timeout::At);
    let (mut worker, mut driver) = (setup.start(None)?, None);
    worker.send(&request, None);
    let findings = worker.answer::<ReplayCase>(&mut |name| {
        driver = Some(name);
        Ok(())
    });
    let ending = findings.map_err(|error| {
        let ((status, cause), log) = match error.downcast::<Crash>() {
            Ok(crash) => (explain(settings, case, &crash), crash.log),
            Err(error) => ((Status::Error, error.to_string()), worker.log()),
        };
        (status, [vec![cause], log].concat())
    });
    Ok(Attempt { driver, scratch, ending })
}

const FORCE_BACK_BUFFER: &str = "--snapshot-force-backbuffer";
/// The other options of apitrace's replayer that a suite may pass. None changes anything here.
const IDLE_ARGUMENTS: [&str; 4] = ["--headless", "--benchmark", "-b", "--singlethread"];
/// These go by the extensions that those runners choose a tool by.
const OTHER_TOOLS: [(&str, &str); 3] =
    [("rdc", "a RenderDoc capture"), ("gfxr", "a GFXReconstruct capture"), ("trace-dxgi", "a Direct3D trace")];
const LEAVE_OUT: &str = "which glreel cannot replay; leave such cases out with --filter '*.trace'";

/// Refuses a case of another runner that glreel cannot replay as that runner would.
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
