//! Where frames end, and the ranges of them that users type.

use std::{fmt, ops::Range, str::FromStr};

use glreel_gl_api::Cmd;
use serde::{Deserialize, Serialize};

use crate::FrameNumber;

/// Why some text names no frames or frame ends.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(String);

/// The calls that end a frame. Written as a list with commas, such as `swap` or `read-pixels,finish`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameEnd(u8);

impl FrameEnd {
    /// Any swap of buffers.
    pub const SWAP: Self = Self(1);
    /// `glReadPixels` and `glReadnPixels`.
    pub const READ_PIXELS: Self = Self(2);
    /// `glFinish`.
    pub const FINISH: Self = Self(4);
    /// `glFlush`.
    pub const FLUSH: Self = Self(8);
    /// What ends a frame where nobody says: the first of these that a program has.
    pub const DEFAULTS: [Self; 3] = [Self::SWAP, Self::READ_PIXELS.or(Self::FINISH), Self::FLUSH];
    const NAMES: [(Self, &str, &str); 4] = [
        (Self::SWAP, "swap", "SwapBuffers"),
        (Self::READ_PIXELS, "read-pixels", "glReadPixels"),
        (Self::FINISH, "finish", "glFinish"),
        (Self::FLUSH, "flush", "glFlush"),
    ];

    /// The calls of either.
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the two have any calls in common.
    pub const fn includes(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether a GL command ends a frame.
    pub const fn is_at(self, cmd: Cmd) -> bool {
        match cmd.canonical() {
            Cmd::glReadPixels | Cmd::glReadnPixels => self.includes(Self::READ_PIXELS),
            Cmd::glFinish => self.includes(Self::FINISH),
            Cmd::glFlush => self.includes(Self::FLUSH),
            _ => false,
        }
    }
}

impl FromStr for FrameEnd {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        text.split(',').map(str::trim).try_fold(Self(0), |so_far, word| {
            let named = |(_, name, function): &&(Self, &str, &str)| {
                [name, function].iter().any(|name| word.eq_ignore_ascii_case(name))
            };
            let unknown = || ParseError(format!("{word:?} is none of swap, read-pixels, finish and flush"));
            Ok(so_far.or(Self::NAMES.iter().find(named).ok_or_else(unknown)?.0))
        })
    }
}

impl fmt::Display for FrameEnd {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<_> =
            Self::NAMES.iter().filter(|(end, ..)| self.includes(*end)).map(|(_, name, _)| *name).collect();
        formatter.write_str(&names.join(","))
    }
}

/// Frames, written as `N`, `A-B`, `last`, or a list of those with commas.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameSet(Vec<(u64, u64)>);

/// Stands for `last` until the set is resolved.
const LAST: u64 = u64::MAX;

impl FromStr for FrameSet {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let bound = |word: &str| match word.trim() {
            word if word.eq_ignore_ascii_case("last") => Some(LAST),
            word => word.parse().ok().filter(|&number| number != LAST),
        };
        let range = |item: &str| {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            match (bound(first), bound(last)) {
                (Some(first), Some(last)) if first <= last => Ok((first, last)),
                (Some(_), Some(_)) => Err(ParseError(format!("the range {item:?} runs backwards"))),
                _ => Err(ParseError(format!("{item:?} is not a frame number, a range A-B, or `last`"))),
            }
        };
        text.split(',').map(range).collect::<Result<_, _>>().map(Self)
    }
}

impl FrameSet {
    /// Gives `last` its number among the frames of a capture, and refuses a bound that the capture lacks. A range may
    /// span frames that a cut left out, and then stands for the others.
    pub fn resolve(&self, present: &[Range<u64>]) -> Result<Self, ParseError> {
        let present = Self::of(present).ok_or_else(|| ParseError("the capture has no whole frame".to_owned()))?;
        let bound = |frame| match frame {
            LAST => Ok(present.last().0),
            _ if present.contains(FrameNumber(frame)) => Ok(frame),
            _ => Err(ParseError(format!("frame {frame} is out of range: the capture has {}", present.in_words()))),
        };
        let mut ranges = Vec::new();
        for &(first, last) in &self.0 {
            let (first, last) = (bound(first)?, bound(last)?);
            ranges.extend(
                present.0.iter().map(|held| (held.0.max(first), held.1.min(last))).filter(|part| part.0 <= part.1),
            );
        }
        Ok(Self(ranges))
    }

    /// The frames of some ranges, unless there are none.
    pub fn of(frames: &[Range<u64>]) -> Option<Self> {
        let ranges = frames.iter().filter(|range| !range.is_empty()).map(|range| (range.start, range.end - 1));
        Some(Self(ranges.collect())).filter(|set| !set.0.is_empty())
    }

    /// A single frame.
    pub fn one(frame: FrameNumber) -> Self {
        Self(vec![(frame.0, frame.0)])
    }

    /// The first and last of each run of consecutive frames, in order.
    pub fn runs(&self) -> Vec<(FrameNumber, FrameNumber)> {
        let (mut sorted, mut runs) = (self.0.clone(), Vec::<(FrameNumber, FrameNumber)>::new());
        sorted.sort_unstable();
        for (first, last) in sorted {
            match runs.last_mut().filter(|run| first <= run.1.0.saturating_add(1)) {
                Some(run) => run.1 = run.1.max(FrameNumber(last)),
                None => runs.push((FrameNumber(first), FrameNumber(last))),
            }
        }
        runs
    }

    /// Such as `frame 7` or `frames 0 to 9, 20`.
    pub fn in_words(&self) -> String {
        let words = |(first, last)| if first == last { format!("{first}") } else { format!("{first} to {last}") };
        let runs: Vec<_> = self.runs().into_iter().map(words).collect();
        format!("frame{} {}", if self.first() == self.last() { "" } else { "s" }, runs.join(", "))
    }

    /// Whether the frame is one of them.
    pub fn contains(&self, frame: FrameNumber) -> bool {
        self.0.iter().any(|&(first, last)| (first..=last).contains(&frame.0))
    }

    /// The lowest frame.
    pub fn first(&self) -> FrameNumber {
        FrameNumber(self.0.iter().map(|range| range.0).min().unwrap_or(0))
    }

    /// The highest frame.
    pub fn last(&self) -> FrameNumber {
        FrameNumber(self.0.iter().map(|range| range.1).max().unwrap_or(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames(text: &str) -> Result<Vec<u64>, String> {
        let set =
            text.parse::<FrameSet>().and_then(|set| set.resolve(&[0..4, 4..10])).map_err(|error| error.to_string())?;
        Ok((0..20).filter(|&frame| set.contains(FrameNumber(frame))).collect())
    }

    #[test]
    fn ranges_as_users_type_them() {
        assert_eq!(frames("last, 0,2 - 4").unwrap(), [0, 2, 3, 4, 9]);
        assert_eq!(frames("8-last").unwrap(), [8, 9]);
        assert_eq!(frames("10").unwrap_err(), "frame 10 is out of range: the capture has frames 0 to 9");
        assert_eq!(frames("4-2").unwrap_err(), "the range \"4-2\" runs backwards");
        for text in ["", "-1", "1,,2", "1..3", "18446744073709551615"] {
            assert!(frames(text).unwrap_err().contains("is not a frame number"), "{text}");
        }
    }

    #[test]
    fn frame_ends_take_function_names_too() {
        assert_eq!("glFinish, swap".parse::<FrameEnd>().unwrap().to_string(), "swap,finish");
        assert!("clear".parse::<FrameEnd>().is_err());
    }
}
