//! A point of a capture, and the run up to it.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use glreel_stream::{CallNumber, FrameNumber, FrameSet, Place, Process, Record, Records};
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::console::Progress;

/// A point of a capture.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Stop {
    /// Just after the call that ends a frame.
    EndOf(FrameNumber),
    /// Just after a call.
    After(CallNumber),
    /// Just before a call.
    Before(CallNumber),
    /// Just before the first call of a function that matches a glob.
    BeforeMatch(String),
    /// Just before the first call that raised a GL error or had no context.
    BeforeError,
    /// After the last record.
    End,
}

/// Where a run stopped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stopped {
    /// The place of the call that it stopped before, or else of the last record that it took.
    pub place: Place,
    /// The text of the call that it stopped before.
    pub before: Option<String>,
}

fn last_call(process: &Process) -> Result<u64> {
    process.call_numbers().last().map(|calls| calls.end - 1).context("the capture holds no OpenGL calls")
}

/// Such as `0 to 9` or, in a cut, `40 to 59, 80 to 99`.
pub fn calls_in_words(process: &Process) -> String {
    Vec::from_iter(process.call_numbers().iter().map(|calls| format!("{} to {}", calls.start, calls.end - 1)))
        .join(", ")
}

/// How many of a capture's frames, or calls, come before this number. A cut's do not count from 0.
pub fn count_before(held: &[Range<u64>], number: u64) -> u64 {
    held.iter().map(|range| range.end.min(number).saturating_sub(range.start)).sum()
}

/// The numbers of two captures' frames, if each has only one and they differ. Such frames are compared all the same.
pub fn lone_frames(processes: [&Process; 2]) -> Option<[u64; 2]> {
    let [a, b] = processes.map(|process| {
        let held = process.frame_numbers();
        held.first().map(|frames| frames.start).filter(|_| count_before(&held, u64::MAX) == 1)
    });
    Some([a?, b?]).filter(|[a, b]| a != b)
}

impl Stop {
    /// Just after a call. It fails if the capture lacks that call.
    pub fn after(process: &Process, call: u64) -> Result<Self> {
        last_call(process)?;
        let is_held = process.call_numbers().iter().any(|calls| calls.contains(&call));
        ensure!(is_held, "call {call} is out of range: the capture has calls {}", calls_in_words(process));
        Ok(Self::After(CallNumber(call)))
    }

    /// The end of the last whole frame. It fails if there is none.
    pub fn last_frame(process: &Process) -> Result<Self> {
        last_call(process)?;
        let frames = FrameSet::of(&process.frame_numbers()).with_context(|| {
            format!("the capture has no whole frame; give --call, from {}", calls_in_words(process))
        })?;
        Ok(Self::EndOf(frames.last()))
    }

    /// Where a [`Self::BeforeMatch`] or [`Self::BeforeError`] first applies within one frame.
    pub fn within(&self, process: &Process, frame: FrameNumber) -> Result<Self> {
        let (mut records, glob) = (process.records().skip_bulk_data().starting_near(frame), self.glob());
        while let Some(record) = records.next_record()?.filter(|record| record.place().frame <= frame) {
            if record.place().frame == frame && self.is_before(&record, &glob) {
                return Ok(Self::Before(record.place().call));
            }
        }
        match self {
            Self::BeforeMatch(glob) => bail!("no call of frame {frame} matches `{glob}`, so there is nowhere to break"),
            _ => bail!("no call of frame {frame} raised an error, so there is nowhere to break"),
        }
    }

    fn glob(&self) -> WildMatch {
        WildMatch::new(if let Self::BeforeMatch(glob) = self { glob } else { "" })
    }

    /// Gives `take` each record up to here, without its bulk data. It needs no driver.
    pub fn read(&self, process: &Process, take: &mut dyn FnMut(&Record)) -> Result<Stopped> {
        self.run(process, &mut process.records().skip_bulk_data(), "reading", &mut |record| {
            take(record);
            Ok(())
        })
    }

    /// The frame that it lies in, where that can be told without reading the whole capture.
    pub(crate) fn frame(&self, process: &Process) -> Option<FrameNumber> {
        let held = process.frame_numbers();
        match *self {
            Self::EndOf(frame) => held.iter().any(|frames| frames.contains(&frame.0)).then_some(frame),
            Self::After(call) | Self::Before(call) => process.frame_of(call).ok()?,
            Self::End => held.last().map(|frames| FrameNumber(frames.end - 1)),
            Self::BeforeMatch(_) | Self::BeforeError => None,
        }
    }

    /// Whether a run that has taken the record at `place` can still go on to here.
    pub(crate) fn is_beyond(&self, place: Place) -> bool {
        match *self {
            Self::EndOf(frame) => (place.frame, place.ends_frame) < (frame, true),
            Self::After(call) | Self::Before(call) => place.call < call,
            Self::BeforeMatch(_) | Self::BeforeError => false,
            Self::End => true,
        }
    }

    pub(crate) fn run(
        &self,
        process: &Process,
        records: &mut Records,
        doing: &'static str,
        take: &mut dyn FnMut(&Record) -> Result<()>,
    ) -> Result<Stopped> {
        let glob = self.glob();
        let (total, in_frames) = match *self {
            Self::EndOf(FrameNumber(last)) => (last + 1, true),
            Self::After(CallNumber(last)) | Self::Before(CallNumber(last)) => (last + 1, false),
            _ => (u64::MAX, false),
        };
        let held = if in_frames { process.frame_numbers() } else { process.call_numbers() };
        let (progress, mut place) = (Progress::new(doing, count_before(&held, total)), Place::default());
        while let Some(record) = records.next_record()? {
            place = record.place();
            if self.is_before(&record, &glob) {
                return Ok(Stopped { place, before: Some(record.to_string()) });
            }
            take(&record)?;
            if self.is_after(&record) {
                return Ok(Stopped { place, before: None });
            }
            progress.set(count_before(&held, if in_frames { place.frame.0 } else { place.call.0 }));
        }
        match self {
            Self::End => Ok(Stopped { place, before: None }),
            Self::BeforeMatch(glob) => bail!("no call matches `{glob}`, so there is nowhere to break"),
            Self::BeforeError => bail!("no call raised an error, so there is nowhere to break"),
            Self::After(call) | Self::Before(call) if place.call > *call => {
                bail!("the capture lacks call {call}, which a cut, an edit or a reduction has left out")
            }
            _ => bail!("the capture ends sooner than its index says"),
        }
    }

    #[inline]
    fn is_after(&self, record: &Record) -> bool {
        let place = record.place();
        match *self {
            Self::EndOf(frame) => place.ends_frame && place.frame >= frame,
            Self::After(call) => place.call == call && !place.set_up && record.function().is_some(),
            _ => false,
        }
    }

    #[inline]
    fn is_before(&self, record: &Record, glob: &WildMatch) -> bool {
        match self {
            Self::EndOf(_) | Self::After(_) | Self::End => false,
            _ if record.place().set_up => false,
            Self::Before(call) => record.place().call == *call && record.function().is_some(),
            Self::BeforeMatch(_) => record.function().is_some_and(|function| glob.matches(function)),
            Self::BeforeError => matches!(record, Record::Call(call) if call.error != 0),
        }
    }
}
