//! Reads apitrace's `.trace` files as glreel captures, with no driver. `docs/apitrace.md` says what is inferred.
//!
//! A trace tells some things only later than a capture needs them, such as a uniform's location. So it is read twice
//! by the same translator: first to gather that hindsight, and then to write.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod gl;
mod hindsight;
mod output;
#[cfg(feature = "script")]
#[doc(hidden)]
pub mod script;
mod trace;
mod translator;
mod window;

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use glreel_stream::{CaptureInfo, Imported, ProcessInfo, ProcessWriter, Reel};

use hindsight::Hindsight;
use output::Output;
use trace::Trace;
use translator::Translator;

/// Why a file gives no capture. A trace that is cut short or damaged gives one of its whole calls.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused a read, or the memory for one.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is a `.reel` that cannot be read.
    #[error(transparent)]
    Reel(#[from] glreel_stream::Error),
    /// It is in neither format.
    #[error("not a glreel capture or an apitrace trace")]
    Foreign,
    /// It has this version of apitrace's format.
    #[error("written in apitrace's format {0}, newer than the 6 that this glreel reads: upgrade glreel")]
    Newer(u64),
    /// It is a trace of something other than OpenGL.
    #[error("a trace of {api} (it calls {function}), and glreel reads those of OpenGL on GLX, EGL and WGL")]
    OtherApi {
        /// Such as `Direct3D`.
        api: &'static str,
        /// The first call of it.
        function: String,
    },
    /// It has no whole call, for this reason.
    #[error("an apitrace trace with no whole call: {0}")]
    Empty(String),
    /// The output of [`convert`] failed.
    #[error("cannot write the converted trace: {0}")]
    Write(io::Error),
    /// The temporary file of [`open`] failed.
    #[error("cannot keep the converted trace in {}: {error}; set TMPDIR, or use `glreel import`", folder.display())]
    Temporary {
        /// Where temporary files go.
        folder: std::path::PathBuf,
        /// What the system said.
        error: io::Error,
    },
}

/// How to read a trace. Start from `Options::default()`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Gives windows the sizes and the format that apitrace's replayer would, even where the trace tells better, so
    /// that checksums which it made still hold.
    pub like_apitrace: bool,
    /// With that, keeps the samples that `glretrace` would. `eglretrace` gives every window one.
    pub samples_like_glretrace: bool,
}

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
    let (len, mut hindsight) = (trace.metadata()?.len().max(1) as f64, Hindsight::default());
    let tell = |pass: f64| progress((pass + (&mut &*trace).stream_position().unwrap_or(0) as f64 / len) / 2.0);

    let mut survey = Trace::open(trace)?.without_blobs();
    Translator::new(&mut hindsight, None, options).run(&mut survey, &|| tell(0.0))?;
    let (header, cut_short) = survey.finish()?;

    let capture = CaptureInfo {
        glreel: env!("CARGO_PKG_VERSION").to_owned(),
        command: header.command,
        imported: Some(Imported { format: header.version, container: header.container.to_owned(), cut_short }),
    };
    let process = ProcessInfo { executable: header.executable, ..ProcessInfo::default() };
    let mut out = Output::composer(ProcessWriter::new(out, capture, process).map_err(Error::Write)?);
    let mut calls = Trace::open(trace)?;
    Translator::new(&mut hindsight, Some(&mut out), options).run(&mut calls, &|| tell(1.0))?;
    calls.finish()?;
    out.into_sink().finish().map_err(Error::Write)
}
