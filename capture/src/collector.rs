//! Drains the ring of each process into the file, until the program and its GL processes have ended.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixListener;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use glreel_link::handover;
use glreel_link::ring::Consumer;
use glreel_stream::encode::Encoder;
use glreel_stream::event::{Event, SurfaceId};
use glreel_stream::wire::Raw;
use glreel_stream::{Ending, FrameNumber, ProcessInfo};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, kill_process, pidfd_open, test_kill_process};

use crate::folder::Folder;
use crate::output::Output;
use crate::program::Program;
use crate::signals::Signals;
use crate::trigger::Triggers;
use crate::{Error, unusual_calls};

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

pub struct Recorded {
    pub has_gl_calls: bool,
    pub completed: Option<usize>,
    pub triggered: BTreeMap<usize, Vec<FrameNumber>>,
}

pub struct Collector {
    listener: Option<UnixListener>,
    sources: Vec<Source>,
    signals: Signals,
    triggers: Option<Triggers>,
    /// A trigger has fired that no process was there to hear.
    trigger_waits: bool,
    /// By stream.
    triggered: BTreeMap<usize, Vec<FrameNumber>>,
    /// The stream that has given the last wanted frame.
    completed: Option<usize>,
    survives_unusual_calls: bool,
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
    pub fn new(folder: &Folder, triggers: Option<Triggers>) -> io::Result<Self> {
        let (listener, signals) = (Some(folder.listen()?), Signals::install()?);
        let (sources, trigger_waits, triggered, completed) = Default::default();
        let survives_unusual_calls = unusual_calls::probe().is_some();
        Ok(Self { listener, sources, signals, triggers, trigger_waits, triggered, completed, survives_unusual_calls })
    }

    fn accept(&mut self, output: &mut Output) -> io::Result<()> {
        while let Some(Ok((connection, _))) = self.listener.as_ref().map(UnixListener::accept) {
            connection.set_read_timeout(Some(Duration::from_secs(5)))?;
            let Some((memory, executable)) = handover::receive_ring(&connection) else { continue };
            let (ring, pid) = (Consumer::new(memory)?, rustix::net::sockopt::socket_peercred(&connection)?.pid);
            if self.survives_unusual_calls && unusual_calls::has_only_our_filters(pid) {
                ring.mailbox().allow_unusual_calls();
            }
            let process = ProcessInfo { pid: pid.as_raw_pid() as u32, executable, frame_end: None };
            let stream = output.writer.add_process(process)?;
            self.sources.push(Source { ring, stream, pid, ended: pidfd_open(pid, PidfdFlags::empty()).ok() });
        }
        Ok(())
    }

    /// Takes what each process has written. True if there was much.
    fn drain(&mut self, output: &mut Output, tell: &mut impl FnMut(FrameNumber)) -> io::Result<bool> {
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
            output.writer.append(source.stream, records)?;
            source.ring.consume(len);
            busy |= len > 3 << 20;
            if complete && is_all {
                self.completed.get_or_insert(source.stream);
            }
            if ended && source.ring.pending().is_empty() {
                if let Some(surface) = source.ring.mailbox().last_frame() {
                    let ((function, event), mut record) = (Event::front_shown(SurfaceId(surface)), Encoder::default());
                    record.event(Some(function), &event);
                    output.writer.append(source.stream, record.bytes())?;
                }
                output.writer.close_process(source.stream)?;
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
    fn collect(
        &mut self,
        program: &mut Program,
        output: &mut Output,
        mut tell: impl FnMut(FrameNumber),
    ) -> io::Result<()> {
        let (mut last_alive, mut last_flush) = (Instant::now(), Instant::now());
        while self.completed.is_none() {
            let has_children = program.reap();
            self.pass_on_signals(program.if_running());
            self.pass_on_triggers();
            self.accept(output)?;
            let busy = self.drain(output, &mut tell)?;
            if last_flush.elapsed() > FLUSH_INTERVAL {
                output.flush()?;
                last_flush = Instant::now();
            }
            let may_still_launch = || {
                let hopeless = self.signals.interrupted || output.writer.has_gl_calls();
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
        Ok(())
    }

    /// Collects, and finishes the file. If that fails, the program runs on unrecorded.
    pub fn record(
        &mut self,
        program: &mut Program,
        mut output: Output,
        tell: impl FnMut(FrameNumber),
    ) -> Result<Recorded, Error> {
        let collected = self.collect(program, &mut output, tell);
        // Any other process finds its ring closed, and a later one is refused.
        (self.listener, self.sources) = (None, Vec::new());
        if let Err(error) = collected {
            return Err(output.abandon(error));
        }
        let ending = program.status.map(|status| Ending { status: status.code(), signal: status.signal() });
        let has_gl_calls = output.finish(ending.unwrap_or_default())?;
        Ok(Recorded { has_gl_calls, completed: self.completed, triggered: std::mem::take(&mut self.triggered) })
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
        let wakers = [self.listener.as_ref().map(AsFd::as_fd), program.ending()];
        let mut wakers: Vec<_> =
            wakers.into_iter().flatten().map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN)).collect();
        let _ = poll(&mut wakers, Some(&Timespec { tv_sec: 0, tv_nsec: milliseconds * 1_000_000 }));
    }
}
