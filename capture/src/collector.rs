//! Drains the ring of each process into the file, until the program and its GL processes have ended.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use glreel_link::ring::Consumer;
use glreel_os::handover::Listener;
use glreel_os::process::ending_signal;
use glreel_os::program::{Process, Program};
use glreel_os::sandbox::UnusualCalls;
use glreel_os::signals::{Interrupts, Triggers};
use glreel_stream::encode::Encoder;
use glreel_stream::event::{Event, SurfaceId};
use glreel_stream::wire::Raw;
use glreel_stream::{Ending, FrameNumber, ProcessInfo};

use crate::error::Error;
use crate::output::Output;

/// The most that is lost if glreel itself is killed.
const FLUSH_INTERVAL: Duration = Duration::from_millis(500);
/// How long a launcher's children have to start using GL, once it has ended with none recorded.
const LAUNCH_TIME: Duration = Duration::from_secs(10);
/// How often the rings are looked at, when they are not filling fast.
const DRAIN_INTERVAL: Duration = Duration::from_millis(4);
const IDLE_INTERVAL: Duration = Duration::from_millis(20);

struct GlProcess {
    process: Process,
    ring: Consumer,
    /// The number of the process in the file.
    stream: usize,
}

pub struct Recorded {
    pub has_gl_calls: bool,
    pub completed: Option<usize>,
    pub triggered: BTreeMap<usize, Vec<FrameNumber>>,
}

pub struct Collector {
    listener: Option<Listener>,
    processes: Vec<GlProcess>,
    interrupts: Interrupts,
    triggers: Option<Triggers>,
    /// A trigger has fired that no process was there to hear.
    trigger_waits: bool,
    /// The frames that triggers have chosen, by stream.
    triggered: BTreeMap<usize, Vec<FrameNumber>>,
    /// The stream that has given the last wanted frame.
    completed: Option<usize>,
    unusual_calls: UnusualCalls,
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
    pub fn new(folder: &Path, triggers: Option<Triggers>) -> io::Result<Self> {
        let (listener, interrupts) = (Some(Listener::new(folder)?), Interrupts::catch()?);
        let (processes, trigger_waits, triggered, completed) = Default::default();
        let unusual_calls = UnusualCalls::probe();
        Ok(Self { listener, processes, interrupts, triggers, trigger_waits, triggered, completed, unusual_calls })
    }

    fn accept(&mut self, output: &mut Output) -> io::Result<()> {
        while let Some(offer) = self.listener.as_ref().map_or(Ok(None), Listener::accept)? {
            let (ring, pid) = (Consumer::new(&offer.memory)?, offer.process_id);
            if self.unusual_calls.are_safe_for(pid) {
                ring.mailbox().allow_unusual_calls();
            }
            let stream =
                output.writer.add_process(ProcessInfo { pid, executable: offer.executable, frame_end: None })?;
            self.processes.push(GlProcess { process: Process::open(pid)?, ring, stream });
        }
        Ok(())
    }

    /// Takes what each process has written. True if there was so much that more may be waiting.
    fn drain(&mut self, output: &mut Output, tell: &mut dyn FnMut(FrameNumber)) -> io::Result<bool> {
        let (mut busy, mut finished) = (false, Vec::new());
        for GlProcess { process, ring, stream } in &mut self.processes {
            // This is asked first, so that all that an ended process wrote is in the ring when we read it.
            let (ended, stream) = (process.has_ended(), *stream);
            let complete = ring.mailbox().is_complete();
            if let Some(answer) = ring.mailbox().take_answer() {
                let frames = self.triggered.entry(stream).or_default();
                frames.retain(|_| !answer.renumbered);
                frames.push(FrameNumber(answer.frame));
                tell(FrameNumber(answer.frame));
            }
            let pending = ring.pending();
            let records = first_records(pending);
            let (len, is_all) = (records.len(), records.len() == pending.len());
            output.writer.append(stream, records)?;
            ring.consume(len);
            busy |= len > 3 << 20;
            if complete && is_all {
                self.completed.get_or_insert(stream);
            }
            if ended && ring.pending().is_empty() {
                if let Some(surface) = ring.mailbox().last_frame() {
                    let ((function, event), mut record) = (Event::front_shown(SurfaceId(surface)), Encoder::default());
                    record.event(Some(function), &event);
                    output.writer.append(stream, record.bytes())?;
                }
                output.writer.close_process(stream)?;
                finished.push(stream);
            }
        }
        self.processes.retain(|gl| !finished.contains(&gl.stream));
        Ok(busy)
    }

    /// Interrupts go to the program, or once that has ended, to the GL processes that it left.
    fn pass_on_interrupts(&mut self, program: &Program) {
        while let Some(interrupt) = self.interrupts.next_to_pass_on() {
            match program.if_running() {
                Some(program) => program.interrupt(interrupt),
                None => self.processes.iter().for_each(|gl| gl.process.interrupt(interrupt)),
            }
        }
    }

    fn pass_on_triggers(&mut self) {
        self.trigger_waits |= self.triggers.as_mut().is_some_and(Triggers::fired);
        if !self.processes.is_empty() && std::mem::take(&mut self.trigger_waits) {
            self.processes.iter().for_each(|gl| gl.ring.mailbox().trigger());
        }
    }

    /// Runs until the program and its GL processes have ended, or one of them has given the last wanted frame.
    fn collect(
        &mut self,
        program: &mut Program,
        output: &mut Output,
        tell: &mut dyn FnMut(FrameNumber),
    ) -> io::Result<()> {
        let (mut last_alive, mut last_flush) = (Instant::now(), Instant::now());
        while self.completed.is_none() {
            let has_children = program.reap();
            self.pass_on_interrupts(program);
            self.pass_on_triggers();
            self.accept(output)?;
            let busy = self.drain(output, tell)?;
            if last_flush.elapsed() > FLUSH_INTERVAL {
                output.flush()?;
                last_flush = Instant::now();
            }
            let may_still_launch = || {
                let hopeless = self.interrupts.any_seen() || output.writer.has_gl_calls();
                has_children && !hopeless && last_alive.elapsed() < LAUNCH_TIME
            };
            match program.status() {
                Some(_) if self.processes.is_empty() && !may_still_launch() => break,
                Some(_) => {}
                None => last_alive = Instant::now(),
            }
            if !busy {
                let interval = if self.processes.is_empty() { IDLE_INTERVAL } else { DRAIN_INTERVAL };
                program.sleep(self.listener.as_ref(), interval);
            }
        }
        Ok(())
    }

    /// Collects, and finishes the file. If that fails, the program runs on unrecorded.
    pub fn record(
        &mut self,
        program: &mut Program,
        mut output: Output,
        tell: &mut dyn FnMut(FrameNumber),
    ) -> Result<Recorded, Error> {
        let collected = self.collect(program, &mut output, tell);
        // Any other process finds its ring closed, and a later one is refused.
        (self.listener, self.processes) = (None, Vec::new());
        if let Err(error) = collected {
            return Err(output.abandon(error));
        }
        let ending = program.status().map(|status| Ending { status: status.code(), signal: ending_signal(status) });
        let has_gl_calls = output.finish(ending.unwrap_or_default())?;
        Ok(Recorded { has_gl_calls, completed: self.completed, triggered: std::mem::take(&mut self.triggered) })
    }

    /// Passes interrupts on until the program has ended.
    pub fn wait(&mut self, program: &mut Program) -> ExitStatus {
        loop {
            program.reap();
            if let Some(status) = program.status() {
                return status;
            }
            self.pass_on_interrupts(program);
            program.sleep(None, IDLE_INTERVAL);
        }
    }

    pub fn release_interrupts(self) {
        self.interrupts.release();
    }
}
