//! The arguments that name a point of a capture.

use anyhow::Result;
use glreel_session::Stop;
use glreel_stream::{FrameSet, Process};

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
