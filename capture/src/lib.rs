//! Runs a program with the capture library inside it, and collects its OpenGL calls into a file.
//!
//! This crate serves only the `glreel` binary, so nothing here is a stable interface.

pub mod chosen;
mod collector;
mod diagnosis;
mod drop_in;
mod error;
mod folder;
mod output;
mod recorder;
mod triggers;

use std::{ffi::OsString, io, path::PathBuf, process::Command, sync::mpsc::Sender};

pub use glreel_link::options::Options;
pub use glreel_os::keyboard::Key;

pub use collector::{Captured, Running};
pub use diagnosis::{Cause, Prediction, predict};
pub use error::Error;
pub use triggers::Waiting;

use glreel_os::files::{Draft, followed, is_same_file};
use glreel_os::program::locate;
use glreel_stream::CaptureInfo;

use chosen::{Choice, Chosen, News};
use {output::Output, recorder::Recorder};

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
    /// Fails now, and not after the program has run, if the output cannot be written or must not be.
    fn prepare<T>(&self, begin: impl FnOnce(PathBuf, Draft, CaptureInfo) -> io::Result<T>) -> Result<T, Error> {
        let path = followed(&self.output);
        let words = || [&self.program].into_iter().chain(&self.arguments);
        let command = words().map(|word| word.to_string_lossy().into_owned()).collect();
        let info = CaptureInfo { glreel: env!("CARGO_PKG_VERSION").to_owned(), command, ..CaptureInfo::default() };
        let begun = Draft::beside(&path).and_then(|draft| {
            if words().map(PathBuf::from).chain(which::which(&self.program)).any(|input| is_same_file(&input, &path)) {
                return Err(io::Error::other("it is the program or one of its arguments"));
            }
            begin(path.clone(), draft, info)
        });
        begun.map_err(|error| Error::Output { path, error, left: String::new() })
    }

    fn start_with(&self, recorder: Box<dyn Recorder>, takes_triggers: bool) -> Result<Running, Error> {
        Running::start(
            Command::new(locate(self.program.as_ref())).args(&self.arguments),
            self,
            recorder,
            takes_triggers,
        )
    }

    /// Starts to record the whole run.
    pub fn start(&self) -> Result<Running, Error> {
        self.start_with(Box::new(self.prepare(Output::new)?), false)
    }

    /// Starts to record some frames. Their files are made beside the output, and come nameless with the news.
    pub fn start_choosing(&self, choice: &Choice, news: Sender<News>) -> Result<Running, Error> {
        let chosen =
            self.prepare(|path, _, info| Ok(Chosen::new(choice.clone(), self.options.frame_end, path, info, news)))?;
        self.start_with(Box::new(chosen), choice.takes_triggers())
    }
}
