//! The arguments of every command that reads a capture: the file, the process in it, and what ends a frame.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use glreel_stream::{FrameEnd, Process, Reel};

use crate::print;

#[derive(clap::Args)]
pub struct Input {
    /// The capture: a .reel file, or a .trace of apitrace
    pub file: PathBuf,
    /// The process to read, as `glreel info` numbers them [default: the one with most frames]
    #[arg(long, value_name = "N")]
    process: Option<usize>,
    /// What ends a frame: any of swap, read-pixels, finish and flush, with commas
    /// [default: swap; with no swaps, read-pixels,finish; with none of those, flush]
    #[arg(long, value_name = "LIST")]
    frame_end: Option<FrameEnd>,
    #[command(flatten)]
    pub traces: Traces,
}

/// How to read a `.trace`.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct Traces {
    /// Gives the windows of a .trace the size and format that apitrace's replayer would, so that its checksums hold
    #[arg(long)]
    pub like_apitrace: bool,
    #[arg(skip)]
    pub samples_like_glretrace: bool,
}

impl Traces {
    pub fn options(self) -> glreel_import::Options {
        let mut options = glreel_import::Options::default();
        options.like_apitrace = self.like_apitrace;
        options.samples_like_glretrace = self.samples_like_glretrace;
        options
    }
}

/// Why the trace behind a capture was not whole.
pub fn cut_short(reel: &Reel) -> Option<&str> {
    reel.info().imported.as_ref()?.cut_short.as_deref()
}

pub struct Opened {
    pub reel: Reel,
    /// The chosen process and its number, unless the file has none.
    pub chosen: Option<(usize, Process)>,
}

impl Opened {
    /// False for a damaged file, and for a trace that was cut off, imported or not.
    pub fn is_whole(&self) -> bool {
        self.reel.damage().is_none() && cut_short(&self.reel).is_none()
    }

    pub fn process(&self) -> Result<&Process> {
        self.chosen.as_ref().map(|(_, process)| process).context("the capture holds no OpenGL calls")
    }
}

impl Input {
    pub fn new(file: &std::path::Path, process: Option<usize>, frame_end: Option<FrameEnd>) -> Self {
        Self { file: file.to_owned(), process, frame_end, traces: Traces::default() }
    }

    /// Another capture, read in the same way.
    pub fn with_file(&self, file: &std::path::Path) -> Self {
        Self { file: file.to_owned(), ..*self }
    }

    /// Runs `work` on the capture, and puts the file's name before any error.
    ///
    /// Notes on damage and on other processes follow the work, so that an error is the only line on stderr.
    pub fn read<T>(&self, work: impl FnOnce(&Opened) -> Result<T>) -> Result<T> {
        let name = || self.file.display().to_string();
        let reel = glreel_import::open(&self.file, self.traces.options()).with_context(name)?;
        let opened = Opened { chosen: self.choose(&reel).with_context(name)?, reel };
        let result = match (work(&opened), opened.reel.damage()) {
            // The damage may be why a frame is missing.
            (Err(error), Some(damage)) => Err(anyhow::anyhow!("{error:#} (the file is {damage})")),
            (result, _) => result,
        };
        result.with_context(name).inspect(|_| self.print_notes(&opened))
    }

    fn choose(&self, reel: &Reel) -> Result<Option<(usize, Process)>> {
        let Some(number) = self.process.or(reel.main_process()) else { return Ok(None) };
        let Some(process) = reel.processes().get(number) else {
            match reel.processes().len() {
                0 => bail!("process {number} is out of range: the capture has none"),
                count => bail!("process {number} is out of range: the capture has processes 0 to {}", count - 1),
            }
        };
        Ok(Some((number, process.clone().with_frame_end(self.frame_end.unwrap_or(process.frame_end())))))
    }

    fn print_notes(&self, Opened { reel, chosen }: &Opened) {
        let (file, count) = (self.file.display(), reel.processes().len());
        if let Some(damage) = reel.damage() {
            print::note(format_args!("{file}: warning: {damage}; only what comes before was read"));
        }
        if let Some(reason) = cut_short(reel) {
            print::note(format_args!("{file}: warning: {reason}; only what comes before was read"));
        }
        if let (Some((number, process)), None, 2..) = (chosen, self.process, count) {
            print::note(format_args!(
                "{file}: read process {number} ({}), which has most frames of {count}; --process N chooses another",
                process.executable()
            ));
        }
    }
}
