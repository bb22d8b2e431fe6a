//! Drains the ring of each process into the file, until the program and its GL processes have ended.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixListener;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use glreel_link::handover;
use glreel_link::ring::Consumer;
use glreel_stream::wire::Raw;
use glreel_stream::{Ending, FrameNumber, ProcessInfo};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::*;

use crate::Error;
use crate::folder::Folder;
use crate::output::Output;
use crate::signals::Signals;
use crate::trigger::Triggers;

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

/// The process that glreel started.
pub struct Program {
    pid: Pid,
    ended: Option<OwnedFd>,
    pub status: Option<ExitStatus>,
}

impl Program {
    pub fn new(child: Child) -> Self {
        let pid = Pid::from_child(&child);
        Self { pid, ended: pidfd_open(pid, PidfdFlags::empty()).ok(), status: None }
    }

    fn if_running(&self) -> Option<Pid> {
        self.status.is_none().then_some(self.pid)
    }

    /// Reaps every child that has ended. False once there are none left.
    fn reap(&mut self) -> bool {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, ended))) if pid == self.pid => self.status = Some(ExitStatus::from_raw(ended.as_raw())),
                Ok(Some(_)) => {}
                result => return result.is_ok(),
            }
        }
    }
}

pub struct Recorded {
    pub has_gl_calls: bool,
    pub completed: Option<usize>,
    pub triggered: BTreeMap<usize, Vec<FrameNumber>>,
}

pub struct Collector {
    listener: Option<UnixListener>,
    output: Output,
    sources: Vec<Source>,
    signals: Signals,
    triggers: Option<Triggers>,
    /// A trigger has fired that no process was there to hear.
    trigger_waits: bool,
    /// By stream.
    triggered: BTreeMap<usize, Vec<FrameNumber>>,
    /// The stream that has given the last wanted frame.
    completed: Option<usize>,
    /// After the file fails, the rings are closed and the program runs on.
    failure: Option<io::Error>,
}

pub fn is_readable(file: &impl AsFd) -> bool {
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
    pub fn new(folder: &Folder, output: Output, triggers: Option<Triggers>) -> io::Result<Self> {
        let listener = UnixListener::bind(folder.socket())?;
        listener.set_nonblocking(true)?;
        // Orphans become our children, which is how we know that a launcher left something running.
        set_child_subreaper(Some(getpid()))?;
        let (listener, signals) = (Some(listener), Signals::install()?);
        let (sources, trigger_waits, triggered, completed, failure) = Default::default();
        Ok(Self { listener, output, sources, signals, triggers, trigger_waits, triggered, completed, failure })
    }

    fn accept(&mut self) -> io::Result<()> {
        while let Some(Ok((connection, _))) = self.listener.as_ref().map(UnixListener::accept) {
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
    fn drain(&mut self, tell: &mut impl FnMut(FrameNumber)) -> io::Result<bool> {
        let (mut busy, mut finished) = (false, Vec::new());
        for source in &mut self.sources {
            // Asked first: what it wrote before it ended is then all there.
            let ended = source.ended.as_ref().map_or_else(|| test_kill_process(source.pid).is_err(), is_readable);
            let complete = source.ring.mailbox().is_complete();
            if let Some(answer) = source.ring.mailbox().take_answer() {
                let frames = self.triggered.entry(source.stream).or_default();
                frames.retain(|_| !answer.renumbered);
                frames.push(FrameNumber(answer.frame));
                tell(FrameNumber(answer.frame));
            }
            let pending = source.ring.pending();
            let records = first_records(pending);
            let (len, is_all) = (records.len(), records.len() == pending.len());
            self.output.writer()?.append(source.stream, records)?;
            source.ring.consume(len);
            busy |= len > 3 << 20;
            if complete && is_all {
                self.completed.get_or_insert(source.stream);
            }
            if ended && source.ring.pending().is_empty() {
                self.output.writer()?.close_process(source.stream)?;
                finished.push(source.stream);
            }
        }
        self.sources.retain(|source| !finished.contains(&source.stream));
        Ok(busy)
    }

    fn pass_on_signals(&mut self, program: Option<Pid>) {
        while let Some(signal) = self.signals.next_to_pass_on() {
            let targets =
                program.map_or_else(|| self.sources.iter().map(|source| source.pid).collect(), |program| vec![program]);
            targets.into_iter().for_each(|pid| _ = kill_process(pid, signal));
        }
    }

    fn pass_on_triggers(&mut self) {
        self.trigger_waits |= self.triggers.as_mut().is_some_and(Triggers::fired);
        if !self.sources.is_empty() && std::mem::take(&mut self.trigger_waits) {
            self.sources.iter().for_each(|source| source.ring.mailbox().trigger());
        }
    }

    /// Until the program and its GL processes have ended, or one of them has given the last wanted frame.
    pub fn record(&mut self, program: &mut Program, mut tell: impl FnMut(FrameNumber)) -> Result<Recorded, Error> {
        let (mut last_alive, mut last_flush) = (Instant::now(), Instant::now());
        while self.completed.is_none() {
            let has_children = program.reap();
            self.pass_on_signals(program.if_running());
            self.pass_on_triggers();
            let mut step = self.accept().and_then(|()| self.drain(&mut tell));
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
            match program.status {
                Some(_) if self.sources.is_empty() && !may_still_launch() => break,
                Some(_) => {}
                None => last_alive = Instant::now(),
            }
            if !busy {
                self.sleep(program, if self.sources.is_empty() { 20 } else { 4 });
            }
        }
        // Any other process finds its ring closed, and a later one is refused.
        (self.listener, self.sources) = (None, Vec::new());
        let ending = program.status.map(|status| Ending { status: status.code(), signal: status.signal() });
        let finished = self.output.flush().map(|()| self.output.has_gl_calls()).and_then(|has_gl_calls| {
            self.failure.take().map_or_else(|| self.output.finish(ending.unwrap_or_default()), Err)?;
            Ok(Recorded { has_gl_calls, completed: self.completed, triggered: std::mem::take(&mut self.triggered) })
        });
        finished.map_err(|error| self.output.error(error))
    }

    /// Passes signals on until the program has ended.
    pub fn wait(mut self, mut program: Program) -> ExitStatus {
        loop {
            program.reap();
            if let Some(status) = program.status {
                return status;
            }
            self.pass_on_signals(program.if_running());
            self.sleep(&program, 20);
        }
    }

    fn sleep(&self, program: &Program, milliseconds: i64) {
        let ended = program.ended.as_ref().filter(|_| program.status.is_none());
        let wakers = [self.listener.as_ref().map(AsFd::as_fd), ended.map(AsFd::as_fd)];
        let mut wakers: Vec<_> =
            wakers.into_iter().flatten().map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN)).collect();
        let _ = poll(&mut wakers, Some(&Timespec { tv_sec: 0, tv_nsec: milliseconds * 1_000_000 }));
    }
}
