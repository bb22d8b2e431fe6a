//! The arguments that commands share: the capture to read, a point in it, and the device to replay on.

use std::path::PathBuf;

use anyhow::Result;
use glreel_replay::Options;
use glreel_session::{Capture, OpenOptions, Stop, capture};
use glreel_stream::{FrameEnd, FrameSet, Process};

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

#[derive(clap::Args)]
pub struct Device {
    /// The device that replays: its number in `glreel doctor`, or part of its renderer's name
    /// [default: software for a .reel captured in software, or else the GPU most like its own]
    #[arg(long, value_name = "D")]
    device: Option<String>,
    /// Uses core-profile contexts, skipping and flagging legacy calls
    #[arg(long)]
    core: bool,
}

impl Device {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        (options.device, options.core) = (self.device.clone(), self.core);
        options
    }
}

#[derive(clap::Args)]
pub struct Point {
    /// Stops at the end of this frame: N or last
    #[arg(long, value_name = "N", value_parser = one_frame, group = "point")]
    frame: Option<FrameSet>,
    /// Stops just after this call, as `glreel calls` numbers them
    #[arg(long, value_name = "N", group = "point")]
    call: Option<u64>,
}

fn one_frame(text: &str) -> Result<FrameSet, &'static str> {
    let frames = text.parse::<FrameSet>().ok();
    frames.filter(|frames| frames.first() == frames.last()).ok_or("expected one frame number, or `last`")
}

impl Point {
    /// `None` if no point was given. Refuses a frame or call that the capture lacks.
    pub fn resolve(&self, process: &Process) -> Result<Option<Stop>> {
        match (&self.frame, self.call) {
            (_, Some(call)) => Stop::after(process, call).map(Some),
            (Some(frame), _) => {
                Stop::last_frame(process)?;
                Ok(Some(Stop::EndOf(frame.resolve(&process.frame_numbers())?.last())))
            }
            (None, None) => Ok(None),
        }
    }
}

/// Reads `X,Y`.
pub fn pixel(text: &str) -> Result<[u32; 2], &'static str> {
    let numbers = text.split_once(',').and_then(|(x, y)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?]));
    numbers.ok_or("expected a column and a row with a comma between, such as 240,150")
}

/// Reads `NAME=VALUE`.
pub fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
