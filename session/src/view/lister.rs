//! Lists a capture's frames, and a frame's calls with their groups and findings. It needs no driver.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Result, ensure};
use glreel_gl_api::Cmd;
use glreel_state_model::Model;
use glreel_state_model::debug_groups::DebugGroups;
use glreel_stream::{FrameNumber, Process, Record};
use rustc_hash::FxHashMap;

use super::list::{CallList, Finding, Row};
use super::messages::{Overview, Selection};
use crate::capture::Capture;
use crate::findings::{Checker, Kind};
use crate::reach::Draw;
use crate::stop::Stop;
use crate::text::{Inert, Shortened};

/// At how many frames of a capture the trackers are saved.
const SAVED: u64 = 32;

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
    fn apply(&mut self, record: &Record) {
        self.checker.check(&self.model, record);
        self.groups.apply(record, &self.model);
        self.model.apply(record);
    }

    /// The depth of the debug groups, and whether a primitive or a display list is open.
    fn nesting(&self, thread: u32) -> (usize, bool) {
        self.model.current_context(thread).map_or((0, false), |context| {
            (self.groups.open(context.id()).len(), context.is_between_begin_and_end() || context.open_list().is_some())
        })
    }

    /// Takes the record, and gives its row with its text.
    fn row(&mut self, record: &Record, text: &mut String) -> Row {
        let (place, (groups_before, was_open)) = (record.place(), self.nesting(record.place().thread));
        self.apply(record);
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
        Row {
            call: place.call,
            depth: (groups_before + usize::from(was_open && is_open && !is_begin)) as u16,
            draws,
            is_heading: heading.is_some(),
            in_primitive: context.is_some_and(|context| context.is_between_begin_and_end()),
            finding: None,
        }
    }

    /// The kind, reason and advice of each finding since the last call of this.
    fn findings(&mut self) -> Vec<(Kind, String, String)> {
        self.checker.take_findings().into_iter().map(|finding| (finding.kind, finding.reason, finding.advice)).collect()
    }
}

fn as_one(findings: &[(Kind, String, String)]) -> Finding {
    let lines = findings
        .iter()
        .map(|(kind, reason, advice)| format!("{}: {}; {}", crate::text::word(kind), Inert(reason), Inert(advice)));
    Finding {
        text: Vec::from_iter(lines).join("\n"),
        is_grave: findings.iter().any(|(kind, ..)| *kind != Kind::LegacyCall),
    }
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

    /// `None` if `go_on` gave up.
    pub fn list(&mut self, frame: FrameNumber, go_on: &dyn Fn() -> bool) -> Result<Option<CallList>> {
        let known = self.saved.range(..=frame).chain(self.latest.iter().map(|(at, trackers)| (at, trackers)));
        let nearest = known.filter(|&(&at, _)| at <= frame).max_by_key(|&(at, _)| at);
        let (start, mut trackers) = nearest.map(|(&at, trackers)| (at, trackers.clone())).unwrap_or_default();
        let mut records = self.process.records().skip_bulk_data().starting_near(start);
        let (mut list, mut findings, mut text) = (CallList::new(frame), FxHashMap::default(), String::new());
        let spacing = self.process.frames().div_ceil(SAVED).max(1);
        while let Some(record) = records.next_record()? {
            let place = record.place();
            match () {
                _ if !go_on() => return Ok(None),
                _ if place.frame < start => continue,
                _ if place.frame > frame => break,
                _ if !is_row(&record, frame) => trackers.apply(&record),
                _ => {
                    let mut row = trackers.row(&record, &mut text);
                    row.finding = Some(trackers.findings()).filter(|found| !found.is_empty()).map(|found| {
                        *findings.entry(found).or_insert_with_key(|found| {
                            list.findings.push(as_one(found));
                            list.findings.len() as u32 - 1
                        })
                    });
                    list.push(row, &Shortened::call(&text, false).to_string());
                }
            }
            if place.ends_frame {
                let next = FrameNumber(place.frame.0.saturating_add(1));
                trackers.checker.take_findings();
                if next.0.is_multiple_of(spacing) {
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

impl Overview {
    /// The window opens at `stop`, or else at the end of the last frame.
    pub fn of(capture: &Capture, stop: Option<Stop>) -> Result<Self> {
        let process = capture.process()?;
        let mut frames = process.frame_numbers();
        // Calls after the last whole frame, which a crash leaves, make a frame too.
        let near = FrameNumber(frames.last().map_or(0, |frames| frames.end));
        let mut records = process.records().skip_bulk_data().starting_near(near);
        while let Some(record) = records.next_record()? {
            let frame = record.place().frame;
            if frame >= near && is_row(&record, frame) {
                frames.push(frame.0..frame.0 + 1);
                break;
            }
        }
        ensure!(!frames.is_empty(), "the capture holds no OpenGL calls");
        let (frame, call) = match stop.or_else(|| Stop::last_frame(process).ok()) {
            Some(Stop::EndOf(frame)) => (frame, None),
            Some(stop) => stop.read(process, &mut |_| {}).map(|at| (at.place.frame, Some(at.place.call)))?,
            None => (FrameNumber(frames[0].start), None),
        };
        let file = Inert(capture.path().file_name().unwrap_or_default().display()).to_string();
        Ok(Self { file, frames, start: Selection { frame, call, ..Selection::default() } })
    }
}
