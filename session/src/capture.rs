//! An open capture, with the process in it that is read.

use std::{path::Path, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, bail};
use glreel_stream::{FrameEnd, Process, Reel};

use crate::console::note;

/// How to read a capture. Start from the default.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// The process to read. By default it is the one with most frames.
    pub process: Option<usize>,
    /// What ends a frame, if not what the capture suggests.
    pub frame_end: Option<FrameEnd>,
    /// How to read a `.trace`.
    pub import: glreel_import::Options,
}

/// An open `.reel` or `.trace`, and one of its processes. It is cheap to clone.
#[derive(Clone)]
pub struct Capture {
    path: PathBuf,
    reel: Arc<Reel>,
    /// The process and its number, unless the file has none.
    chosen: Option<(usize, Process)>,
}

impl Capture {
    /// Reads only the index of a `.reel`, but converts the whole of a `.trace`.
    pub fn open(path: impl AsRef<Path>, options: OpenOptions) -> Result<Self> {
        let path = path.as_ref();
        let open =
            || Self::from_reel(path, glreel_import::open(path, options.import)?, options.process, options.frame_end);
        open().with_context(|| path.display().to_string())
    }

    /// Opens the one process of a `.reel` that has no name yet. `path` is for messages.
    pub fn of_file(path: &Path, file: std::fs::File, frame_end: Option<FrameEnd>) -> Result<Self> {
        Self::from_reel(path, Reel::from_file(file)?, Some(0), frame_end)
    }

    pub(crate) fn from_reel(
        path: &Path,
        reel: Reel,
        process: Option<usize>,
        frame_end: Option<FrameEnd>,
    ) -> Result<Self> {
        let choose = |number: usize| match (reel.processes().get(number), reel.processes().len()) {
            (Some(found), _) => Ok((number, found.clone().with_frame_end(frame_end.unwrap_or(found.frame_end())))),
            (_, 0) => bail!("process {number} is out of range: the capture has none"),
            (_, count) => bail!("process {number} is out of range: the capture has processes 0 to {}", count - 1),
        };
        let chosen = process.or(reel.main_process()).map(choose).transpose()?;
        Ok(Self { path: path.to_owned(), reel: Arc::new(reel), chosen })
    }

    /// The file that was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The whole file, with all its processes.
    pub fn reel(&self) -> &Reel {
        &self.reel
    }

    /// The process that is read. It fails for a capture that has none.
    pub fn process(&self) -> Result<&Process> {
        self.chosen.as_ref().map(|(_, process)| process).context("the capture holds no OpenGL calls")
    }

    /// The number of that process.
    pub fn process_number(&self) -> Option<usize> {
        self.chosen.as_ref().map(|&(number, _)| number)
    }

    /// Why the trace behind the capture was not whole, whether or not it has been imported.
    pub fn cut_short(&self) -> Option<&str> {
        self.reel.info().imported.as_ref()?.cut_short.as_deref()
    }

    /// Why the capture is not whole: its damage, or else why its trace was cut short.
    pub fn damage(&self) -> Option<String> {
        self.reel.damage().map(ToString::to_string).or(self.cut_short().map(str::to_owned))
    }
}

/// Runs `work` on a capture, and puts the file's name before any error.
///
/// Notes on damage and on other processes follow the work, so that an error is the only line on stderr.
pub fn read<T>(path: &Path, options: OpenOptions, work: impl FnOnce(&Capture) -> Result<T>) -> Result<T> {
    let capture = Capture::open(path, options)?;
    let result = work(&capture).map_err(|error| match capture.reel.damage() {
        // The damage may be why a frame is missing.
        Some(damage) => anyhow::anyhow!("{error:#} (the file is {damage})"),
        None => error,
    });
    let result = result.with_context(|| path.display().to_string())?;
    tell_caveats(&capture, options);
    Ok(result)
}

fn tell_caveats(capture: &Capture, options: OpenOptions) {
    let (file, count) = (capture.path.display(), capture.reel.processes().len());
    for reason in capture.reel.damage().map(ToString::to_string).as_deref().into_iter().chain(capture.cut_short()) {
        note(format_args!("{file}: warning: {reason}; only what comes before was read"));
    }
    if let (Some((number, process)), None, 2..) = (&capture.chosen, options.process, count) {
        let program = process.executable();
        note(format_args!(
            "{file}: read process {number} ({program}), which has most frames of {count}; --process N chooses another"
        ));
    }
}
