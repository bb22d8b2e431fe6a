//! Reads a capture with no driver, to find its draws, describe them, and plan their measurement.

mod effects;
mod queries;

use glreel_gl_api::{Cmd, Traits, enums::GL_FRAGMENT_PROGRAM_ARB, enums::GL_VERTEX_PROGRAM_ARB};
use glreel_state_model::debug_groups::DebugGroups;
use glreel_state_model::{Context, ContextId, Model, Object, ObjectId, OverBudget, Owner, Point};
use glreel_stream::{Call, FrameSet, Process, Record, event::Event};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{plan::Plan, plan::Span, results};
use crate::reach::Draw;
use effects::Effects;
use queries::Queries;

#[derive(Default)]
pub struct Survey {
    pub plan: Plan,
    /// A description of each draw in the plan.
    pub draws: Vec<results::Draw>,
    /// Why reading stopped early.
    pub damage: Option<String>,
}

/// What the report calls a program or framebuffer. Totals go by these titles, so no two objects may share one.
#[derive(Default)]
struct Titles {
    has_several_contexts: bool,
    /// The latest object to have each title, and how many have had it. GL gives a deleted object's name to another.
    holders: FxHashMap<String, (ObjectId, u32)>,
}

impl Titles {
    fn new(process: &Process) -> Self {
        let contexts = process.landmarks().filter_map(|landmark| match landmark.event {
            Event::ContextCreated { context, .. } => Some(context),
            _ => None,
        });
        Self { has_several_contexts: contexts.collect::<FxHashSet<_>>().len() > 1, ..Self::default() }
    }

    fn of(&mut self, object: &Object) -> String {
        let label = object.label().map(|label| format!(" \"{label}\"")).unwrap_or_default();
        let owner = match object.owner() {
            Owner::Context(context) if self.has_several_contexts => format!(" of context {}", context.0),
            Owner::ShareGroup(group) if self.has_several_contexts => format!(" of share group {}", group.0),
            _ => String::new(),
        };
        let title = format!("{} {}{label}{owner}", object.class().noun(), object.name());
        let (holder, count) = self.holders.entry(title.clone()).or_insert((object.id(), 1));
        *count += u32::from(std::mem::replace(holder, object.id()) != object.id());
        if *count > 1 { format!("{title} #{count}") } else { title }
    }
}

#[derive(Default)]
struct Scan {
    found: Survey,
    frames: Option<FrameSet>,
    model: Model,
    groups: DebugGroups,
    queries: Queries,
    effects: Effects,
    /// The record that opened each context's primitive.
    primitives: FxHashMap<ContextId, u64>,
    /// The latest record that no draw can span.
    interruption: u64,
    thread: u32,
    used: FxHashSet<(ContextId, Cmd, [Option<ObjectId>; 2])>,
    /// The draws that call display lists.
    list_draws: Vec<usize>,
    titles: Titles,
}

fn program<'a>(model: &'a Model, context: &Context) -> Option<&'a Object> {
    // An assembly program commonly stays bound while it is switched off.
    let enabled =
        [GL_FRAGMENT_PROGRAM_ARB, GL_VERTEX_PROGRAM_ARB].into_iter().filter(|&target| context.is_enabled(target));
    let assembly = enabled.map(|target| Point::AssemblyProgram { target });
    model.object([Point::Program, Point::Pipeline].into_iter().chain(assembly).find_map(|point| context.bound(point))?)
}

impl Scan {
    fn call(&mut self, position: u64, call: &Call) {
        let (model, place) = (&self.model, call.place);
        let Some(context) = model.current_context(place.thread).filter(|_| !call.had_no_effect()) else { return };
        let id = context.id();
        self.queries.follow(position, call, context, model);
        self.effects.follow(position, call, context);
        if context.is_between_begin_and_end() {
            self.primitives.entry(id).or_insert(position);
            return;
        }
        let first = self.primitives.remove(&id).unwrap_or(position);
        let Some(draw) = Draw::of(call, context) else { return };
        let (program, target) = (program(model, context).filter(|_| draw.shades()), draw.framebuffer(model, context));
        let is_first_use = self.used.insert((id, call.cmd, [program, target].map(|object| object.map(Object::id))));
        if place.set_up || self.frames.as_ref().is_some_and(|frames| !frames.contains(place.frame)) {
            return self.queries.drew(id, None);
        }

        let (number, is_whole) = (self.found.draws.len(), self.interruption <= first);
        self.queries.drew(id, (is_whole && context.open_list().is_none()).then_some(number));
        self.list_draws.extend(self.effects.has_called_list_since(first).then_some(number));
        let rehearsal = self.effects.rehearsal(draw, call, first, context, model).filter(|_| is_whole);
        self.found.plan.draws.push(Span {
            first: if is_whole { first } else { position },
            last: position,
            rehearsal,
            is_legacy: call.cmd.is(Traits::LEGACY),
            unmeasurable: (!is_whole).then_some("other work comes between its glBegin and its glEnd"),
            uncountable: None,
        });
        let surface =
            || context.draw_surface().map_or("no surface".to_owned(), |surface| format!("surface {}", surface.0));
        let program = draw.shades().then(|| program.map_or("fixed function".to_owned(), |it| self.titles.of(it)));
        let dispatches = call.cmd.is(Traits::DISPATCH);
        self.found.draws.push(results::Draw {
            call: place.call,
            frame: place.frame,
            function: call.cmd.name().to_owned(),
            context: id,
            debug_groups: self.groups.open(id).to_vec(),
            program,
            target: (!dispatches).then(|| target.map_or_else(surface, |target| self.titles.of(target))),
            may_include_compilation: is_first_use && rehearsal.is_none(),
        });
    }

    fn record(&mut self, position: u64, record: &Record) -> Result<(), OverBudget> {
        let place = record.place();
        self.model.apply(record)?;
        self.groups.apply(record, &self.model);
        if std::mem::replace(&mut self.thread, place.thread) != place.thread || matches!(record, Record::Event(_)) {
            self.interruption = position;
        }
        if place.set_up {
            self.interruption = position + 1;
        }
        match record {
            Record::Call(call) => self.call(position, call),
            Record::Event(record) if matches!(record.event, Event::Snapshot { .. }) => {
                self.queries.start_again();
                // A cut's set-up makes the same objects anew.
                self.titles.holders.clear();
                (self.effects, self.primitives, self.used) = Default::default();
            }
            _ => {}
        }
        Ok(())
    }
}

/// Finds the draws of these frames, or else every draw, whether or not a frame ends after it.
pub fn survey(process: &Process, frames: Option<&FrameSet>) -> Result<Survey, OverBudget> {
    let (titles, mut records) = (Titles::new(process), process.records());
    let mut scan = Scan { frames: frames.cloned(), titles, ..Scan::default() };
    for position in 0.. {
        let record = records.next_record().inspect_err(|error| scan.found.damage = Some(error.to_string()));
        let Ok(Some(record)) = record else { break };
        scan.record(position, &record)?;
        scan.found.plan.records = position + 1;
        if record.place().ends_frame && Some(record.place().frame) == frames.map(FrameSet::last) {
            break;
        }
    }
    let Scan { mut found, queries, list_draws, .. } = scan;
    for draw in list_draws.into_iter().filter(|_| queries.are_listed) {
        found.plan.draws[draw].uncountable = Some("the program's display lists hold queries of their own");
    }
    found.plan.edits = queries.into_edits();
    Ok(found)
}
