//! Within a side's worker, this replays a step at a time, and answers questions about where it has stopped.

use std::ops::{ControlFlow, Range};

use anyhow::{Context, Result, anyhow};
use glreel_replay::Options;
use glreel_state_model::{ObjectId, Part, Point, debug_groups::DebugGroups};
use glreel_stream::{Call, MemoryKind, Pointer, Record, wire::digest};
use serde::{Deserialize, Serialize};

use super::messages::{Contents, DriverReport, Explanation, Location, Resource, StateValue, Step};
use super::{resources::Readback, resources::title, values};
use crate::{Session, reach::Draw, warnings, worker::Host, worker::Request};

/// How many bytes of a step's outputs are kept in case they are asked for, so that they need not be read again.
const KEPT: usize = 64 << 20;

/// The first request to a side.
#[derive(Serialize, Deserialize)]
pub struct Start {
    pub options: Options,
    /// The frames to stop in.
    pub frames: Vec<Range<u64>>,
    /// If not, it stops only where a frame ends, with all that the frame wrote.
    pub each_draw: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Next;

#[derive(Serialize, Deserialize)]
pub struct Explain;

/// Reads a resource of this step, by its slot.
#[derive(Serialize, Deserialize)]
pub struct Read(pub String);

#[derive(Serialize, Deserialize)]
pub struct GetDriverReport;

struct Stepper {
    start: Start,
    beat: Box<dyn Fn()>,
    groups: DebugGroups,
    /// The text of the latest step, and its draw.
    text: String,
    draw: Option<Draw>,
    readbacks: Vec<(Readback, Option<Contents>)>,
    /// A digest of the vertices that have come since the step before, other than through a buffer.
    vertices: u64,
    /// What the draws of this frame have written, where only its end is a step.
    written: Vec<ObjectId>,
}

impl Stepper {
    fn follow_vertices(&mut self, session: &Session, record: &Record) {
        let mut add = |bytes: &[u8]| self.vertices = self.vertices.rotate_left(5).wrapping_mul(31) ^ digest(bytes);
        match record {
            Record::Memory(memory) if memory.kind == MemoryKind::Client => {
                if let Pointer::Data(bytes) = memory.data {
                    add(bytes);
                }
            }
            Record::Call(call) if session.is_between_begin_and_end() => {
                let elements = (0..call.cmd.info().params.len()).flat_map(|position| call.elements(position));
                elements.for_each(|element| add(&element.to_le_bytes()));
            }
            _ => {}
        }
    }

    /// What a call has written, if it was a draw.
    fn outputs(&mut self, session: &Session, call: &Call) -> Option<(Draw, Vec<Readback>)> {
        let model = session.model();
        let context = model.current_context(call.place.thread)?;
        let draw = Draw::of(call, context)?;
        let (targets, reached) = (session.render_targets(call), draw.reach(model, context));
        let stored = reached.iter().filter(|it| it.is_stored_to(&reached));
        if !self.start.each_draw {
            for id in targets.iter().filter_map(|image| image.object.id).chain(stored.map(|it| it.object.id())) {
                if !self.written.contains(&id) {
                    self.written.push(id);
                }
            }
            return None;
        }
        let stored = stored.flat_map(|it| Readback::all_of(session, &it.slot, it.object, it.part));
        Some((draw, targets.into_iter().map(Readback::render_target).chain(stored).collect()))
    }

    fn frame_outputs(&mut self, session: &Session) -> Vec<Readback> {
        let mut outputs = vec![Readback::picture()];
        for (number, id) in self.written.drain(..).enumerate() {
            let Some(object) = session.model().object(id) else { continue };
            outputs.extend(Readback::all_of(session, &format!("output {number}"), object, Part::Whole));
        }
        outputs
    }

    fn offer(&mut self, session: &mut Session, readbacks: Vec<Readback>) -> Vec<Resource> {
        let mut bytes = 0;
        let summarise = |readback: Readback| {
            (self.beat)();
            let contents = readback.read(session);
            let summary = readback.summary(&contents);
            bytes += contents.as_ref().map_or(0, |contents| contents.bytes().len());
            self.readbacks.push((readback, contents.ok().filter(|_| bytes <= KEPT)));
            summary
        };
        readbacks.into_iter().map(summarise).collect()
    }

    /// Gives the step, if the record that was just replayed is one.
    fn visit(&mut self, session: &mut Session, record: &Record) -> Option<Step> {
        let place = record.place();
        self.groups.apply(record, session.model());
        if place.set_up || !self.start.frames.iter().any(|frames| frames.contains(&place.frame.0)) {
            return None;
        }
        self.follow_vertices(session, record);
        let drawn = if let Record::Call(call) = record { self.outputs(session, call) } else { None };
        let (draw, outputs) = match drawn {
            Some((draw, outputs)) => (Some(draw), outputs),
            None if place.ends_frame && record.function().is_some() => (None, self.frame_outputs(session)),
            None => return None,
        };
        (self.draw, self.text) = (draw, record.to_string());
        let command = draw.map(|draw| draw.cmd.canonical().name().to_owned());
        Some(Step { call: place.call.0, frame: place.frame.0, command, outputs: self.offer(session, outputs) })
    }

    fn next(&mut self, session: &mut Session) -> Result<Option<Step>> {
        self.readbacks.clear();
        self.vertices = 0;
        let (end, mut step) = (self.start.frames.last().map_or(0, |frames| frames.end), None);
        let is_done = |session: &Session| session.place().frame.0 + u64::from(session.place().ends_frame) >= end;
        if !is_done(session) {
            session.run(&mut |session, record| {
                step = self.visit(session, record);
                Ok(if step.is_some() || is_done(session) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            })?;
        }
        Ok(step)
    }

    fn explain(&mut self, session: &mut Session) -> Explanation {
        let (model, place, groups) = (session.model(), session.place(), &self.groups);
        let context = model.current_context(place.thread);
        let mut location = Location {
            call: place.call.0,
            frame: place.frame.0,
            text: self.text.clone(),
            debug_groups: context.map(|context| groups.open(context.id()).to_vec()).unwrap_or_default(),
            marker: context.and_then(|context| groups.marker(context.id())).map(str::to_owned),
            programs: Vec::new(),
        };
        let Some((draw, context)) = self.draw.zip(context) else {
            return Explanation { location, state: Vec::new(), inputs: Vec::new(), framebuffers: Default::default() };
        };
        let mut reached = draw.reach(model, context);
        location.programs = values::programs(&reached);
        let mut state = values::gather(session, context.id(), &mut reached);
        state.push(StateValue {
            slot: "context".to_owned(),
            object: format!("context {}", context.id().0),
            section: "vertices".to_owned(),
            name: "digest of immediate and client-array vertices".to_owned(),
            text: format!("{:016x}", self.vertices),
            is_initial: false,
            is_queried: false,
        });
        let mut inputs = Vec::new();
        let mut seen = Vec::new();
        for it in reached.iter().filter(|it| !it.is_stored_to(&reached)) {
            let is_target = matches!(it.point, Point::Attachment { .. }) && it.slot.starts_with("draw");
            // Interleaved arrays have one buffer in several slots.
            let is_repeat = matches!(it.point, Point::VertexBuffer { .. }) && seen.contains(&title(it.object));
            if !is_target && !is_repeat {
                seen.push(title(it.object));
                inputs.extend(Readback::all_of(session, &it.slot, it.object, it.part));
            }
        }
        let framebuffers = values::framebuffers(model, context.id());
        Explanation { location, state, framebuffers, inputs: self.offer(session, inputs) }
    }
}

fn kept(host: &mut Host) -> Result<&mut (Stepper, Session)> {
    host.kept()
}

impl Request for Start {
    type Event = ();
    type Answer = ();

    fn serve(self, host: &mut Host) -> Result<()> {
        let session = Session::new(host.capture()?.process()?, self.options.clone())?;
        let (beat, (groups, text, draw, readbacks, vertices, written)) = (Box::new(host.beat()), Default::default());
        host.keep((Stepper { start: self, beat, groups, text, draw, readbacks, vertices, written }, session));
        Ok(())
    }
}

impl Request for Next {
    type Event = ();
    type Answer = Option<Step>;

    fn serve(self, host: &mut Host) -> Result<Option<Step>> {
        kept(host).and_then(|(stepper, session)| stepper.next(session))
    }
}

impl Request for Explain {
    type Event = ();
    type Answer = Explanation;

    fn serve(self, host: &mut Host) -> Result<Explanation> {
        kept(host).map(|(stepper, session)| stepper.explain(session))
    }
}

impl Request for Read {
    type Event = ();
    type Answer = Contents;

    fn serve(self, host: &mut Host) -> Result<Contents> {
        let ((stepper, session), Self(slot)) = (kept(host)?, self);
        let (readback, kept) = stepper.readbacks.iter_mut().find(|(it, _)| it.slot == slot).context("no such slot")?;
        kept.take().map_or_else(|| readback.read(session).map_err(|why| anyhow!("cannot read {slot}: {why}")), Ok)
    }
}

impl Request for GetDriverReport {
    type Event = ();
    type Answer = DriverReport;

    fn serve(self, host: &mut Host) -> Result<DriverReport> {
        let (_, session) = kept(host)?;
        let (diagnostics, doubts) = (session.diagnostics().iter(), warnings::doubts(session.model()));
        let warnings = diagnostics.map(ToString::to_string).chain(doubts.iter().map(ToString::to_string)).collect();
        Ok(DriverReport { driver: session.replayer().driver(), warnings })
    }
}
