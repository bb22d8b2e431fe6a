//! Runs a hidden command of this binary in a process of its own, which never outlives this one.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::{CommandExt, parent_id};
use std::process::{Command, Stdio};

use anyhow::Result;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Signal, getpid, kill_process, set_parent_process_death_signal};

const PARENT_VARIABLE: &str = "GLREEL_PARENT";
/// How much of what a process printed last is read.
const LOG_BYTES: u64 = 2000;

/// The thread that starts it has to last until it has ended.
pub fn command(name: &str) -> Command {
    // This path still leads to the running binary after a build has replaced its file.
    let mut command = Command::new("/proc/self/exe");
    command.arg0("glreel").arg(name).env(PARENT_VARIABLE, std::process::id().to_string()).stdin(Stdio::null());
    // A Ctrl-C that reached it first, or that `capture --frames` outlives, would pass for its crash.
    command.process_group(0);
    command
}

/// For the start of such a command, so that not even a hung driver is left running.
pub fn end_with_parent() -> Result<()> {
    set_parent_process_death_signal(Some(Signal::KILL))?;
    // The kernel sends nothing for a parent that has died already.
    if std::env::var(PARENT_VARIABLE).is_ok_and(|parent| parent != parent_id().to_string()) {
        kill_process(getpid(), Signal::KILL)?;
    }
    Ok(())
}

/// What a process prints. It is in memory, so that it can tell of a full disk.
pub struct Log(File);

impl Log {
    pub fn new() -> io::Result<Self> {
        Ok(Self(memfd_create("glreel-log", MemfdFlags::CLOEXEC)?.into()))
    }

    pub fn writer(&self) -> io::Result<File> {
        self.0.try_clone()
    }

    pub fn last_lines(&self) -> io::Result<Vec<String>> {
        let len = self.0.metadata()?.len();
        let mut bytes = vec![0; len.min(LOG_BYTES) as usize];
        self.0.read_exact_at(&mut bytes, len.saturating_sub(LOG_BYTES))?;
        Ok(String::from_utf8_lossy(&bytes).lines().filter(|line| !line.is_empty()).map(str::to_owned).collect())
    }
}
