//! Runs a command, and measures it from outside.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

const POLL: Duration = Duration::from_millis(2);
/// How long a program has to end after a signal.
const GRACE: Duration = Duration::from_secs(10);

pub struct Finished {
    pub seconds: f64,
    pub stdout: String,
}

/// Output goes to files, so that no reader competes with what is timed.
struct Running {
    child: Child,
    started: Instant,
    description: String,
    stdout: File,
    stderr: File,
}

impl Running {
    fn start(command: &mut Command) -> Result<Self> {
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let description = format!("{command:?}");
        let started = Instant::now();
        let child = command.spawn().with_context(|| format!("cannot run {description}"))?;
        Ok(Self { child, started, description, stdout, stderr })
    }

    fn finish(mut self) -> Result<Finished> {
        let status = self.child.wait()?;
        let seconds = self.started.elapsed().as_secs_f64();
        ensure!(status.success(), "{} failed ({status}):\n{}", self.description, text(self.stderr)?);
        Ok(Finished { seconds, stdout: text(self.stdout)? })
    }
}

fn text(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn run(command: &mut Command) -> Result<Finished> {
    Running::start(command)?.finish()
}

/// Also gives the process's peak memory. It polls, since `wait4` would count the process's children too.
pub fn run_watching_memory(command: &mut Command) -> Result<(Finished, f64)> {
    let mut running = Running::start(command)?;
    let status = format!("/proc/{}/status", running.child.id());
    let mut peak = None;
    while running.child.try_wait()?.is_none() {
        peak = fs::read_to_string(&status).ok().and_then(|status| peak_mib(&status)).or(peak);
        sleep(POLL);
    }
    Ok((running.finish()?, peak.context("the process ended before its memory could be read")?))
}

/// Reads the peak resident memory from text in the form of /proc/PID/status.
pub fn peak_mib(status: &str) -> Option<f64> {
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
}

/// Ends the command as Ctrl-C would once its time is up, and gives the seconds for which it ran.
pub fn run_for(command: &mut Command, limit: Duration) -> Result<f64> {
    let mut running = Running::start(command.process_group(0))?;
    let group = Pid::from_child(&running.child);
    if happens_within(limit, || running.child.try_wait().is_ok_and(|status| status.is_some())) {
        return Ok(running.finish()?.seconds);
    }
    for signal in [Signal::INT, Signal::TERM] {
        let seconds = running.started.elapsed().as_secs_f64();
        kill_process_group(group, signal)?;
        if happens_within(GRACE, || running.child.try_wait().is_ok_and(|status| status.is_some())) {
            // apitrace ends at once, while its program may still be writing the file.
            if !happens_within(GRACE, || test_kill_process_group(group).is_err()) {
                kill_process_group(group, Signal::KILL)?;
            }
            return Ok(seconds);
        }
    }
    kill_process_group(group, Signal::KILL)?;
    running.child.wait()?;
    bail!("{} ignored SIGINT and SIGTERM, so it was killed", running.description)
}

fn happens_within(limit: Duration, mut happened: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !happened() {
        if started.elapsed() >= limit {
            return false;
        }
        sleep(10 * POLL);
    }
    true
}
