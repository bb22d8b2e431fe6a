//! Starts the program, and drains the ring of each of its GL processes until they have all ended.

use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{io, path::PathBuf};

use glreel_link::ring::{self, Consumer};
use glreel_os::keyboard::Keyboard;
use glreel_os::program::{Process, Program};
use glreel_os::sandbox::UnusualCalls;
use glreel_os::signals::Interrupts;
use glreel_os::{files::size_limit_allows, handover::Listener, process::ending_signal};
use glreel_stream::encode::Encoder;
use glreel_stream::event::{Event, SurfaceId};
use glreel_stream::{Ending, ProcessInfo};

use crate::diagnosis::{self, Cause};
use crate::drop_in::DropIn;
use crate::{Capture, triggers::Triggers};
use crate::{error::Error, folder::Folder, recorder::Recorder, recorder::Source};

/// The most that is lost if glreel itself is killed.
const FLUSH_INTERVAL: Duration = Duration::from_millis(500);
/// How long a launcher's children have to start using GL, once it has ended with none recorded.
const LAUNCH_TIME: Duration = Duration::from_secs(10);
/// How long a drop-in waits for another process, once those that used GL have ended. A launcher may have been testing.
const RELAUNCH_TIME: Duration = Duration::from_secs(3);
/// How often the rings are looked at, when they are not filling fast.
const DRAIN_INTERVAL: Duration = Duration::from_millis(4);
const IDLE_INTERVAL: Duration = Duration::from_millis(20);

struct GlProcess {
    id: u32,
    source: Source,
    /// The number that the recorder has for the process.
    stream: usize,
}

#[derive(Debug)]
pub struct Captured {
    /// Absent while the program runs on.
    pub status: Option<ExitStatus>,
    /// Why no GL was recorded. The output is then left as it was.
    pub empty: Option<Cause>,
}

/// A program that has been started. Until it has ended, this process passes Ctrl-C and its like on to it.
pub struct Running {
    /// `None` for a program that the user starts.
    program: Option<Program>,
    drop_in: Option<DropIn>,
    program_name: PathBuf,
    folder: Folder,
    /// `record` takes this.
    recorder: Option<Box<dyn Recorder>>,
    listener: Option<Listener>,
    processes: Vec<GlProcess>,
    interrupts: Interrupts,
    triggers: Option<Triggers>,
    unusual_calls: UnusualCalls,
}

impl Running {
    pub(crate) fn start(
        command: &mut Command,
        capture: &Capture,
        recorder: Box<dyn Recorder>,
        takes_triggers: bool,
    ) -> Result<Self, Error> {
        let (options, drops_in) = (&capture.options, capture.drop_in);
        if !size_limit_allows(ring::SIZE) {
            return Err(Error::FileSizeLimit);
        }
        let folder = Folder::create(options)?;
        command.envs(&folder.variables);
        let mut triggers = takes_triggers.then(|| Triggers::install(folder.path())).transpose()?;
        if triggers.as_ref().is_some_and(|triggers| triggers.terminal.reads_terminal()) {
            // Two readers of one terminal would each get some of its lines.
            command.stdin(Stdio::null());
        }
        let (listener, interrupts) = (Some(Listener::new(folder.path())?), Interrupts::catch()?);
        let program_name = PathBuf::from(command.get_program());
        let program = (!drops_in).then(|| Program::start(command, folder.path())).transpose();
        let program = program.map_err(|error| Error::Program {
            program: program_name.clone().into(),
            error: diagnosis::explain_failed_start(&program_name, error),
        })?;
        let drop_in = drops_in.then(|| DropIn::place(&program_name, &folder)).transpose();
        let drop_in = drop_in.map_err(|error| Error::DropIn { program: program_name.clone(), error })?;
        // These two are done while the program starts.
        triggers.iter_mut().for_each(|triggers| triggers.keyboard = capture.key.and_then(Keyboard::watch));
        let unusual_calls = UnusualCalls::probe();
        Ok(Self {
            program,
            drop_in,
            program_name,
            folder,
            recorder: Some(recorder),
            listener,
            processes: Vec::new(),
            interrupts,
            triggers,
            unusual_calls,
        })
    }

    fn accept(&mut self, recorder: &mut dyn Recorder) -> io::Result<()> {
        while let Some(offer) = self.listener.as_ref().map_or(Ok(None), Listener::accept)? {
            let (ring, pid) = (Consumer::new(&offer.memory)?, offer.process_id);
            if self.unusual_calls.are_safe_for(pid) {
                ring.mailbox().allow_unusual_calls();
            }
            let stream =
                recorder.add_process(ProcessInfo { pid, executable: offer.executable, frame_end: None }, &ring)?;
            self.processes.push(GlProcess { id: pid, source: Source { process: Process::open(pid)?, ring }, stream });
        }
        Ok(())
    }

    /// Takes what each process has written. True if more may be waiting.
    fn drain(&mut self, recorder: &mut dyn Recorder) -> io::Result<bool> {
        let (mut busy, mut finished) = (false, Vec::new());
        for GlProcess { source, stream, .. } in &mut self.processes {
            // This is asked first, so that all that an ended process wrote is in the ring when we read it.
            let ended = source.process.has_ended();
            busy |= recorder.drain(*stream, source)?;
            if ended && source.ring.pending().is_empty() {
                let mut last = Encoder::default();
                if let Some(surface) = source.ring.mailbox().last_frame() {
                    let (function, event) = Event::front_shown(SurfaceId(surface));
                    last.event(Some(function), &event);
                }
                recorder.close_process(*stream, last.bytes())?;
                finished.push(*stream);
            }
        }
        self.processes.retain(|gl| !finished.contains(&gl.stream));
        Ok(busy)
    }

    /// Interrupts go to the program, or once that has ended, to the GL processes that it left.
    fn pass_on_interrupts(&mut self) {
        while let Some(interrupt) = self.interrupts.next_to_pass_on() {
            match self.program.as_ref().and_then(Program::if_running) {
                Some(program) => program.interrupt(interrupt),
                None => self.processes.iter().for_each(|gl| gl.source.process.interrupt(interrupt)),
            }
        }
    }

    fn pass_on_triggers(&mut self, recorder: &mut dyn Recorder) {
        let (program, processes) = (self.program.as_ref(), &self.processes);
        let is_captured = |id| processes.iter().any(|gl| gl.id == id) || program.is_some_and(|it| it.has_process(id));
        if self.triggers.as_mut().is_some_and(|triggers| triggers.fired(is_captured)) {
            recorder.trigger();
        }
    }

    /// Runs until the program and its GL processes have ended, or one of them has given the last wanted frame.
    fn collect(&mut self, recorder: &mut dyn Recorder) -> io::Result<()> {
        let (mut last_alive, mut last_flush) = (Instant::now(), Instant::now());
        while !recorder.is_complete() {
            let has_children = self.program.as_mut().is_some_and(Program::reap);
            self.pass_on_interrupts();
            self.pass_on_triggers(recorder);
            self.accept(recorder)?;
            let busy = self.drain(recorder)?;
            if last_flush.elapsed() > FLUSH_INTERVAL {
                recorder.flush()?;
                last_flush = Instant::now();
            }
            let may_still_launch = || {
                let hopeless = self.interrupts.any_seen() || recorder.has_gl_calls();
                has_children && !hopeless && last_alive.elapsed() < LAUNCH_TIME
            };
            let is_alive = match &self.program {
                Some(program) => program.status().is_none(),
                None => !self.processes.is_empty() || !recorder.has_gl_calls() && !self.interrupts.any_seen(),
            };
            let may_relaunch =
                self.program.is_none() && !self.interrupts.any_seen() && last_alive.elapsed() < RELAUNCH_TIME;
            if is_alive {
                last_alive = Instant::now();
            } else if self.processes.is_empty() && !may_relaunch && !may_still_launch() {
                break;
            }
            let interval = if self.processes.is_empty() { IDLE_INTERVAL } else { DRAIN_INTERVAL };
            match &self.program {
                _ if busy => {}
                Some(program) => program.sleep(self.listener.as_ref(), interval),
                None => std::thread::sleep(interval),
            }
        }
        Ok(())
    }

    /// Finishes the file once the program has ended, along with each of its children that uses GL, or once the last
    /// wanted frame has. If that fails, the program runs on unrecorded.
    pub fn record(&mut self) -> Result<Captured, Error> {
        let mut recorder = self.recorder.take().expect("a program is recorded once");
        let collected = self.collect(&mut *recorder);
        // Any other process finds its ring closed, and a later one is refused.
        (self.listener, self.processes, self.drop_in) = (None, Vec::new(), None);
        if let Err(error) = collected {
            return Err(recorder.abandon(error));
        }
        let status = self.program.as_ref().and_then(Program::status);
        let ending = status.map(|status| Ending { status: status.code(), signal: ending_signal(status) });
        let has_gl_calls = recorder.finish(ending.unwrap_or_default())?;
        let empty = (!has_gl_calls).then(|| match (self.folder.journal(), &self.program) {
            (journal, None) if journal.is_empty() => Cause::NeverLoaded(self.program_name.clone()),
            (journal, _) => diagnosis::explain(&self.program_name, &journal),
        });
        Ok(Captured { status, empty })
    }

    /// Whether the key that triggers a frame can be seen.
    pub fn watches_key(&self) -> bool {
        self.triggers.as_ref().is_some_and(|triggers| triggers.keyboard.is_some())
    }

    pub fn has_ended(&self) -> bool {
        self.program.as_ref().is_none_or(|program| program.status().is_some())
    }

    /// Waits for the program to end. From then on, Ctrl-C and its like end this process again.
    pub fn wait(mut self) -> ExitStatus {
        while self.program.as_mut().is_some_and(|program| program.reap() && program.status().is_none()) {
            self.pass_on_interrupts();
            self.program.iter().for_each(|program| program.sleep(None, IDLE_INTERVAL));
        }
        drop(self.folder);
        self.interrupts.release();
        self.program.and_then(|program| program.status()).unwrap_or_default()
    }
}
