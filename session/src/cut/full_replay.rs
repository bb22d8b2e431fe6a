//! The replay of the whole capture, out of which segments are cut.

use std::io::Write;

use glreel_inspect::Inspector;
use glreel_inspect::snapshot::{self, Shortfall, Usage, UsageScan};
use glreel_replay::{Diagnostic, Kind, Options, Replayer};
use glreel_stream::{FrameNumber, MemoryKind, Process, ProcessWriter, Record, compose::Composer, event::Event};

use super::state::{self, ModelState};
use super::{error::Error, evidence::Evidence, evidence::Scope, lead_in::Segment, reader::Reader};
use crate::checkpoints::{Cache, Pass};

/// A cut that has been written, with what its replay has to give.
#[derive(Default)]
pub struct Cut {
    /// The driver that gave the contents.
    pub driver: String,
    /// What the cut does not restore as it was.
    pub shortfalls: Vec<Shortfall>,
    /// The diagnostics of the full replay, up to the last frame.
    pub diagnostics: Vec<Diagnostic>,
    /// How many objects the snapshots hold in all.
    pub objects_kept: usize,
    /// How many objects the snapshots leave out in all.
    pub objects_left_out: usize,
    pub(super) expected: Evidence,
    /// The model's state at the start and at the end of each segment.
    pub(super) states: Vec<[ModelState; 2]>,
}

impl Cut {
    /// Each way in which the cut, and the evidence of its replay, differ from the full capture.
    pub fn differences(&self, cut: &Process, evidence: &Evidence) -> Result<Vec<String>, Error> {
        let mut differences = evidence.differences(&self.expected, &self.diagnostics);
        differences.extend(state::differences(cut, &self.states)?);
        Ok(differences)
    }
}

pub struct FullReplay {
    process: Process,
    replayer: Replayer,
    pub cache: Option<Cache>,
    /// There is none until the first segment is cut.
    pass: Option<Pass>,
}

/// What went wrong before a cut stays known in it, since its state may be the result.
fn as_event(diagnostic: &Diagnostic) -> Option<Event> {
    let Diagnostic { kind, function, reason, advice, first_call, is_inherited, .. } = diagnostic.clone();
    match kind {
        Kind::Differs => None,
        Kind::Gap => Some(Event::Gap { function, reason, advice }),
        _ => {
            let reason = if is_inherited { reason } else { format!("before the cut, at call {first_call}, {reason}") };
            Some(Event::Inherited { kind: kind.to_string(), function, reason, advice })
        }
    }
}

fn usage(pass: &Pass, segment: &Segment, keep_all: bool) -> Result<Usage, Error> {
    let uses_front = pass.process.landmarks().any(|landmark| landmark.event == Event::FrontBufferUsed);
    let mut scan = UsageScan::new(&pass.model, uses_front);
    let mut reader = Reader::skimming_from(&pass.process, segment.snapshot)?;
    while reader.next_mark().frame <= segment.last_frame {
        scan.follow(&reader.next()?)?;
    }
    Ok(scan.finish(&pass.model, &pass.journal, keep_all))
}

fn write_snapshot(pass: &Pass, replayer: &mut Replayer, usage: &Usage, out: &mut Composer, cut: &mut Cut) -> Scope {
    replayer.take_client_reads(&mut |_, _| {});
    let notices: Vec<_> = replayer.diagnostics().iter().filter_map(as_event).collect();
    let written = snapshot::write(Inspector::new(replayer, &pass.model), &pass.journal, usage, &notices, out);
    for shortfall in written.shortfalls.into_iter().chain(written.uncounted) {
        if !cut.shortfalls.contains(&shortfall) {
            cut.shortfalls.push(shortfall);
        }
    }
    cut.objects_kept += usage.objects.len();
    cut.objects_left_out += pass.model.all_objects().count() - usage.objects.len();
    Scope::new(&pass.model, usage, written.renamed)
}

impl FullReplay {
    pub fn new(process: &Process, mut options: Options) -> Result<Self, Error> {
        // With this, a cut shares its checkpoints with the other commands.
        options.explain_failures = true;
        let replayer = Replayer::new(process, options.clone())?;
        let cache = Cache::open(process, &replayer, &options).map_err(Error::Setting)?;
        Ok(Self { process: process.clone(), replayer, cache, pass: None })
    }

    /// Replays to the end of a segment, writes the segment to `out`, and adds to `cut` what its replay has to give.
    /// False if `go_on`, which is told the frame reached, gave up before anything was written.
    pub fn cut<W: Write + 'static>(
        &mut self,
        segment: &Segment,
        keep_all: bool,
        out: &mut Composer<ProcessWriter<W>>,
        cut: &mut Cut,
        go_on: &dyn Fn(FrameNumber) -> bool,
    ) -> Result<bool, Error> {
        let (Self { process, replayer, cache, pass: kept }, frame) = (self, segment.snapshot.frame);
        // A lead-in may reach back into the segment before.
        let can_go_on = |pass: &Pass| {
            let next = pass.reader.next_mark();
            next <= segment.snapshot && cache.as_ref().is_none_or(|cache| !cache.has_shortcut(next.frame, frame))
        };
        let running = kept.take().filter(can_go_on);
        let mut pass = running.map_or_else(|| Pass::toward(frame, process, replayer, cache.as_ref()), Ok)?;
        if !pass.travel(replayer, frame, go_on)? || !go_on(frame) {
            *kept = Some(pass);
            return Ok(false);
        }
        while pass.reader.next_mark() < segment.snapshot {
            pass.step(replayer)?;
        }
        let usage = usage(&pass, segment, keep_all)?;
        let (writer, process) = out.sink().writer()?;
        writer.begin_set_up(process, segment.first_call, segment.start.frame)?;
        let scope = write_snapshot(&pass, replayer, &usage, out, cut);
        while pass.reader.next_mark() < segment.start {
            let record = pass.step(replayer)?;
            // A set-up has no frames or readbacks to verify.
            if !matches!(&record, Record::Event(record) if record.event.is_comparable_digest()) {
                copy(&record, replayer, out);
            }
        }
        let (writer, process) = out.sink().writer()?;
        writer.end_set_up(process)?;
        let at_start = ModelState::of(&pass.model, &scope);
        while pass.reader.next_mark().frame <= segment.last_frame {
            let record = pass.step(replayer)?;
            copy(&record, replayer, out);
            if record.place().ends_frame {
                cut.expected.add_picture(replayer, record.place().frame);
                go_on(record.place().frame);
            }
        }
        cut.expected.add_contents(replayer, &pass.model, &scope, segment.last_frame);
        cut.states.push([at_start, ModelState::of(&pass.model, &scope)]);
        (cut.driver, cut.diagnostics) = (replayer.driver(), replayer.diagnostics().to_vec());
        *kept = Some(pass);
        Ok(true)
    }
}

/// Copies a record that has just been replayed. A capture records a client array only as it changes, so each draw of
/// a cut brings its own.
fn copy(record: &Record, replayer: &mut Replayer, out: &mut Composer) {
    out.go_to(record.place().thread, record.place().call);
    replayer.take_client_reads(&mut |address, bytes| out.memory(MemoryKind::Client, address, bytes));
    if !matches!(record, Record::Memory(memory) if memory.kind == MemoryKind::Client) {
        out.copy(record);
    }
}
