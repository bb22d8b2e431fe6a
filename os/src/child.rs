//! Runs another process of this executable, which never outlives this one, and talks to it.

use std::{ffi::OsString, fs::File, io, process::ExitStatus, time::Duration};

use crate::files::{in_memory, read_at};
pub use crate::sys::child::Channel;
use crate::sys::child::{Tie, own_command, spawn, was_interrupted};

/// How much of the end of a child's log is read.
const LOG_BYTES: u64 = 2000;
/// A Ctrl-C reaches a child and its parent in turn, and the parent gets this long to die of it too.
const SIGNAL_DELAY: Duration = Duration::from_millis(200);

/// How a child is started.
#[derive(Clone, Default)]
pub struct Launch {
    pub arguments: Vec<OsString>,
    pub environment: Vec<(String, String)>,
    /// Whether what it prints is kept for [`Child::log`]. Otherwise all of that goes to our stderr.
    pub keeps_log: bool,
    /// Whether it is out of reach of the terminal's Ctrl-C, for a parent that outlives one.
    pub is_detached: bool,
}

/// Dropping it kills the process.
pub struct Child {
    pub(crate) process: std::process::Child,
    pub(crate) log: Option<File>,
    /// What ends it with this process.
    #[allow(dead_code, reason = "it only has to last")]
    pub(crate) tie: Tie,
}

impl Launch {
    /// The calling thread has to last as long as the child.
    pub fn start(&self) -> io::Result<(Child, Channel)> {
        let (mut command, log) = (own_command()?, self.keeps_log.then(|| in_memory("glreel-log")).transpose()?);
        command.args(&self.arguments).envs(self.environment.clone());
        // Mesa prints some warnings to stdout, where they would spoil a report.
        match &log {
            Some(log) => command.stdout(log.try_clone()?).stderr(log.try_clone()?),
            None => command.stdout(io::stderr()),
        };
        spawn(command, self, log)
    }
}

impl Child {
    /// Waits for a child that has closed its channel.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.process.wait()?;
        if was_interrupted(status) {
            std::thread::sleep(SIGNAL_DELAY);
        }
        Ok(status)
    }

    /// The last lines that it printed, if they are kept.
    pub fn log(&self) -> Vec<String> {
        let Some(log) = &self.log else { return Vec::new() };
        let (len, mut bytes) = (log.metadata().map_or(0, |log| log.len()), [0; LOG_BYTES as usize]);
        let read = read_at(log, &mut bytes, len.saturating_sub(LOG_BYTES)).unwrap_or(0);
        String::from_utf8_lossy(&bytes[..read]).lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
