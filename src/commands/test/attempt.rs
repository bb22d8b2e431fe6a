//! Runs a case once, in a process of its own, so that a driver's crash or hang ends nothing else.

use std::fs;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glreel_compare::suite::{Case, GoldenKind};
use tempfile::TempDir;

use super::Args;
use super::child::{DRIVER_FILE, FINDINGS_FILE, Findings};
use super::results::Status;
use crate::subprocess::{self, Log};

const POLL: Duration = Duration::from_millis(2);

pub struct Attempt {
    /// Holds the frames as PNGs.
    pub scratch: TempDir,
    /// Unknown if the process ended before it had opened a device.
    pub driver: Option<String>,
    pub ending: Result<Findings, (Status, Vec<String>)>,
}

fn command(args: &Args, case: &Case) -> Command {
    let mut command = subprocess::command("test-case");
    command.args(args.device.arguments());
    command.args(case.frames.as_ref().map(|frames| format!("--frames={frames}")));
    command.args(case.process.map(|process| format!("--process={process}")));
    command.args(case.frame_end.map(|end| format!("--frame-end={end}")));
    command.args((case.like_apitrace || args.windows.like_apitrace).then_some("--like-apitrace"));
    command.args((case.golden == GoldenKind::Image || args.out.is_some()).then_some("--images"));
    if let Some(expectation) = &case.foreign {
        command.arg("--frame-end=swap").arg(format!("--last-frame-loops={}", expectation.loops));
        command.args(&expectation.arguments);
    }
    command
}

/// `None` if the process had to be killed.
fn wait(child: &mut Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        if start.elapsed() >= timeout {
            child.kill()?;
            return child.wait().map(|_| None);
        }
        sleep(POLL);
    }
}

/// Its own scratch folder is made within `folder`.
pub fn run(args: &Args, case: &Case, folder: &Path) -> Result<Attempt> {
    let (scratch, log) = (tempfile::tempdir_in(folder).context("cannot make a scratch folder")?, Log::new()?);
    let mut command = command(args, case);
    command.arg("--scratch").arg(scratch.path()).arg("--").arg(&case.capture);
    command.stdout(log.writer()?).stderr(log.writer()?);
    let status = wait(&mut command.spawn().context("cannot start the case's process")?, case.timeout)?;
    let mut printed = log.last_lines()?;
    let error = printed.iter().rposition(|line| line.starts_with("glreel: "));
    let ending = match (status, error, fs::read(scratch.path().join(FINDINGS_FILE))) {
        (Some(status), _, Ok(findings)) if status.success() => Ok(serde_json::from_slice(&findings)?),
        (Some(status), Some(line), _) if status.code() == Some(2) => {
            Err((Status::Error, printed.remove(line).replacen("glreel: ", "", 1)))
        }
        (Some(status), ..) => {
            let verb = if status.signal().is_some() { "was killed by" } else { "ended early with" };
            Err((Status::Crashed, format!("the replay {verb} {status}; run `glreel replay` on it in a debugger")))
        }
        (None, ..) => {
            let seconds = case.timeout.as_secs_f64();
            let setting = if case.foreign.is_some() || args.timeout.is_some() { "--timeout" } else { "`timeout`" };
            Err((
                Status::TimedOut,
                format!("the replay was killed after {seconds} s; if it is only slow, raise {setting}"),
            ))
        }
    };
    let ending = ending.map_err(|(status, cause)| (status, [vec![cause], printed].concat()));
    Ok(Attempt { driver: fs::read_to_string(scratch.path().join(DRIVER_FILE)).ok(), scratch, ending })
}
