//! Cuts frames out of a capture: replays up to them, writes a snapshot as their set-up, and copies them.
//! `docs/cut.md` gives the reasons.

mod error;
mod evidence;
mod full_replay;
mod lead_in;
mod reader;
mod state;

use std::io::Write;

pub use glreel_inspect::snapshot::Shortfall;
use glreel_replay::Options;
use glreel_stream::{CallNumber, FrameNumber, FrameSet, Process, ProcessWriter, compose::Composer};

pub use error::Error;
pub use evidence::Evidence;
pub use full_replay::Cut;
use full_replay::FullReplay;
use lead_in::Lookahead;

pub struct Request<'a> {
    pub frames: &'a FrameSet,
    /// Where in the first frame to start, if not at its first call.
    pub from_call: Option<CallNumber>,
    /// Whether to keep the objects that the frames never touch.
    pub keep_all: bool,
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

/// Cuts one frame after another out of a replay that keeps running, so that a later frame costs only the way to it.
/// It holds a replayer, and so must stay on its thread and be the only one there.
pub struct Rolling {
    process: Process,
    options: Options,
    /// The lookahead, with the frame that it has reached.
    lookahead: Option<(Lookahead, FrameNumber)>,
    replay: Option<FullReplay>,
}

impl Rolling {
    /// No replay starts until the first cut.
    pub fn new(process: Process, options: Options) -> Self {
        Self { process, options, lookahead: None, replay: None }
    }

    /// Writes a cut that keeps every object. `None` if `go_on`, which is told the frame reached, gave up on the way.
    pub fn write<W: Write + 'static>(
        &mut self,
        frame: FrameNumber,
        out: &mut Composer<ProcessWriter<W>>,
        go_on: &dyn Fn(FrameNumber) -> bool,
    ) -> Result<Option<Cut>, Error> {
        let process = &self.process;
        let behind = self.lookahead.take().filter(|&(_, reached)| reached < frame);
        let mut lookahead = behind.map_or_else(|| Lookahead::new(process), |(lookahead, _)| lookahead);
        let segment = lookahead.segment((frame, frame), None)?;
        self.lookahead = Some((lookahead, frame));
        let running = self.replay.take().filter(|replay| replay.next_mark() <= segment.snapshot);
        let mut replay = running.map_or_else(|| FullReplay::new(process, &self.options), Ok)?;
        while replay.next_mark() < segment.snapshot {
            if !go_on(replay.next_mark().frame) {
                self.replay = Some(replay);
                return Ok(None);
            }
            replay.step()?;
        }
        let mut cut = Cut::default();
        replay.cut(&segment, true, out, &mut cut, &drop)?;
        self.replay = Some(replay);
        Ok(Some(cut))
    }
}
