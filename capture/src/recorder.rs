//! What becomes of the records: all go into one file, or only chosen frames are kept.

use std::io;

use glreel_link::ring::Consumer;
use glreel_os::program::Process;
use glreel_stream::{Ending, ProcessInfo};

use crate::error::Error;

/// A process that uses GL.
pub struct Source {
    pub process: Process,
    pub ring: Consumer,
}

/// Processes are known by the numbers that [`Self::add_process`] gives.
pub trait Recorder {
    /// The process waits for this to return, and then looks in its mailbox.
    fn add_process(&mut self, info: ProcessInfo, ring: &Consumer) -> io::Result<usize>;

    /// Takes some of what a process has written. True if the process should be looked at again at once.
    fn drain(&mut self, process: usize, source: &mut Source) -> io::Result<bool>;

    /// Takes the records that a process which has ended would have written last.
    fn close_process(&mut self, process: usize, last_records: &[u8]) -> io::Result<()>;

    /// Writes what would be lost if glreel were killed.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn trigger(&mut self) {}

    fn has_gl_calls(&self) -> bool;

    /// Whether there is nothing more to record.
    fn is_complete(&self) -> bool {
        false
    }

    /// Keeps what was written before `error`.
    fn abandon(self: Box<Self>, error: io::Error) -> Error;

    /// Tells whether any GL call was recorded.
    fn finish(self: Box<Self>, ending: Ending) -> Result<bool, Error>;
}
