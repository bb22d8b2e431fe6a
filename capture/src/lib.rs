//! Runs a program with the capture library inside it, and collects its OpenGL calls into a file.
//!
//! This crate serves only the `glreel` binary, so nothing here is a stable interface.

mod collector;
mod diagnosis;
mod drop_in;
mod error;
mod folder;
mod output;
mod triggers;

use std::{ffi::OsString, path::PathBuf, process::Command};

pub use glreel_link::options::{Choice, Demand, Options};
pub use glreel_os::keyboard::Key;

pub use collector::{Captured, Running};
pub use diagnosis::{Cause, Prediction, predict};
pub use error::Error;
pub use triggers::Waiting;

use glreel_os::program::locate;
use output::Output;

/// A capture to be made.
#[derive(Debug)]
pub struct Capture {
    pub output: PathBuf,
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub options: Options,
    /// Whether the user starts the program, which then loads the library from its own folder.
    pub drop_in: bool,
    /// What triggers a frame in the program's window.
    pub key: Option<Key>,
}

impl Capture {
    /// Fails if the output cannot be written, or must not be.
    pub fn check_output(&self) -> Result<(), Error> {
        Output::prepare(&self.output, &self.program, &self.arguments).map(drop)
    }

    pub fn start(&self) -> Result<Running, Error> {
        let output = Output::prepare(&self.output, &self.program, &self.arguments)?;
        Running::start(Command::new(locate(self.program.as_ref())).args(&self.arguments), self, output)
    }
}
