//! Runs a program with the capture library preloaded, and collects its OpenGL calls into a file.

mod collector;
mod diagnosis;
mod folder;
mod output;
mod signals;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

pub use diagnosis::{Cause, Prediction, predict};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot run {program:?}: {error}")]
    Program { program: OsString, error: io::Error },
    #[error("cannot write {path:?}: {error}")]
    Output { path: PathBuf, error: io::Error },
    #[error("cannot set up the capture: {0}")]
    SetUp(#[from] io::Error),
}

/// A capture to be made.
#[derive(Debug)]
#[non_exhaustive]
pub struct Capture {
    pub output: PathBuf,
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// Whether to store a hash of each frame and readback, for a replay to be verified against.
    pub digests: bool,
    /// Whether to check the bindings before each call, and record the binds that escaped the hooks.
    pub reconcile: bool,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Captured {
    pub status: ExitStatus,
    /// Why no GL was recorded. The output is then left as it was.
    pub empty: Option<Cause>,
}

impl Capture {
    pub fn new(output: impl Into<PathBuf>, program: impl Into<OsString>) -> Self {
        Self { output: output.into(), program: program.into(), arguments: Vec::new(), digests: false, reconcile: false }
    }

    /// Runs the program until it has ended, along with each of its children that uses GL.
    ///
    /// From here on this process handles SIGINT, SIGTERM, SIGHUP and SIGQUIT, by passing them to the program.
    pub fn run(&self) -> Result<Captured, Error> {
        let output = output::Output::prepare(self)?;
        let folder = folder::Folder::create()?;
        let mut command = Command::new(&self.program);
        command
            .args(&self.arguments)
            .env("LD_PRELOAD", folder.preload())
            .env(glreel_link::FOLDER_VARIABLE, folder.path());
        for (variable, set) in
            [(glreel_link::DIGESTS_VARIABLE, self.digests), (glreel_link::RECONCILE_VARIABLE, self.reconcile)]
        {
            command.env(variable, if set { "1" } else { "0" });
        }
        let collector = collector::Collector::new(&folder, output)?;
        let child = command.spawn().map_err(|error| Error::Program {
            program: self.program.clone(),
            error: diagnosis::explain_failed_start(self.program.as_ref(), error),
        })?;
        let (status, recorded) = collector.run(child)?;
        Ok(Captured { status, empty: (!recorded).then(|| diagnosis::explain(self, &folder.journal())) })
    }
}

/// Whether the kernel can track writes to persistently mapped buffers. Without that, capture compares their bytes.
pub fn kernel_tracks_maps() -> io::Result<()> {
    glreel_link::pages::Tracker::new().map(drop)
}
