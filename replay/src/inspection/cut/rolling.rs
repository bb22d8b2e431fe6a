//! Cuts one frame after another out of a replay that keeps running, so that a later frame costs only the way to it.

use std::io::Write;

use glreel_stream::compose::Composer;
use glreel_stream::{FrameNumber, FrameSet, Process, ProcessWriter};

use super::marks::{Reader, Scout};
use super::{Cut, Cutter, Error, Request, Run};
use crate::Options;

/// It holds a replayer, and so must stay on its thread and be the only one there.
pub struct Rolling {
    process: Process,
    options: Options,
    /// With the frame that it has reached.
    scout: Option<(Scout, FrameNumber)>,
    run: Option<(Run, Reader)>,
}

impl Rolling {
    pub fn new(process: Process, options: Options) -> Self {
        Self { process, options, scout: None, run: None }
    }

    /// Writes a cut that keeps every object. `None` if `go_on`, which is told the frame reached, gave up on the way.
    pub fn write<W: Write + 'static>(
        &mut self,
        frame: FrameNumber,
        out: &mut Composer<ProcessWriter<W>>,
        go_on: &dyn Fn(FrameNumber) -> bool,
    ) -> Result<Option<Cut>, Error> {
        let process = &self.process;
        let behind = self.scout.take().filter(|&(_, reached)| reached < frame);
        let mut scout = behind.map_or_else(|| Scout::new(process), |(scout, _)| scout);
        let stretch = scout.stretch((frame, frame), None)?;
        self.scout = Some((scout, frame));
        let (mut run, mut reader) = match self.run.take().filter(|(_, reader)| reader.next_mark() <= stretch.snapshot) {
            Some(running) => running,
            None => (Run::new(process, &self.options)?, Reader::new(process.records())),
        };
        while reader.next_mark() < stretch.snapshot {
            if !go_on(reader.next_mark().frame) {
                self.run = Some((run, reader));
                return Ok(None);
            }
            run.apply(&reader.next()?)?;
        }
        let frames = &FrameSet::of(std::slice::from_ref(&(frame.0..frame.0 + 1))).ok_or(Error::EndsEarly)?;
        let request = &Request { frames, from_call: None, keep_all: true, options: self.options.clone() };
        let mut cutter = Cutter { process, request, out, progress: &drop, cut: Cut::default() };
        cutter.stretch(&stretch, &mut run, &mut reader)?;
        let cut = Cut { driver: run.replayer.driver(), diagnostics: run.replayer.diagnostics().to_vec(), ..cutter.cut };
        self.run = Some((run, reader));
        Ok(Some(cut))
    }
}
