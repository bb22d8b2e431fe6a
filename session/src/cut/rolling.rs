//! Cuts one frame after another out of a replay that keeps running, so that a later frame costs only the way to it.

use std::io::Write;

use glreel_replay::Options;
use glreel_stream::compose::Composer;
use glreel_stream::{FrameNumber, Process, ProcessWriter};

use super::error::Error;
use super::full_replay::FullReplay;
use super::lead_in::Lookahead;
use super::written::Cut;

/// A replay that cuts frames on request. It holds a replayer, and so must stay on its thread and be the only one there.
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
