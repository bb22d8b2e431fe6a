//! The arguments of every command that reads a capture: the file, the process in it, and what ends a frame.

use std::path::PathBuf;

use anyhow::Result;
use glreel_session::{Capture, OpenOptions, capture};
use glreel_stream::FrameEnd;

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
}

impl Traces {
    pub fn options(self) -> glreel_import::Options {
        let mut options = glreel_import::Options::default();
        options.like_apitrace = self.like_apitrace;
        options
    }

    pub fn open_options(self, process: Option<usize>, frame_end: Option<FrameEnd>) -> OpenOptions {
        let mut options = OpenOptions::default();
        (options.process, options.frame_end, options.import) = (process, frame_end, self.options());
        options
    }
}

impl Input {
    pub fn options(&self) -> OpenOptions {
        self.traces.open_options(self.process, self.frame_end)
    }

    pub fn read<T>(&self, work: impl FnOnce(&Capture) -> Result<T>) -> Result<T> {
        capture::read(&self.file, self.options(), work)
    }
}
