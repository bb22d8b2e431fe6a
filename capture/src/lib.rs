//! Runs a program with the capture library preloaded, and collects its OpenGL calls into a file.
//!
//! This crate serves only the `glreel` binary, so nothing here is a stable interface.

mod collector;
mod diagnosis;
mod error;
mod folder;
mod output;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};

pub use glreel_link::options::{Choice, Options};
use glreel_os::files::size_limit_allows;
use glreel_os::program::Program;
use glreel_os::signals::Triggers;
use glreel_stream::FrameNumber;

pub use diagnosis::{Cause, Prediction, predict};
pub use error::Error;

use collector::{Collector, Recorded};
use folder::Folder;
use output::Output;

/// A capture to be made.
#[derive(Debug)]
pub struct Capture {
    pub output: PathBuf,
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub options: Options,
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

/// A program that has been started. Until it has ended, this process passes Ctrl-C and its like on to it.
pub struct Running<'a> {
    capture: &'a Capture,
    folder: Folder,
    collector: Collector,
    program: Program,
    /// `record` takes this.
    output: Option<Output>,
}

impl Capture {
    /// Fails if the output cannot be written, or must not be.
    pub fn check_output(&self) -> Result<(), Error> {
        Output::prepare(&self.output, &self.program, &self.arguments).map(drop)
    }

    pub fn start(&self) -> Result<Running<'_>, Error> {
        let output = Output::prepare(&self.output, &self.program, &self.arguments)?;
        if !size_limit_allows(glreel_link::ring::SIZE) {
            return Err(Error::FileSizeLimit);
        }
        let folder = Folder::create()?;
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).env(glreel_link::FOLDER_VARIABLE, folder.path()).envs(self.options.variables());
        let triggers = matches!(self.options.choice, Some(Choice::Triggered)).then(Triggers::install).transpose()?;
        if triggers.as_ref().is_some_and(Triggers::reads_terminal) {
            // Two readers of one terminal would each get some of its lines.
            command.stdin(Stdio::null());
        }
        let collector = Collector::new(folder.path(), triggers)?;
        let program = Program::start(&mut command, &folder.library()).map_err(|error| Error::Program {
            program: self.program.clone(),
            error: diagnosis::explain_failed_start(self.program.as_ref(), error),
        })?;
        Ok(Running { capture: self, folder, collector, program, output: Some(output) })
    }
}

impl Running<'_> {
    /// Finishes the file once the program has ended, along with each of its children that uses GL, or once the last
    /// wanted frame has. `tell` hears of each frame that a trigger chooses.
    pub fn record(&mut self, mut tell: impl FnMut(FrameNumber)) -> Result<Captured, Error> {
        let output = self.output.take().expect("a program is recorded once");
        let Recorded { has_gl_calls, completed, triggered } =
            self.collector.record(&mut self.program, output, &mut tell)?;
        let empty = (!has_gl_calls).then(|| diagnosis::explain(self.capture.program.as_ref(), &self.folder.journal()));
        Ok(Captured { status: self.program.status(), empty, completed, triggered })
    }

    pub fn has_ended(&self) -> bool {
        self.program.status().is_some()
    }

    /// Waits for the program to end. From then on, Ctrl-C and its like end this process again.
    pub fn wait(mut self) -> ExitStatus {
        let status = self.collector.wait(&mut self.program);
        drop(self.folder);
        self.collector.release_interrupts();
        status
    }
}
