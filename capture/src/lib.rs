//! Runs a program with the capture library preloaded, and collects its OpenGL calls into a file.
//!
//! It serves only the `glreel` binary, so nothing here is a stable interface.
#![doc(hidden)]

mod collector;
mod diagnosis;
mod folder;
mod output;
mod program;
mod signals;
mod trigger;
mod unusual_calls;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};

use glreel_stream::{FrameEnd, FrameNumber, FrameSet};

pub use diagnosis::{Cause, Prediction, predict};

use collector::Recorded;
use trigger::Triggers;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run {program:?}: {error}")]
    Program { program: OsString, error: io::Error },
    /// `left` goes on to say what became of the files, if anything did.
    #[error("cannot write {path:?}: {error}{left}")]
    Output { path: PathBuf, error: io::Error, left: String },
    #[error("the limit on file size is too low for the capture's shared memory: raise `ulimit -f` to 17 MiB or more")]
    FileSizeLimit,
    #[error("cannot set up the capture")]
    SetUp(#[from] io::Error),
}

/// A capture to be made.
#[derive(Debug)]
pub struct Capture {
    pub output: PathBuf,
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// Whether to store a hash of every frame and readback, and not only of a sample of the frames.
    pub digests: bool,
    /// Whether to store that sample.
    pub samples: bool,
    /// Whether to check the bindings before each call from the start, and not only once a bind is seen to escape.
    pub reconcile: bool,
    pub choice: Option<Choice>,
    /// What ends the chosen frames. By default that is told from the program's calls, as a reader does.
    pub frame_end: Option<FrameEnd>,
}

/// The frames that the user wants. The file holds all that comes before them too, and digests of just these.
#[derive(Clone, Debug)]
pub enum Choice {
    /// Recording stops after the last of them.
    Frames(FrameSet),
    /// The next whole frame after each SIGUSR1 to this process, and after each Enter if its input is a terminal. The
    /// program then gets no input from that terminal.
    Triggered,
}

#[derive(Debug)]
pub struct Captured {
    /// Absent while the program runs on.
    pub status: Option<ExitStatus>,
    /// Why no GL was recorded. The output is then left as it was.
    pub empty: Option<Cause>,
    /// The process, as the file numbers them, whose last wanted frame stopped the recording.
    pub completed: Option<usize>,
    /// The frames that triggers chose, by process. The last may never have ended.
    pub triggered: BTreeMap<usize, Vec<FrameNumber>>,
}

/// A program that has been started. Until it has ended, this process passes SIGINT, SIGTERM, SIGHUP and SIGQUIT on to it.
pub struct Running<'a> {
    capture: &'a Capture,
    folder: folder::Folder,
    collector: collector::Collector,
    program: program::Program,
    /// Until it is recorded into.
    output: Option<output::Output>,
}

impl Choice {
    fn variable(&self) -> String {
        let Self::Frames(frames) = self else { return glreel_link::TRIGGER.to_owned() };
        let run = |(FrameNumber(first), FrameNumber(last))| match (first, last) {
            // Any frame may prove to be the last.
            (u64::MAX, _) => "0-last".to_owned(),
            (_, u64::MAX) => format!("{first}-last"),
            _ => format!("{first}-{last}"),
        };
        Vec::from_iter(frames.runs().into_iter().map(run)).join(",")
    }
}

impl Capture {
    pub fn new(output: impl Into<PathBuf>, program: impl Into<OsString>) -> Self {
        let (arguments, digests, reconcile, choice, frame_end) = Default::default();
        let (output, program) = (output.into(), program.into());
        Self { output, program, arguments, digests, samples: true, reconcile, choice, frame_end }
    }

    /// Fails if the output cannot be written, or must not be.
    pub fn check_output(&self) -> Result<(), Error> {
        output::Output::prepare(self).map(drop)
    }

    fn command(&self, folder: &folder::Folder) -> Command {
        let flag = |set: bool| u8::from(set).to_string();
        let mut command = Command::new(&self.program);
        command
            .args(&self.arguments)
            .env("LD_PRELOAD", folder.preload())
            .env(glreel_link::FOLDER_VARIABLE, folder.path())
            .env(glreel_link::DIGESTS_VARIABLE, flag(self.digests))
            .env(glreel_link::SAMPLES_VARIABLE, flag(self.samples && self.choice.is_none()))
            .env(glreel_link::RECONCILE_VARIABLE, flag(self.reconcile))
            .env(glreel_link::FRAMES_VARIABLE, self.choice.as_ref().map(Choice::variable).unwrap_or_default())
            .env(glreel_link::FRAME_END_VARIABLE, self.frame_end.map(|end| end.to_string()).unwrap_or_default());
        command
    }

    pub fn start(&self) -> Result<Running<'_>, Error> {
        let output = output::Output::prepare(self)?;
        if !glreel_link::may_write(glreel_link::ring::SIZE) {
            return Err(Error::FileSizeLimit);
        }
        let folder = folder::Folder::create()?;
        let mut command = self.command(&folder);
        let triggers = matches!(self.choice, Some(Choice::Triggered)).then(Triggers::install).transpose()?;
        if triggers.as_ref().is_some_and(Triggers::reads_terminal) {
            // Two readers of one terminal would each get some of its lines.
            command.stdin(Stdio::null());
        }
        let collector = collector::Collector::new(&folder, triggers)?;
        let program = program::Program::start(&mut command).map_err(|error| Error::Program {
            program: self.program.clone(),
            error: diagnosis::explain_failed_start(self.program.as_ref(), error),
        })?;
        Ok(Running { capture: self, folder, collector, program, output: Some(output) })
    }
}

impl Running<'_> {
    /// Finishes the file once the program has ended, along with each of its children that uses GL, or once the last
    /// wanted frame has. `tell` hears of each frame that a trigger chooses.
    pub fn record(&mut self, tell: impl FnMut(FrameNumber)) -> Result<Captured, Error> {
        let output = self.output.take().expect("a program is recorded once");
        let Recorded { has_gl_calls, completed, triggered } = self.collector.record(&mut self.program, output, tell)?;
        let empty = (!has_gl_calls).then(|| diagnosis::explain(self.capture, &self.folder.journal()));
        Ok(Captured { status: self.program.status, empty, completed, triggered })
    }

    pub fn has_ended(&self) -> bool {
        self.program.status.is_some()
    }

    /// Waits for the program to end. From then on, the signals that were passed on to it end this process.
    pub fn wait(self) -> ExitStatus {
        let status = self.collector.wait(self.program);
        drop(self.folder);
        signals::release();
        status
    }
}

/// Whether the kernel can track writes to persistently mapped buffers. Without that, capture compares their bytes.
pub fn kernel_tracks_maps() -> io::Result<()> {
    unusual_calls::probe().unwrap_or_else(|| Err(io::Error::other("a seccomp filter kills a process that asks")))
}
