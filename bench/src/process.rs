//! Runs a command, and measures it from outside.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use crate::usage::{Counted, Usage, Watch};

const POLL: Duration = Duration::from_millis(2);
/// How long a program has to end after a signal.
const GRACE: Duration = Duration::from_secs(10);
/// Processes that have used no processor for this long are at rest.
const IDLE: Duration = Duration::from_millis(500);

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

    fn finish(mut self, statuses: &[i32]) -> Result<Finished> {
        let status = self.child.wait()?;
        let seconds = self.started.elapsed().as_secs_f64();
        let is_expected = status.code().is_some_and(|code| statuses.contains(&code));
        ensure!(is_expected, "{} failed ({status}):\n{}", self.description, text(self.stderr)?);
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
    Running::start(command)?.finish(&[0])
}

/// Also gives what the command's processes used. It has to exit with one of `statuses`.
pub fn run_watched(command: &mut Command, counted: Counted, statuses: &[i32]) -> Result<(Finished, Usage)> {
    let mut running = Running::start(command)?;
    let mut watch = Watch::new(running.child.id(), counted);
    while running.child.try_wait()?.is_none() {
        watch.look()?;
        sleep(POLL);
    }
    Ok((running.finish(statuses)?, watch.usage()))
}

/// For a command that never ends by itself. Gives the seconds after which its processes had no more to do and
/// `is_done` agreed, and what they had used. It then ends them.
pub fn run_until_idle(command: &mut Command, is_done: impl Fn() -> bool) -> Result<(f64, Usage)> {
    let mut running = Running::start(command.process_group(0))?;
    let (mut watch, mut last_busy) = (Watch::new(running.child.id(), Counted::WithDescendants), Instant::now());
    while running.child.try_wait()?.is_none() {
        let before = watch.usage().cpu_seconds;
        sleep(10 * POLL);
        watch.look()?;
        if watch.usage().cpu_seconds > before {
            last_busy = Instant::now();
        } else if last_busy.elapsed() > IDLE {
            let is_done = is_done();
            if is_done || last_busy.elapsed() > GRACE {
                kill_process_group(Pid::from_child(&running.child), Signal::TERM)?;
                running.child.wait()?;
                ensure!(is_done, "{} came to rest with its work undone", running.description);
                return Ok(((last_busy - running.started).as_secs_f64(), watch.usage()));
            }
        }
    }
    bail!("{} ended by itself:\n{}", running.description, text(running.stderr)?)
}

/// Ends the command as Ctrl-C would once its time is up, and gives the seconds for which it ran.
pub fn run_for(command: &mut Command, limit: Duration) -> Result<f64> {
    let mut running = Running::start(command.process_group(0))?;
    let group = Pid::from_child(&running.child);
    if happens_within(limit, || running.child.try_wait().is_ok_and(|status| status.is_some())) {
        return Ok(running.finish(&[0])?.seconds);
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

#[test]
fn a_grandchilds_memory_counts_only_with_descendants() {
    // `dd` holds its full buffer until `sleep` ends.
    let script = "(dd if=/dev/zero bs=64M count=1 | sleep 1); true";
    let peak = |counted| run_watched(Command::new("sh").args(["-c", script]), counted, &[0]).unwrap().1.peak_mib;
    assert!(peak(Counted::ProcessAlone) < 32.0 && peak(Counted::WithDescendants) > 64.0);
}
