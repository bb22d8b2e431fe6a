//! Finds where to take each snapshot. Some state cannot be read or set, such as half a primitive or what a query has
//! counted so far. So a snapshot backs up to before that began, and the calls from there on are its lead-in.

mod counts;

use glreel_gl_api::{Cmd, enums::*};
use glreel_inspect::snapshot::under_way::has_open_primitive_or_list;
use glreel_state_model::{ContextId, Model};
use glreel_stream::{Call, CallNumber, FrameNumber, Place, Process, Record, event::Event};
use rustc_hash::FxHashSet;

use super::{error::Error, reader::Mark, reader::Reader};
use counts::Counts;

/// How far a lead-in may reach for state on which the frames do not depend. It keeps a cut's size to its frames.
const MAX_LEAD_IN_FRAMES: u64 = 16;

/// Consecutive frames of a cut, with their set-up.
pub struct Segment {
    /// Where the snapshot is taken. The records from here to `start` are the lead-in.
    pub snapshot: Mark,
    pub start: Mark,
    pub first_call: CallNumber,
    pub last_frame: FrameNumber,
}

/// What is under way, in any context.
#[derive(Default)]
struct UnderWay {
    in_primitive_or_list: bool,
    defining_shader: FxHashSet<ContextId>,
    counts: Counts,
    /// The contexts that are in selection or feedback mode.
    selecting: FxHashSet<ContextId>,
    /// How many contexts of a set-up are alive, where the capture is itself a cut.
    own_contexts: usize,
    /// Whether the latest record belongs with the next.
    after_note: bool,
}

impl UnderWay {
    fn call(&mut self, call: &Call, model: &Model) {
        let set = |contexts: &mut FxHashSet<ContextId>, on| {
            if let Some(context) = model.current_context(call.place.thread).filter(|_| !call.had_no_effect()) {
                _ = if on { contexts.insert(context.id()) } else { contexts.remove(&context.id()) };
            }
        };
        match call.cmd {
            Cmd::glBegin | Cmd::glEnd | Cmd::glNewList | Cmd::glEndList | Cmd::glCallList | Cmd::glCallLists => {
                self.in_primitive_or_list = has_open_primitive_or_list(model)
            }
            Cmd::glBeginFragmentShaderATI => set(&mut self.defining_shader, true),
            Cmd::glEndFragmentShaderATI => set(&mut self.defining_shader, false),
            Cmd::glRenderMode => set(&mut self.selecting, call.arg::<u32>(0) != GL_RENDER),
            _ => {}
        }
    }

    /// Takes the record at `here`, which the model has just taken. `before` is the last mark for a snapshot.
    fn follow(&mut self, record: &Record, model: &Model, before: Mark, here: Mark) {
        self.after_note = match record {
            Record::Call(call) => {
                self.call(call, model);
                self.counts.follow(call, model, before, here);
                false
            }
            Record::Event(record) => {
                self.event(&record.event, model);
                if matches!(record.event, Event::ContextDestroyed { .. }) {
                    self.counts.look(model, before, here);
                }
                matches!(record.event, Event::Linked { .. } | Event::Digest { .. })
            }
            _ => false,
        };
    }

    fn event(&mut self, event: &Event, model: &Model) {
        match *event {
            Event::Snapshot { .. } => *self = Self::default(),
            Event::ContextCreated { context, .. } if context.is_own() => self.own_contexts += 1,
            Event::ContextDestroyed { context } if context.is_own() => {
                self.own_contexts = self.own_contexts.saturating_sub(1)
            }
            Event::ContextDestroyed { context } => {
                self.defining_shader.remove(&context);
                self.selecting.remove(&context);
                self.in_primitive_or_list = has_open_primitive_or_list(model);
            }
            _ => {}
        }
    }

    fn allow_snapshot(&self) -> bool {
        !self.in_primitive_or_list && self.defining_shader.is_empty() && self.own_contexts == 0 && !self.after_note
    }
}

/// Reads ahead of the replay, with no driver.
pub struct Lookahead {
    reader: Reader,
    model: Model,
    under_way: UnderWay,
    /// The latest mark at which a snapshot can be taken.
    possible: Mark,
    /// The latest mark at which a snapshot loses no count and no selection.
    exact: Option<Mark>,
}

impl Lookahead {
    pub fn new(process: &Process) -> Self {
        let (reader, start) = (Reader::new(process.records().skip_bulk_data()), Mark::default());
        Self { reader, model: Model::new(), under_way: UnderWay::default(), possible: start, exact: Some(start) }
    }

    fn step(&mut self) -> Result<Place, Error> {
        let Self { reader, model, under_way, possible, exact } = self;
        let here = reader.next_mark();
        let record = reader.next()?;
        let place = record.place();
        model.apply(&record)?;
        under_way.follow(&record, model, *possible, here);
        // What a set-up has begun again is restored as the set-up did it, and not by a part of the set-up.
        *exact = exact.filter(|_| under_way.own_contexts == 0);
        if under_way.allow_snapshot() {
            *possible = reader.next_mark();
            let loses_nothing = !under_way.counts.is_counting() && under_way.selecting.is_empty();
            *exact = if loses_nothing { Some(*possible) } else { *exact };
        }
        Ok(place)
    }

    /// Finds the segment for some frames, which must be later than any that were asked for before.
    pub fn segment(
        &mut self,
        (first_frame, last_frame): (FrameNumber, FrameNumber),
        from_call: Option<CallNumber>,
    ) -> Result<Segment, Error> {
        loop {
            let (start, possible) = (self.reader.next_mark(), self.possible);
            let near = self.exact.filter(|exact| exact.frame.0 + MAX_LEAD_IN_FRAMES >= first_frame.0);
            let place = self.step()?;
            if let Some(call) = from_call.filter(|_| place.frame > first_frame) {
                return Err(Error::CallOutsideFrame(call, first_frame));
            }
            if place.frame == first_frame && !place.set_up && from_call.is_none_or(|call| call == place.call) {
                let snapshot = near.map_or_else(|| self.needed_before(possible, last_frame), Ok)?;
                return Ok(Segment { snapshot, start, first_call: place.call, last_frame });
            }
        }
    }

    /// Reads the frames, to back up only as far as they need.
    fn needed_before(&mut self, possible: Mark, last_frame: FrameNumber) -> Result<Mark, Error> {
        while self.reader.next_mark().frame <= last_frame {
            self.step()?;
        }
        Ok(self.under_way.counts.back_up(possible))
    }
}
