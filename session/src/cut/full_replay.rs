//! The replay of the whole capture, out of which segments are cut.

use std::io::Write;

use glreel_inspect::Inspector;
use glreel_inspect::snapshot::{self, Journal, Shortfall, Usage, UsageScan};
use glreel_replay::{Diagnostic, Kind, Options, Replayer};
use glreel_state_model::Model;
use glreel_stream::{FrameNumber, MemoryKind, Process, ProcessWriter, Record, compose::Composer, event::Event};

use super::state::{self, ModelState};
use super::{error::Error, evidence::Evidence, evidence::Scope, lead_in::Segment, reader::Mark, reader::Reader};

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
    reader: Reader,
    replayer: Replayer,
    model: Model,
    journal: Journal,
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

impl FullReplay {
    pub fn new(process: &Process, options: &Options) -> Result<Self, Error> {
        let (reader, replayer) = (Reader::new(process.records()), Replayer::new(process, options.clone())?);
        Ok(Self { process: process.clone(), reader, replayer, model: Model::new(), journal: Journal::default() })
    }

    pub fn next_mark(&self) -> Mark {
        self.reader.next_mark()
    }

    /// Replays the next record, and returns it.
    pub fn step(&mut self) -> Result<(Record<'_>, &mut Replayer), Error> {
        let Self { reader, replayer, model, journal, .. } = self;
        let record = reader.next()?;
        journal.before(&record, Inspector::new(replayer, model));
        replayer.apply_holding(&record, model)?;
        journal.after(&record, Inspector::new(replayer, model))?;
        Ok((record, replayer))
    }

    fn usage(&self, segment: &Segment, keep_all: bool) -> Result<Usage, Error> {
        let uses_front = self.process.landmarks().any(|landmark| landmark.event == Event::FrontBufferUsed);
        let mut scan = UsageScan::new(&self.model, uses_front);
        let mut reader = Reader::skimming_from(&self.process, segment.snapshot)?;
        while reader.next_mark().frame <= segment.last_frame {
            scan.follow(&reader.next()?)?;
        }
        Ok(scan.finish(&self.model, &self.journal, keep_all))
    }

    fn write_snapshot(&mut self, usage: &Usage, out: &mut Composer, cut: &mut Cut) -> Scope {
        self.replayer.take_client_reads(&mut |_, _| {});
        let notices: Vec<_> = self.replayer.diagnostics().iter().filter_map(as_event).collect();
        let written = snapshot::write(Inspector::new(&self.replayer, &self.model), &self.journal, usage, &notices, out);
        for shortfall in written.shortfalls.into_iter().chain(written.uncounted) {
            if !cut.shortfalls.contains(&shortfall) {
                cut.shortfalls.push(shortfall);
            }
        }
        cut.objects_kept += usage.objects.len();
        cut.objects_left_out += self.model.all_objects().count() - usage.objects.len();
        Scope::new(&self.model, usage, written.renamed)
    }

    /// Replays to the end of a segment, writes the segment to `out`, and adds to `cut` what its replay has to give.
    pub fn cut<W: Write + 'static>(
        &mut self,
        segment: &Segment,
        keep_all: bool,
        out: &mut Composer<ProcessWriter<W>>,
        cut: &mut Cut,
        progress: &dyn Fn(FrameNumber),
    ) -> Result<(), Error> {
        while self.next_mark() < segment.snapshot {
            progress(self.step()?.0.place().frame);
        }
        let usage = self.usage(segment, keep_all)?;
        let (writer, process) = out.sink().writer()?;
        writer.begin_set_up(process, segment.first_call, segment.start.frame)?;
        let scope = self.write_snapshot(&usage, out, cut);
        while self.next_mark() < segment.start {
            let (record, replayer) = self.step()?;
            // A set-up has no frames or readbacks to verify.
            if !matches!(&record, Record::Event(record) if record.event.is_comparable_digest()) {
                copy(&record, replayer, out);
            }
        }
        let (writer, process) = out.sink().writer()?;
        writer.end_set_up(process)?;
        let at_start = ModelState::of(&self.model, &scope);
        while self.next_mark().frame <= segment.last_frame {
            let (record, replayer) = self.step()?;
            copy(&record, replayer, out);
            if record.place().ends_frame {
                cut.expected.add_picture(replayer, record.place().frame);
                progress(record.place().frame);
            }
        }
        cut.expected.add_contents(&self.replayer, &self.model, &scope, segment.last_frame);
        cut.states.push([at_start, ModelState::of(&self.model, &scope)]);
        (cut.driver, cut.diagnostics) = (self.replayer.driver(), self.replayer.diagnostics().to_vec());
        Ok(())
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
