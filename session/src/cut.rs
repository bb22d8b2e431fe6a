//! Cuts frames out of a capture: replays up to them, writes a snapshot as their set-up, and copies them.
//! `docs/cut.md` gives the reasons.

mod error;
mod evidence;
mod full_replay;
mod lead_in;
mod reader;
mod rolling;
mod scope;
mod state;
mod written;

use std::io::Write;

pub use glreel_inspect::snapshot::Shortfall;
use glreel_replay::Options;
use glreel_stream::compose::Composer;
use glreel_stream::{CallNumber, FrameNumber, FrameSet, Process, ProcessWriter};

pub use error::Error;
pub use evidence::Evidence;
use full_replay::FullReplay;
use lead_in::Lookahead;
pub use rolling::Rolling;
pub use written::Cut;

/// What to cut.
pub struct Request<'a> {
    /// The frames to keep.
    pub frames: &'a FrameSet,
    /// Where in the first frame to start, if not at its first call.
    pub from_call: Option<CallNumber>,
    /// Whether to keep the objects that the frames never touch.
    pub keep_all: bool,
    /// How to replay the capture.
    pub options: Options,
}

impl Cut {
    /// Writes the records of the cut. `progress` is told the frame that the replay has reached.
    pub fn write<W: Write + 'static>(
        process: &Process,
        request: &Request,
        out: &mut Composer<ProcessWriter<W>>,
        progress: &dyn Fn(FrameNumber),
    ) -> Result<Self, Error> {
        let (mut lookahead, mut from_call) = (Lookahead::new(process), request.from_call);
        let segments = request.frames.runs().into_iter().map(|frames| lookahead.segment(frames, from_call.take()));
        let segments = segments.collect::<Result<Vec<_>, _>>()?;
        drop(lookahead);
        let (mut replay, mut cut) = (FullReplay::new(process, &request.options)?, Self::default());
        for segment in &segments {
            // A lead-in may reach back into the segment before. A thread can have only one replayer at a time.
            if replay.next_mark() > segment.snapshot {
                drop(replay);
                replay = FullReplay::new(process, &request.options)?;
            }
            replay.cut(segment, request.keep_all, out, &mut cut, progress)?;
        }
        Ok(cut)
    }
}
