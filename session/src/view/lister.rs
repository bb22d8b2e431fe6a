//! Lists a frame's calls with their groups and findings. It needs no driver.

use std::{collections::BTreeMap, fmt::Write};

use anyhow::{Context, Result};
use glreel_gl_api::{Cmd, Traits};
use glreel_inspect::lookup;
use glreel_state_model::{Model, debug_groups::DebugGroups};
use glreel_stream::{CallNumber, FrameNumber, Process, Record};
use rustc_hash::FxHashMap;

use super::{images::ImageObject, uses::Access, uses::Uses};
use crate::text::{Inert, Shortened, word};
use crate::{Stop, findings::Checker, findings::Kind, names, reach::Draw};

/// At how many frames of a capture the trackers are saved.
const SAVED: u64 = 32;
/// A model that is larger than this is saved at fewer frames, in proportion.
const SAVED_BYTES: usize = 4 << 20;
const MOST_LABELS: usize = 8;

pub struct Finding {
    pub text: String,
    /// False for a legacy call, which replays all the same.
    pub is_grave: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Row {
    pub call: CallNumber,
    /// How many groups are open around the call. The call that closes a debug group is inside it.
    pub depth: u16,
    pub draws: bool,
    /// Whether the call opens a debug group.
    pub is_heading: bool,
    /// Whether the call leaves a `glBegin` open, in which GL reads nothing back.
    pub in_primitive: bool,
    /// The row that opens the innermost debug group around the call, if the frame has it.
    pub group: Option<u32>,
    /// A position in [`CallList::findings`].
    pub finding: Option<u32>,
}

impl Row {
    /// Whether the call draws, or is a part of a primitive that will.
    pub fn is_draw(self) -> bool {
        self.draws || self.in_primitive
    }
}

/// The calls of one frame, packed so that a million of them stay quick to search and to fold.
#[derive(Default)]
pub struct CallList {
    pub frame: FrameNumber,
    pub findings: Vec<Finding>,
    pub(super) uses: Uses,
    rows: Vec<Row>,
    /// The text of all rows, and where that of each ends.
    text: String,
    ends: Vec<usize>,
}

impl CallList {
    pub fn push(&mut self, mut row: Row, line: &str) {
        let last = self.rows.len().checked_sub(1);
        let around = std::iter::successors(last, |&inner| self.group_of(inner));
        let mut headings = around.filter(|&outer| self.rows[outer].is_heading && self.rows[outer].depth < row.depth);
        row.group = headings.next().map(|heading| heading as u32);
        self.text.push_str(line);
        self.ends.push(self.text.len());
        self.rows.push(row);
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The row of a call, or the last row for `None`.
    pub fn position(&self, call: Option<CallNumber>) -> Option<usize> {
        let Some(call) = call else { return self.rows.len().checked_sub(1) };
        // The calls of an imported trace may be out of order.
        // An edit may add calls that share a number, and the last stands for them all.
        let sorted = self.rows.partition_point(|row| row.call <= call).checked_sub(1);
        sorted.filter(|&at| self.rows[at].call == call).or_else(|| self.rows.iter().rposition(|row| row.call == call))
    }

    pub fn line(&self, row: usize) -> &str {
        &self.text[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    pub fn finding(&self, row: usize) -> Option<&Finding> {
        self.rows[row].finding.map(|at| &self.findings[at as usize])
    }

    /// The calls of the frame that write or read an image.
    pub fn uses_of(&self, object: &ImageObject) -> &[(CallNumber, Access)] {
        self.uses.of(object)
    }

    pub fn group_of(&self, row: usize) -> Option<usize> {
        self.rows[row].group.map(|group| group as usize)
    }

    pub fn opens_group(&self, row: usize) -> bool {
        self.rows.get(row + 1).is_some_and(|next| next.depth > self.rows[row].depth)
    }

    /// Whether `inner` is within the group that `row` opens.
    pub fn encloses(&self, row: usize, inner: usize) -> bool {
        row < inner && self.rows[row + 1..=inner].iter().all(|other| other.depth > self.rows[row].depth)
    }
}

/// Whether the record is one of the frame's listed calls.
pub fn is_row(record: &Record, frame: FrameNumber) -> bool {
    record.place().frame == frame && !record.place().set_up && record.function().is_some()
}

/// Everything that has to see each record.
#[derive(Clone, Default)]
struct Trackers {
    model: Model,
    checker: Checker,
    groups: DebugGroups,
}

impl Trackers {
    fn apply(&mut self, record: &Record) -> Result<()> {
        self.checker.check(&self.model, record);
        self.groups.apply(record, &self.model);
        Ok(self.model.apply(record)?)
    }

    /// The depth of the debug groups, and whether a primitive or a display list is open.
    fn nesting(&self, thread: u32) -> (usize, bool) {
        self.model.current_context(thread).map_or((0, false), |context| {
            (self.groups.open(context.id()).len(), context.is_between_begin_and_end() || context.open_list().is_some())
        })
    }

    /// Takes the record, and gives its row with its text.
    fn row(&mut self, record: &Record, text: &mut String) -> Result<Row> {
        let (place, (groups_before, was_open)) = (record.place(), self.nesting(record.place().thread));
        self.apply(record)?;
        let ((groups, is_open), context) = (self.nesting(place.thread), self.model.current_context(place.thread));
        let heading = context.and_then(|context| self.groups.open(context.id()).last());
        let heading = heading.filter(|_| groups > groups_before && matches!(record, Record::Call(_)));
        text.clear();
        // Writing to a string cannot fail.
        let _ = match (heading, place.thread) {
            (Some(name), _) => write!(text, "{name}"),
            (None, 0) => write!(text, "{record}"),
            (None, thread) => write!(text, "[t{thread}] {record}"),
        };
        let draws =
            matches!((record, context), (Record::Call(call), Some(context)) if Draw::of(call, context).is_some());
        let is_begin = matches!(record, Record::Call(call) if call.cmd == Cmd::glBegin);
        Ok(Row {
            call: place.call,
            depth: (groups_before + usize::from(was_open && is_open && !is_begin)) as u16,
            draws,
            is_heading: heading.is_some(),
            in_primitive: context.is_some_and(|context| context.is_between_begin_and_end()),
            group: None,
            finding: None,
        })
    }

    /// The labels of the objects that a call names. A call that gives a label shows it already.
    fn labels(&self, record: &Record) -> String {
        let (Record::Call(call), Some(context)) = (record, self.model.current_context(record.place().thread)) else {
            return String::new();
        };
        let named = names::of(call).filter(|_| !call.cmd.is(Traits::ANNOTATION));
        let objects = named.filter_map(|named| lookup::find_either(&self.model, context.id(), named.class, named.name));
        let labels = objects.filter_map(|object| object.label()).take(MOST_LABELS);
        labels.map(|label| format!("  \"{}\"", Shortened::call(label, false))).collect()
    }

    /// The kind, reason and advice of each finding since the last call of this.
    fn findings(&mut self) -> Vec<(Kind, String, String)> {
        self.checker.take_findings().into_iter().map(|finding| (finding.kind, finding.reason, finding.advice)).collect()
    }
}

fn as_one(findings: &[(Kind, String, String)]) -> Finding {
    let line = |(kind, reason, advice): &(_, _, _)| format!("{}: {}; {}", word(kind), Inert(reason), Inert(advice));
    let is_grave = findings.iter().any(|(kind, ..)| *kind != Kind::LegacyCall);
    Finding { text: Vec::from_iter(findings.iter().map(line)).join("\n"), is_grave }
}

pub struct CallLister {
    process: Process,
    /// The trackers at the start of some frames.
    saved: BTreeMap<FrameNumber, Trackers>,
    /// The trackers after the frame that was listed last.
    latest: Option<(FrameNumber, Trackers)>,
}

impl CallLister {
    pub fn new(process: &Process) -> Self {
        Self { process: process.clone(), saved: BTreeMap::new(), latest: None }
    }

    /// The frame that has a call.
    pub fn frame_of(&self, call: CallNumber) -> Result<FrameNumber> {
        Stop::after(&self.process, call.0)?;
        let near = |frame| self.process.records().skip_bulk_data().starting_near(FrameNumber(frame));
        let (mut low, mut high) = (0, self.process.frame_numbers().last().map_or(0, |frames| frames.end));
        while low < high {
            let middle = low + (high - low).div_ceil(2);
            let is_early = near(middle).next_record()?.is_some_and(|first| first.place().call < call);
            (low, high) = if is_early { (middle, high) } else { (low, middle - 1) };
        }
        // The calls of an imported trace may be out of order, which misleads the search.
        let mut found = None;
        for mut records in [low, 0].map(near) {
            while found.is_none()
                && let Some(record) = records.next_record()?
            {
                found =
                    Some(record.place().frame).filter(|&frame| record.place().call == call && is_row(&record, frame));
            }
        }
        found.with_context(|| format!("the capture lacks call {call}"))
    }

    /// `None` if `go_on` gave up.
    pub fn list(&mut self, frame: FrameNumber, go_on: &dyn Fn() -> bool) -> Result<Option<CallList>> {
        let known = self.saved.range(..=frame).chain(self.latest.iter().map(|(at, trackers)| (at, trackers)));
        let nearest = known.filter(|&(&at, _)| at <= frame).max_by_key(|&(at, _)| at);
        let (start, mut trackers) = nearest.map(|(&at, trackers)| (at, trackers.clone())).unwrap_or_default();
        let mut records = self.process.records().skip_bulk_data().starting_near(start);
        let mut list = CallList { frame, ..CallList::default() };
        let (mut findings, mut text) = (FxHashMap::default(), String::new());
        let spacing = self.process.frames().div_ceil(SAVED).max(1);
        while let Some(record) = records.next_record()? {
            let place = record.place();
            match () {
                _ if !go_on() => return Ok(None),
                _ if place.frame < start => continue,
                _ if place.frame > frame => break,
                _ if !is_row(&record, frame) => {
                    trackers.apply(&record)?;
                    list.uses.follow(&trackers.model, &record);
                }
                _ => {
                    // A call that deletes an object takes its label and its name away.
                    let labels = trackers.labels(&record);
                    list.uses.before(&trackers.model, &record);
                    let mut row = trackers.row(&record, &mut text)?;
                    list.uses.after(&trackers.model, &record);
                    row.finding = Some(trackers.findings()).filter(|found| !found.is_empty()).map(|found| {
                        *findings.entry(found).or_insert_with_key(|found| {
                            list.findings.push(as_one(found));
                            list.findings.len() as u32 - 1
                        })
                    });
                    list.push(row, &format!("{}{labels}", Shortened::call(&text, false)));
                }
            }
            if place.ends_frame {
                let next = FrameNumber(place.frame.0.saturating_add(1));
                trackers.checker.take_findings();
                let thinning = || trackers.model.bytes().div_ceil(SAVED_BYTES).next_power_of_two() as u64;
                if next.0.is_multiple_of(spacing) && (next.0 / spacing).is_multiple_of(thinning()) {
                    self.saved.entry(next).or_insert_with(|| trackers.clone());
                }
                if place.frame == frame {
                    self.latest = Some((next, trackers));
                    break;
                }
            }
        }
        Ok(Some(list))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_found_in_whichever_frame_has_it() {
        let frames = "\nglFlush()\nswap 1".repeat(3);
        let process =
            glreel_stream::script::process(&format!("context 1\nwindow 1 1x1\ncurrent 1 on 1{frames}\nglFinish()"));
        let frame_of = |call| CallLister::new(&process).frame_of(CallNumber(call));
        assert_eq!([0, 4, 5, 8, 9].map(|call| frame_of(call).unwrap().0), [0, 0, 1, 2, 3]);
        assert!(frame_of(10).unwrap_err().to_string().contains("has calls 0 to 9"));
    }
}
