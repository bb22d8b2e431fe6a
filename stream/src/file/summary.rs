//! The JSON at the head of each chunk, which the index repeats.

#![allow(missing_docs, reason = "`docs/format.md` describes the fields")]

use std::{collections::BTreeMap, ops::Range};

use glreel_gl_api::Cmd;
use serde::{Deserialize, Serialize};

use crate::{CallNumber, FrameEnd, event::Event, event::Framed, wire, wire::Raw};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Summary {
    Capture(CaptureInfo),
    Process(ProcessInfo),
    Calls(CallsSummary),
    Blocks(BlocksSummary),
    /// Its payload is the index.
    End(Ending),
}

/// One line of the index.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    pub offset: u64,
    pub summary: Summary,
}

/// What a file says of the whole capture.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CaptureInfo {
    /// The release that wrote the file.
    pub glreel: String,
    /// The command line of the program.
    pub command: Vec<String>,
    /// Present if the capture was converted from a trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<Imported>,
    /// Each way in which the calls are no longer the program's own, in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<String>,
}

/// The apitrace file that a capture was converted from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Imported {
    pub format: u32,
    pub container: String,
    /// Why that file was not whole.
    pub cut_short: Option<String>,
}

/// What a file says of one process.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ProcessInfo {
    pub pid: u32,
    pub executable: String,
    /// What ended the frames that a cut was taken by, which its own calls may not show.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame_end: Option<String>,
}

/// How the program ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ending {
    pub status: Option<i32>,
    pub signal: Option<i32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct BlocksSummary {
    pub process: usize,
    pub first: u32,
    pub count: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct CallsSummary {
    pub process: usize,
    pub first_call: u64,
    pub calls: u64,
    /// What holds all the numbers of the calls, where they do not count up from `first_call`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub numbers: Option<Range<u64>>,
    /// Present where frames were left out before this chunk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_frame: Option<u64>,
    /// Whether it holds a cut's set-up, which has no calls that count and ends no frame.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub set_up: bool,
    /// The thread of the first record.
    pub thread: u32,
    pub swaps: u64,
    pub failed: u64,
    pub digests: u64,
    pub commands: BTreeMap<u16, CommandUse>,
    pub landmarks: Vec<Landmark>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct CommandUse {
    pub name: String,
    pub signature: String,
    pub count: u64,
}

impl CommandUse {
    /// `None` if this release has no such command with parameters of those sizes.
    pub fn known(&self) -> Option<Cmd> {
        // The registry sometimes changes a parameter's sign, which changes no bytes.
        let unsigned = |letter| if letter == b'i' { b'u' } else { letter };
        let fits = |cmd: &Cmd| wire::letters(*cmd).map(unsigned).eq(self.signature.bytes().map(unsigned));
        Cmd::by_name(&self.name).filter(fits)
    }
}

/// An event that the index repeats, with the number of the call at or after it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Landmark {
    pub call: CallNumber,
    #[serde(flatten)]
    pub event: Event,
}

/// The least range that holds both.
pub(super) fn hull(one: Range<u64>, other: Range<u64>) -> Range<u64> {
    match (one.is_empty(), other.is_empty()) {
        (true, _) => other,
        (_, true) => one,
        _ => one.start.min(other.start)..one.end.max(other.end),
    }
}

impl CallsSummary {
    pub fn call_numbers(&self) -> Range<u64> {
        self.numbers.clone().unwrap_or(self.first_call..self.first_call.saturating_add(self.calls))
    }

    pub fn frames(&self, end: FrameEnd) -> u64 {
        if self.set_up {
            return 0;
        }
        let ends = |used: &&CommandUse| used.known().is_some_and(|cmd| end.is_at(cmd));
        let swaps = if end.includes(FrameEnd::SWAP) { self.swaps } else { 0 };
        if end == FrameEnd::SWAP {
            return swaps;
        }
        self.commands.values().filter(ends).fold(swaps, |sum, used| sum.saturating_add(used.count))
    }
}

/// Builds the summary of records as they go by.
pub(super) struct Tally {
    pub summary: CallsSummary,
    pub counts: Box<[u32; wire::OPCODES]>,
    /// The thread of the latest record.
    pub thread: u32,
    /// The bytes of the records that are landmarks.
    pub landmark_bytes: usize,
    /// The number of the latest call that was given one, and how many calls came before it.
    renumbered: Option<(u64, u64)>,
}

impl Tally {
    pub fn new(process: usize, first_call: u64, thread: u32) -> Self {
        let summary = CallsSummary { process, first_call, thread, ..CallsSummary::default() };
        Self { summary, counts: Box::new([0; wire::OPCODES]), thread, landmark_bytes: 0, renumbered: None }
    }

    /// The summary so far, but for its commands.
    pub fn counted(&self) -> CallsSummary {
        let calls = if self.summary.set_up { 0 } else { self.summary.calls };
        let numbers = self.summary.numbers.clone().map(|earlier| hull(earlier, self.run()));
        CallsSummary { calls, numbers, ..self.summary.clone() }
    }

    /// The numbers of the latest calls that count up.
    fn run(&self) -> Range<u64> {
        let (first, before) = self.renumbered.unwrap_or((self.summary.first_call, 0));
        first..first.saturating_add(if self.summary.set_up { 0 } else { self.summary.calls - before })
    }

    pub fn next_call(&self) -> u64 {
        self.run().end
    }

    /// `None` if the record is malformed.
    #[inline(always)]
    pub fn add(&mut self, raw: &Raw) -> Option<()> {
        if raw.opcode() < wire::FIRST_COMMAND {
            return self.add_other(raw);
        }
        self.counts[usize::from(raw.opcode())] += 1;
        self.summary.calls += 1;
        self.summary.failed += u64::from(raw.header & wire::FAILED != 0);
        Some(())
    }

    fn add_other(&mut self, raw: &Raw) -> Option<()> {
        let (run, summary) = (self.run(), &mut self.summary);
        match raw.opcode() {
            wire::CALL_NUMBER => {
                let number = u64::from_le_bytes(*raw.body.first_chunk()?);
                if number != run.end && !summary.set_up {
                    summary.numbers = Some(hull(summary.numbers.take().unwrap_or_default(), run));
                    self.renumbered = Some((number, summary.calls));
                }
            }
            wire::THREAD => self.thread = u32::from_le_bytes(*raw.body.first_chunk()?),
            wire::EVENT => {
                let Framed { function, event } = Framed::parse(raw.body).ok()?;
                summary.calls += u64::from(function.is_some());
                summary.swaps += u64::from(matches!(event, Event::Swap { .. }));
                summary.digests += u64::from(event.is_comparable_digest());
                if event.is_landmark() {
                    self.landmark_bytes += raw.len;
                    summary.landmarks.push(Landmark { call: CallNumber(run.end), event });
                }
            }
            _ => {}
        }
        Some(())
    }
}
