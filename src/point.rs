//! A point of a capture: the arguments that name one, and the run up to it.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use glreel_replay::Replayer;
use glreel_state_model::Model;
use glreel_stream::{CallNumber, FrameNumber, FrameSet, Place, Process, Record, Records};
use wildmatch::WildMatch;

use crate::progress::Progress;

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

pub enum Stop {
    EndOf(FrameNumber),
    After(CallNumber),
    Before(CallNumber),
    BeforeMatch(WildMatch),
    BeforeError,
    End,
}

/// Where a run stopped.
pub struct Reached {
    /// Of the call that it stopped before, or else of the last record that it took.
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

impl Stop {
    pub fn after(process: &Process, call: u64) -> Result<Self> {
        last_call(process)?;
        let is_held = process.call_numbers().iter().any(|calls| calls.contains(&call));
        ensure!(is_held, "call {call} is out of range: the capture has calls {}", calls_in_words(process));
        Ok(Self::After(CallNumber(call)))
    }

    pub fn last_frame(process: &Process) -> Result<Self> {
        last_call(process)?;
        let frames = FrameSet::of(&process.frame_numbers()).with_context(|| {
            format!("the capture has no whole frame; give --call, from {}", calls_in_words(process))
        })?;
        Ok(Self::EndOf(frames.last()))
    }

    /// Gives both the same records.
    pub fn replay(&self, process: &Process, replayer: &mut Replayer, model: &mut Model) -> Result<Reached> {
        self.run(process, process.records(), "replaying", |record| {
            replayer.apply(record)?;
            model.apply(record);
            Ok(())
        })
    }

    /// Gives `take` each of the process's records, which have not been read from yet.
    pub fn feed(
        &self,
        process: &Process,
        records: Records,
        take: impl FnMut(&Record) -> Result<()>,
    ) -> Result<Reached> {
        self.run(process, records, "replaying", take)
    }

    /// Needs no driver, and so skips bulk data.
    pub fn read(&self, process: &Process, mut take: impl FnMut(&Record)) -> Result<Reached> {
        self.run(process, process.records().skip_bulk_data(), "reading", |record| {
            take(record);
            Ok(())
        })
    }

    fn run(
        &self,
        process: &Process,
        mut records: Records,
        doing: &'static str,
        mut take: impl FnMut(&Record) -> Result<()>,
    ) -> Result<Reached> {
        let (total, in_frames) = match *self {
            Self::EndOf(FrameNumber(last)) => (last + 1, true),
            Self::After(CallNumber(last)) | Self::Before(CallNumber(last)) => (last + 1, false),
            _ => (u64::MAX, false),
        };
        let held = if in_frames { process.frame_numbers() } else { process.call_numbers() };
        let (progress, mut place) = (Progress::new(doing, count_before(&held, total)), Place::default());
        while let Some(record) = records.next_record()? {
            place = record.place();
            if self.is_before(&record) {
                return Ok(Reached { place, before: Some(record.to_string()) });
            }
            take(&record)?;
            if self.is_after(&record) {
                return Ok(Reached { place, before: None });
            }
            progress.set(count_before(&held, if in_frames { place.frame.0 } else { place.call.0 }));
        }
        match self {
            Self::End => Ok(Reached { place, before: None }),
            Self::BeforeMatch(glob) => bail!("no call matches `{glob}`, so there is nowhere to break"),
            Self::BeforeError => bail!("no call raised an error, so there is nowhere to break"),
            Self::After(call) if process.is_imported() && process.is_cut() => bail!("the cut lacks call {call}"),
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
    fn is_before(&self, record: &Record) -> bool {
        match self {
            Self::EndOf(_) | Self::After(_) | Self::End => false,
            _ if record.place().set_up => false,
            Self::Before(call) => record.place().call == *call && record.function().is_some(),
            Self::BeforeMatch(glob) => record.function().is_some_and(|function| glob.matches(function)),
            Self::BeforeError => matches!(record, Record::Call(call) if call.error != 0),
        }
    }
}
