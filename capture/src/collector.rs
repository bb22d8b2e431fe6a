//! Drains the ring of each process into the file, until the program and its GL processes have ended.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixListener;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use glreel_link::handover;
use glreel_link::ring::Consumer;
use glreel_stream::wire::Raw;
use glreel_stream::{Ending, ProcessInfo};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::*;

use crate::Error;
use crate::folder::Folder;
use crate::output::Output;
use crate::signals::Signals;

/// The most that is lost if glreel itself is killed.
const FLUSH_INTERVAL: Duration = Duration::from_millis(500);
/// How long a launcher's children have to start using GL, once it has ended with none recorded.
const LAUNCH_TIME: Duration = Duration::from_secs(10);

/// A process that uses GL.
struct Source {
    ring: Consumer,
    stream: usize,
    pid: Pid,
    /// Readable once the process has ended; absent if it had already.
    ended: Option<OwnedFd>,
}

pub struct Collector {
    listener: UnixListener,
    output: Output,
    sources: Vec<Source>,
    signals: Signals,
    /// After the file fails, the rings are closed and the program runs on.
    failure: Option<io::Error>,
}

fn is_readable(file: &impl AsFd) -> bool {
    poll(&mut [PollFd::new(file, PollFlags::IN)], Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
}

/// The whole records within the first part of `bytes`, so that a full ring is freed before all of it is compressed.
fn first_records(bytes: &[u8]) -> &[u8] {
    const PIECE: usize = 4 << 20;
    let mut len = 0;
    while bytes.len() > PIECE
        && len < PIECE
        && let Some(record) = Raw::first(&bytes[len..])
    {
        len += record.len;
    }
    if len == 0 { bytes } else { &bytes[..len] }
}

impl Collector {
    pub fn new(folder: &Folder, output: Output) -> io::Result<Self> {
        let listener = UnixListener::bind(folder.socket())?;
        listener.set_nonblocking(true)?;
        // Orphans become our children, which is how we know that a launcher left something running.
        set_child_subreaper(Some(getpid()))?;
        Ok(Self { listener, output, sources: Vec::new(), signals: Signals::install()?, failure: None })
    }

    fn accept(&mut self) -> io::Result<()> {
        while let Ok((connection, _)) = self.listener.accept() {
            connection.set_read_timeout(Some(Duration::from_secs(5)))?;
            let Some((memory, executable)) = handover::receive_ring(&connection) else { continue };
            let (ring, pid) = (Consumer::new(memory)?, rustix::net::sockopt::socket_peercred(&connection)?.pid);
            if self.failure.is_none() {
                let stream = self.output.writer()?.add_process(ProcessInfo {
                    pid: pid.as_raw_pid() as u32,
                    executable,
                    frame_end: None,
                })?;
                self.sources.push(Source { ring, stream, pid, ended: pidfd_open(pid, PidfdFlags::empty()).ok() });
            }
        }
        Ok(())
    }

    /// Takes what each process has written. True if there was much.
    fn drain(&mut self) -> io::Result<bool> {
        let (mut busy, mut finished) = (false, Vec::new());
        for source in &mut self.sources {
            // Asked first: what it wrote before it ended is then all there.
            let ended = source.ended.as_ref().map_or_else(|| test_kill_process(source.pid).is_err(), is_readable);
            let records = first_records(source.ring.pending());
            let len = records.len();
            self.output.writer()?.append(source.stream, records)?;
            source.ring.consume(len);
            busy |= len > 256 << 10;
            if ended && source.ring.pending().is_empty() {
                self.output.writer()?.close_process(source.stream)?;
                finished.push(source.stream);
            }
        }
        self.sources.retain(|source| !finished.contains(&source.stream));
        Ok(busy)
    }

    /// Reaps every child that has ended. False once there are none left.
    fn reap(program: Pid, status: &mut Option<ExitStatus>) -> bool {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, ended))) if pid == program => *status = Some(ExitStatus::from_raw(ended.as_raw())),
                Ok(Some(_)) => {}
                result => return result.is_ok(),
            }
        }
    }

    fn pass_on_signals(&mut self, program: Option<Pid>) {
        while let Some(signal) = self.signals.next_to_pass_on() {
            let targets =
                program.map_or_else(|| self.sources.iter().map(|source| source.pid).collect(), |program| vec![program]);
            targets.into_iter().for_each(|pid| _ = kill_process(pid, signal));
        }
    }

    /// The program's status, and whether any GL call was recorded.
    pub fn run(mut self, child: Child) -> Result<(ExitStatus, bool), Error> {
        let program = Pid::from_child(&child);
        let program_ended = pidfd_open(program, PidfdFlags::empty()).ok();
        let (mut status, mut last_alive, mut last_flush) = (None, Instant::now(), Instant::now());
        let status = loop {
            let has_children = Self::reap(program, &mut status);
            self.pass_on_signals(status.is_none().then_some(program));
            let mut step = self.accept().and_then(|()| self.drain());
            if last_flush.elapsed() > FLUSH_INTERVAL && self.failure.is_none() {
                (step, last_flush) = (step.and_then(|busy| self.output.flush().map(|()| busy)), Instant::now());
            }
            let busy = step.unwrap_or_else(|error| {
                self.failure.get_or_insert(error);
                self.sources.clear();
                false
            });
            let may_still_launch = || {
                let hopeless = self.signals.interrupted || self.failure.is_some() || self.output.has_gl_calls();
                has_children && !hopeless && last_alive.elapsed() < LAUNCH_TIME
            };
            match status {
                Some(status) if self.sources.is_empty() && !may_still_launch() => break status,
                Some(_) => {}
                None => last_alive = Instant::now(),
            }
            if !busy {
                let wakers =
                    [Some(self.listener.as_fd()), program_ended.as_ref().filter(|_| status.is_none()).map(AsFd::as_fd)];
                let mut wakers: Vec<_> =
                    wakers.into_iter().flatten().map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN)).collect();
                let milliseconds = if self.sources.is_empty() { 20 } else { 2 };
                let _ = poll(&mut wakers, Some(&Timespec { tv_sec: 0, tv_nsec: milliseconds * 1_000_000 }));
            }
        };
        let recorded = self.output.has_gl_calls();
        let finished = match self.failure.take() {
            Some(error) => self.output.flush().and(Err(error)),
            None => self.output.finish(Ending { status: status.code(), signal: status.signal() }),
        };
        finished.map(|()| (status, recorded)).map_err(|error| self.output.error(error))
    }
}
