//! The point of a capture at which to dump, and the replay up to it.

use anyhow::{Context, Result, bail, ensure};
use glreel_replay::Replayer;
use glreel_state_model::Model;
use glreel_stream::{CallNumber, FrameNumber, FrameSet, Place, Process};

use crate::progress::Progress;

#[derive(clap::Args)]
pub struct Point {
    /// Dumps at the end of this frame: N or last
    // Not the end of the capture, as a program's objects are gone after a clean exit.
    #[arg(long, value_name = "N", default_value = "last", value_parser = one_frame)]
    frame: FrameSet,
    /// Dumps just after this call, as `glreel calls` numbers them
    #[arg(long, value_name = "N", conflicts_with = "frame")]
    call: Option<u64>,
}

fn one_frame(text: &str) -> Result<FrameSet, &'static str> {
    let frames = text.parse::<FrameSet>().ok();
    frames.filter(|frames| frames.first() == frames.last()).ok_or("expected one frame number, or `last`")
}

#[derive(Clone, Copy)]
pub enum Stop {
    EndOf(FrameNumber),
    After(CallNumber),
}

impl Point {
    /// Refuses a frame or call that the capture lacks.
    pub fn resolve(&self, process: &Process) -> Result<Stop> {
        let last = process.calls().checked_sub(1).context("the capture holds no OpenGL calls")?;
        match self.call {
            Some(call) if call <= last => Ok(Stop::After(CallNumber(call))),
            Some(call) => bail!("call {call} is out of range: the capture has calls 0 to {last}"),
            None => {
                ensure!(process.frames() > 0, "the capture has no whole frame; give --call, from 0 to {last}");
                Ok(Stop::EndOf(self.frame.resolve(process.frames())?.last()))
            }
        }
    }
}

impl Stop {
    /// Gives both the same records, and returns the place of the last.
    pub fn replay(self, process: &Process, replayer: &mut Replayer, model: &mut Model) -> Result<Place> {
        let (Self::EndOf(FrameNumber(last)) | Self::After(CallNumber(last))) = self;
        let (mut records, progress) = (process.records(), Progress::new("replaying", last + 1));
        loop {
            let record = records.next_record()?.context("the capture ends sooner than its index says")?;
            replayer.apply(&record)?;
            model.apply(&record);
            let place = record.place();
            // Notes and memory records have the place of the call that they precede, so only the next place tells.
            let done = match self {
                Self::EndOf(_) => records.place().frame.0,
                Self::After(_) => records.place().call.0,
            };
            if done > last {
                return Ok(place);
            }
            progress.set(done);
        }
    }
}
