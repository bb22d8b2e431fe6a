//! Cuts frames out of a capture: replays up to them, writes the state as a set-up of ordinary calls, and copies them.
//! `docs/cut.md` gives the reasons.

mod contexts;
mod evidence;
mod lifetimes;
mod marks;
mod restore;
mod rolling;
mod shadow;
mod snapshot;
mod usage;

use std::io::Write;

use glreel_state_model::Model;
use glreel_stream::compose::Composer;
use glreel_stream::event::Event;
use glreel_stream::{CallNumber, FrameNumber, FrameSet, MemoryKind, Process, ProcessWriter, Record};
use serde::Serialize;

use crate::{Diagnostic, Kind, Options, Replayer};
use contexts::Contexts;
pub use evidence::Evidence;
use marks::{Reader, Stretch};
use restore::Restorer;
pub use rolling::Rolling;
use shadow::Shadow;
use snapshot::Snapshot;
use usage::{Scope, Usage};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Replay(#[from] crate::Error),
    #[error(transparent)]
    Read(#[from] glreel_stream::Error),
    #[error("cannot write the cut")]
    Write(#[from] std::io::Error),
    #[error("call {0} is not in frame {1}, the first one to cut")]
    CallOutsideFrame(CallNumber, FrameNumber),
    #[error("the capture ends sooner than its index says")]
    EndsEarly,
}

/// Something that a cut does not restore as it was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Shortfall {
    pub what: String,
    pub reason: String,
}

pub struct Request<'a> {
    pub frames: &'a FrameSet,
    /// Where in the first frame to start, if not at its first call.
    pub from_call: Option<CallNumber>,
    pub keep_all: bool,
    pub options: Options,
}

/// A cut that has been written, with what its replay has to give.
#[derive(Default)]
pub struct Cut {
    pub driver: String,
    pub shortfalls: Vec<Shortfall>,
    /// Of the full replay, up to the last frame.
    pub diagnostics: Vec<Diagnostic>,
    pub objects_kept: usize,
    pub objects_left_out: usize,
    expected: Evidence,
    /// At the start and at the end of each stretch.
    states: Vec<[Shadow; 2]>,
}

/// The full replay, and all that follows it.
struct Run {
    replayer: Replayer,
    model: Model,
    contexts: Contexts,
    restorers: Vec<Box<dyn Restorer>>,
}

impl Run {
    fn new(process: &Process, options: &Options) -> Result<Self, Error> {
        let replayer = Replayer::new(process, options.clone())?;
        Ok(Self { replayer, model: Model::new(), contexts: Contexts::default(), restorers: restore::all() })
    }

    fn apply(&mut self, record: &Record) -> Result<(), Error> {
        let Self { replayer, model, contexts, restorers } = self;
        restorers.iter_mut().for_each(|restorer| restorer.before(record, replayer, model));
        replayer.apply_holding(record, model)?;
        restorers.iter_mut().for_each(|restorer| restorer.after(record, replayer, model));
        contexts.follow(record, model);
        Ok(())
    }

    /// After it was applied. A capture records a client array only as it changes, so each draw here brings its own.
    fn copy(&mut self, record: &Record, out: &mut Composer) {
        out.go_to(record.place().thread, record.place().call);
        self.replayer.client_memory.take_read(|address, bytes| out.memory(MemoryKind::Client, address, bytes));
        if !matches!(record, Record::Memory(memory) if memory.kind == MemoryKind::Client) {
            out.copy(record);
        }
    }

    fn write_set_up(&mut self, usage: &Usage, out: &mut Composer, cut: &mut Cut) -> Scope {
        self.replayer.client_memory.take_read(|_, _| {});
        let inherited: Vec<_> = self.replayer.diagnostics().iter().filter_map(as_event).collect();
        let mut snapshot = Snapshot::new(&mut self.replayer, &self.model, out, usage);
        lifetimes::rename_deleted(&mut snapshot);
        self.contexts.create(&mut snapshot);
        inherited.iter().for_each(|event| snapshot.out.event(event));
        self.restorers.iter().for_each(|restorer| restorer.create(&mut snapshot));
        lifetimes::label(&mut snapshot);
        for context in usage.contexts.iter().filter_map(|&id| self.model.context(id)) {
            for restorer in &self.restorers {
                snapshot.enter(context);
                restorer.set(context, &mut snapshot);
            }
        }
        lifetimes::delete(&mut snapshot);
        contexts::hand_over(&mut snapshot);
        for shortfall in snapshot.shortfalls {
            if !cut.shortfalls.contains(&shortfall) {
                cut.shortfalls.push(shortfall);
            }
        }
        Scope::new(&self.model, usage, snapshot.renamed)
    }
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

/// A set-up has no frames or readbacks to verify.
fn is_digest_of_lead_in(record: &Record) -> bool {
    matches!(record, Record::Event(record) if record.event.is_comparable_digest())
}

struct Cutter<'a, W> {
    process: &'a Process,
    request: &'a Request<'a>,
    out: &'a mut Composer<ProcessWriter<W>>,
    progress: &'a dyn Fn(FrameNumber),
    cut: Cut,
}

impl<W: Write + 'static> Cutter<'_, W> {
    fn stretch(&mut self, stretch: &Stretch, run: &mut Run, reader: &mut Reader) -> Result<(), Error> {
        while reader.next_mark() < stretch.snapshot {
            let record = reader.next()?;
            (self.progress)(record.place().frame);
            run.apply(&record)?;
        }
        let mut usage = Usage::of(self.process, stretch, &run.model, self.request.keep_all)?;
        usage.close(&run.model, &run.restorers);
        self.cut.objects_kept += usage.objects.len();
        self.cut.objects_left_out += run.model.all_objects().count() - usage.objects.len();
        let (writer, process) = self.out.sink().writer()?;
        writer.begin_set_up(process, stretch.first_call, stretch.start.frame)?;
        let scope = run.write_set_up(&usage, self.out, &mut self.cut);
        while reader.next_mark() < stretch.start {
            let record = reader.next()?;
            run.apply(&record)?;
            if !is_digest_of_lead_in(&record) {
                run.copy(&record, self.out);
            }
        }
        let (writer, process) = self.out.sink().writer()?;
        writer.end_set_up(process)?;
        let at_start = Shadow::of(&run.model, &scope);
        while reader.next_mark().frame <= stretch.last_frame {
            let record = reader.next()?;
            run.apply(&record)?;
            run.copy(&record, self.out);
            if record.place().ends_frame {
                self.cut.expected.add_picture(&mut run.replayer, record.place().frame);
                (self.progress)(record.place().frame);
            }
        }
        self.cut.expected.add_contents(&run.replayer, &run.model, &scope, stretch.last_frame);
        self.cut.states.push([at_start, Shadow::of(&run.model, &scope)]);
        Ok(())
    }
}

impl Cut {
    /// Writes the records of the cut. `progress` is told the frame that the replay has reached.
    pub fn write<W: Write + 'static>(
        process: &Process,
        request: &Request,
        out: &mut Composer<ProcessWriter<W>>,
        progress: &dyn Fn(FrameNumber),
    ) -> Result<Self, Error> {
        let stretches = marks::stretches(process, request)?;
        let mut cutter = Cutter { process, request, out, progress, cut: Self::default() };
        let (mut run, mut reader) = (Run::new(process, &request.options)?, Reader::new(process.records()));
        for stretch in &stretches {
            // Its lead-in reaches back into the stretch before.
            if reader.next_mark() > stretch.snapshot {
                drop(run);
                (run, reader) = (Run::new(process, &request.options)?, Reader::new(process.records()));
            }
            cutter.stretch(stretch, &mut run, &mut reader)?;
        }
        Ok(Self { driver: run.replayer.driver(), diagnostics: run.replayer.diagnostics().to_vec(), ..cutter.cut })
    }

    /// Each way in which the cut, and the evidence of its replay, differ from the full capture.
    pub fn differences(&self, cut: &Process, evidence: &Evidence) -> Result<Vec<String>, Error> {
        let mut differences = evidence.differences(&self.expected, &self.diagnostics);
        differences.extend(shadow::differences(cut, &self.states)?);
        Ok(differences)
    }
}
