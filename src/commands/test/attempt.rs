//! Runs a case once, in a process of its own, so that a driver's crash or hang ends nothing else.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glreel_compare::suite::{Case, GoldenKind};
use tempfile::TempDir;

use super::Args;
use super::child::{DRIVER_FILE, FINDINGS_FILE, Findings};
use super::results::Status;

const POLL: Duration = Duration::from_millis(2);
/// How much of what a process printed last is kept.
const LOG_BYTES: u64 = 2000;

pub struct Attempt {
    /// Holds the frames as PNGs.
    pub scratch: TempDir,
    /// Unknown if the process ended before it had opened a device.
    pub driver: Option<String>,
    pub ending: Result<Findings, (Status, Vec<String>)>,
}

fn command(args: &Args, case: &Case) -> Command {
    // This path still leads to the running binary after a build has replaced its file.
    let mut command = Command::new("/proc/self/exe");
    command.arg("test-case").args(args.device.arguments());
    command.args(case.frames.as_ref().map(|frames| format!("--frames={frames}")));
    command.args(case.process.map(|process| format!("--process={process}")));
    command.args(case.frame_end.map(|end| format!("--frame-end={end}")));
    command.args((case.golden == GoldenKind::Image || args.out.is_some()).then_some("--images"));
    if let Some(expectation) = &case.foreign {
        command.args(["--like-apitrace", "--frame-end=swap"]).arg(format!("--last-frame-loops={}", expectation.loops));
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

fn last_lines(mut log: File) -> io::Result<Vec<String>> {
    let mut bytes = Vec::new();
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(LOG_BYTES)))?;
    log.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).lines().filter(|line| !line.is_empty()).map(str::to_owned).collect())
}

pub fn run(args: &Args, case: &Case) -> Result<Attempt> {
    let scratch = tempfile::Builder::new().prefix("glreel-case-").tempdir().context("cannot make a scratch folder")?;
    let log = tempfile::tempfile_in(&scratch)?;
    let mut command = command(args, case);
    command.arg("--scratch").arg(scratch.path()).arg("--").arg(&case.capture);
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let status = wait(&mut command.spawn().context("cannot start the case's process")?, case.timeout)?;
    let mut printed = last_lines(log)?;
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
