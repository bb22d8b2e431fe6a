//! Reads apitrace's `.trace` files as glreel captures, with no driver. `docs/apitrace.md` says what is inferred.
//!
//! A trace tells some things only later than a capture needs them, such as a uniform's location. So it is read twice
//! by the same translator: first to learn those things, and then to write.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

// Parsing, and the state that a translation keeps.
mod bindings;
mod config;
mod error;
mod lookahead;
mod trace;
mod translator;
mod windows;

// What each call does with that state, and the loop that leads there.
mod dispatch;
mod gl;
mod window_system;

#[cfg(feature = "script")]
pub mod script;

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::Path;

use glreel_stream::{CaptureInfo, Ending, Imported, ProcessInfo, ProcessWriter, Reel, compose::Composer};

pub use error::Error;
use lookahead::Lookahead;
use trace::Trace;
pub use translator::Options;
use translator::Translator;

/// Opens a `.reel`, or a `.trace` by way of a temporary file that has no name.
pub fn open(path: impl AsRef<Path>, options: Options) -> Result<Reel, Error> {
    let file = File::open(path)?;
    match Reel::from_file(file.try_clone()?) {
        Err(glreel_stream::Error::Foreign) => {}
        opened => return Ok(opened?),
    }
    let no_room = |error| Error::Temporary { folder: std::env::temp_dir(), error };
    let converted = tempfile::tempfile().map_err(no_room)?;
    match convert(&file, BufWriter::new(&converted), options, &|_| {}) {
        Ok(()) => Ok(Reel::from_file(converted)?),
        Err(Error::Write(error)) => Err(no_room(error)),
        Err(error) => Err(error),
    }
}

/// Writes a trace as a `.reel`. `progress` is told how much is done, from 0 to 1.
pub fn convert(trace: &File, out: impl Write, options: Options, progress: &dyn Fn(f64)) -> Result<(), Error> {
    let (len, mut lookahead) = (trace.metadata()?.len().max(1) as f64, Lookahead::default());
    let tell = |pass: f64| progress((pass + (&mut &*trace).stream_position().unwrap_or(0) as f64 / len) / 2.0);

    let mut first_pass = Trace::open(trace)?.without_blobs();
    dispatch::run(&mut Translator::new(&mut lookahead, None, options), &mut first_pass, &|| tell(0.0))?;
    let (header, cut_short) = first_pass.finish()?;

    let capture = CaptureInfo {
        edits: Vec::new(),
        glreel: env!("CARGO_PKG_VERSION").to_owned(),
        command: header.command,
        imported: Some(Imported { format: header.version, container: header.container.to_owned(), cut_short }),
    };
    let process = ProcessInfo { executable: header.executable, ..ProcessInfo::default() };
    let mut out = Composer::new(ProcessWriter::new(out, capture, process).map_err(Error::Write)?);
    let mut calls = Trace::open(trace)?;
    dispatch::run(&mut Translator::new(&mut lookahead, Some(&mut out), options), &mut calls, &|| tell(1.0))?;
    calls.finish()?;
    out.into_sink().finish(Ending::default()).map(drop).map_err(Error::Write)
}
