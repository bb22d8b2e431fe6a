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

use crate::checkpoints::Cache;
pub use error::Error;
pub use evidence::Evidence;
pub(crate) use evidence::Scope;
pub use full_replay::Cut;
use full_replay::FullReplay;
use lead_in::{Lookahead, Segment};
pub(crate) use reader::Reader;
pub(crate) use state::ModelState;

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
        let (mut cutter, mut from_call) = (Cutter::new(process, request.options.clone())?, request.from_call);
        let mut cut = Self::default();
        for frames in request.frames.runs() {
            let segment = cutter.segment(frames, from_call.take())?;
            cutter.replay.cut(&segment, request.keep_all, out, &mut cut, &|frame| (progress(frame), true).1)?;
        }
        Ok(cut)
    }
}

/// Cuts one frame after another out of a replay that keeps running, so that a later frame costs only the way to it.
/// It holds a replayer, and so must stay on its thread and be the only one there.
pub(crate) struct Cutter {
    process: Process,
    replay: FullReplay,
    lookahead: Option<Ahead>,
}

struct Ahead {
    lookahead: Lookahead,
    /// The frame of the checkpoint that it began at, and the last frame that it may have read.
    resumed_at: Option<FrameNumber>,
    reached: FrameNumber,
}

impl Cutter {
    pub fn new(process: &Process, options: Options) -> Result<Self, Error> {
        Ok(Self { process: process.clone(), replay: FullReplay::new(process, options)?, lookahead: None })
    }

    pub fn cache(&self) -> Option<&Cache> {
        self.replay.cache.as_ref()
    }

    fn segment(&mut self, frames: (FrameNumber, FrameNumber), from_call: Option<CallNumber>) -> Result<Segment, Error> {
        let (process, cache, (first, reached)) = (&self.process, self.replay.cache.as_ref(), frames);
        let from_start = || Ahead { lookahead: Lookahead::new(process), resumed_at: None, reached };
        let from_checkpoint = || {
            let (frame, resumed) = cache?.records_toward(process, first)?;
            Some(Ahead { lookahead: Lookahead::new(&resumed), resumed_at: Some(frame), reached })
        };
        let is_near =
            |it: &Ahead| it.reached < first && cache.is_none_or(|cache| !cache.has_shortcut(it.reached, first));
        let mut ahead = self.lookahead.take().filter(is_near).or_else(from_checkpoint).unwrap_or_else(from_start);
        let mut segment = ahead.lookahead.segment(frames, from_call)?;
        // The marks of a checkpoint's own frame count its set-up too.
        if Some(segment.snapshot.frame) <= ahead.resumed_at {
            ahead = from_start();
            segment = ahead.lookahead.segment(frames, from_call)?;
        }
        self.lookahead = Some(Ahead { reached, ..ahead });
        Ok(segment)
    }

    /// Writes a cut that keeps every object. `None` if `go_on`, which is told the frame reached, gave up on the way.
    pub fn write<W: Write + 'static>(
        &mut self,
        frame: FrameNumber,
        out: &mut Composer<ProcessWriter<W>>,
        go_on: &dyn Fn(FrameNumber) -> bool,
    ) -> Result<Option<Cut>, Error> {
        let (segment, mut cut) = (self.segment((frame, frame), None)?, Cut::default());
        Ok(self.replay.cut(&segment, true, out, &mut cut, go_on)?.then_some(cut))
    }
}
