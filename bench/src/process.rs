//! Runs a command, and measures it from outside.

use std::collections::HashMap;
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

/// Whose memory counts as a command's.
#[derive(Clone, Copy, PartialEq)]
pub enum Counted {
    /// The children are a captured program, which is measured apart.
    ProcessAlone,
    WithDescendants,
}

/// Also gives the sum of the processes' peak memory. This polls, since `wait4` gives only the largest of a whole tree.
pub fn run_watching_memory(command: &mut Command, counted: Counted) -> Result<(Finished, f64)> {
    let (mut running, mut peaks, mut parents) = (Running::start(command)?, HashMap::new(), HashMap::new());
    while running.child.try_wait()?.is_none() {
        if counted == Counted::WithDescendants {
            update_parents(&mut parents)?;
        }
        let mut waiting = vec![running.child.id()];
        while let Some(id) = waiting.pop() {
            peaks.extend(peak_mib(&status_of(id)).map(|peak| (id, peak)));
            waiting.extend(parents.iter().filter(|&(_, &parent)| parent == Some(id)).map(|(&child, _)| child));
        }
        sleep(POLL);
    }
    let finished = running.finish()?;
    ensure!(!peaks.is_empty(), "the process ended before its memory could be read");
    Ok((finished, peaks.values().sum()))
}

/// Keeps the parent of every process there is. Only new processes are read, so as not to slow what is timed.
fn update_parents(parents: &mut HashMap<u32, Option<u32>>) -> Result<()> {
    let ids = fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let parent = |id| parents.get(&id).copied().unwrap_or_else(|| field(&status_of(id), "PPid:"));
    *parents = ids.map(|id| (id, parent(id))).collect();
    Ok(())
}

fn status_of(id: u32) -> String {
    fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default()
}

fn field(status: &str, name: &str) -> Option<u32> {
    status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

/// Reads the peak resident memory from text in the form of /proc/PID/status.
pub fn peak_mib(status: &str) -> Option<f64> {
    field(status, "VmHWM:").map(|kib| f64::from(kib) / 1024.0)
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

#[test]
fn a_grandchilds_memory_counts_only_with_descendants() {
    // `dd` holds its full buffer until `sleep` ends.
    let script = "(dd if=/dev/zero bs=64M count=1 | sleep 1); true";
    let peak = |counted| run_watching_memory(Command::new("sh").args(["-c", script]), counted).unwrap().1;
    assert!(peak(Counted::ProcessAlone) < 32.0 && peak(Counted::WithDescendants) > 64.0);
}
