//! Decides for each record whether it is deferred, and which deferred work has to be done before it.

use glreel_gl_api::{Class, enums::GL_ARRAY_BUFFER};
use glreel_state_model::{Model, Point};
use glreel_stream::event::{ContextId, Event};
use glreel_stream::{Call, Memory, MemoryKind, Record};

use super::batch::Turn;
use super::claims::{Access, Claim, Resource};
use super::first_draws::FirstDraws;
use super::proven::{BindingCall, Proven};
use super::queues::{Entry, Need, Queues};
use super::reach::Reach;
use super::roles::{Role, changes_bindings};
use crate::execute::{Executor, deferred, deferred::DeferredCall};
use crate::{error::Error, position::Marker, window_system::Binding};

const ARRAY_BUFFER: Point = Point::Buffer { target: GL_ARRAY_BUFFER };

/// What is left to do with a record.
#[derive(PartialEq)]
pub enum Plan {
    /// It has been deferred, or has no effect.
    Nothing,
    /// It can be executed now.
    Execute,
    /// It can be executed once all deferred work is done.
    ExecuteLast,
}

#[derive(Default)]
pub struct Planner {
    /// The state before the record that is being planned.
    pub model: Model,
    is_over_budget: bool,
    first_draws: FirstDraws,
    proven: Proven,
    claims: Vec<Claim>,
}

/// What the planning of one record acts on.
pub struct Step<'a> {
    pub executor: &'a mut Executor,
    pub queues: &'a mut Queues,
    pub marker: &'a Marker,
    pub turn: Turn,
}

impl Step<'_> {
    /// A batch starts only where its context has been finished, which it cannot be within a primitive.
    fn can_defer(&self, context: ContextId) -> bool {
        let system = &self.executor.system;
        let is_inside = system.current.as_ref().is_some_and(|current| current.state.primitives.inside);
        self.queues.is_open(context) || system.is_left() && !is_inside
    }
}

impl Planner {
    /// Whether the model may differ from the driver, so that its claims cannot be trusted.
    pub fn is_in_doubt(&self) -> bool {
        self.is_over_budget || self.model.doubts().next().is_some()
    }

    /// Forgets all that is not in the model, which was given records that were not planned.
    pub fn forget(&mut self) {
        (self.first_draws, self.proven) = Default::default();
    }

    /// Defers a record or makes way for it, and then follows it.
    pub fn plan(&mut self, step: Step, record: &Record) -> Result<Plan, Error> {
        self.claims.clear();
        let plan = self.record(step, record)?;
        self.is_over_budget = self.model.apply(record).is_err();
        // Such a record may change any object. After a cut's snapshot, even their identities start again.
        if plan == Plan::ExecuteLast {
            self.first_draws = FirstDraws::default();
            if matches!(record, Record::Event(event) if matches!(event.event, Event::Snapshot { .. })) {
                self.forget();
            }
        }
        Ok(plan)
    }

    fn record(&mut self, mut step: Step, record: &Record) -> Result<Plan, Error> {
        let system = &step.executor.system;
        let followed = self.model.current_context(record.place().thread).map(|context| context.id());
        // A stand-in makes calls of its own around the program's.
        let current = system.current.as_ref().filter(|it| Some(it.id) == followed && it.stands_in_for.is_none());
        match (record, current.filter(|it| !it.state.primitives.is_compiling()).map(|it| it.id)) {
            (Record::Call(call), Some(context)) if call.error == 0 => self.call(step, context, call),
            (Record::Memory(Memory { kind: MemoryKind::Client, .. }), _) => Ok(Plan::Execute),
            (&Record::Memory(Memory { kind: MemoryKind::Buffer(name), .. }), Some(context)) => {
                self.reach(context, |reach| reach.named(Class::Buffer, name.into(), Access::Write));
                self.execute(step, context)
            }
            (Record::Event(event), context) => match (&event.event, context) {
                (Event::Digest { .. } | Event::Linked { .. }, _) => Ok(Plan::Execute),
                (&Event::MakeCurrent { context, draw, read }, _) if !system.has_destroyed() => {
                    self.make_current(step, context.map(|context| Binding { context, surfaces: [draw, read] }))
                }
                (Event::Waited, Some(context)) => self.execute(step, context),
                (&Event::Swap { surface, region: None }, Some(context))
                    if system.bound().is_some_and(|bound| bound.surfaces.contains(&Some(surface))) =>
                {
                    let can_defer = step.can_defer(context);
                    match can_defer.then(|| DeferredCall::of_swap(step.executor, event.place, surface)).flatten() {
                        Some(call) => {
                            self.make_way(&mut step, context, false)?;
                            let covers_draw = step.queues.covers_draw(context);
                            self.push(step, context, call, Entry { draws: false, covers_draw })
                        }
                        None => self.execute(step, context),
                    }
                }
                _ => Ok(Plan::ExecuteLast),
            },
            _ => Ok(Plan::ExecuteLast),
        }
    }

    fn reach(&mut self, context: ContextId, gather: impl FnOnce(&mut Reach)) {
        if let Some(context) = self.model.context(context) {
            gather(&mut Reach {
                model: &self.model,
                context,
                first_draws: &mut self.first_draws,
                claims: &mut self.claims,
            });
        }
    }

    fn call(&mut self, mut step: Step, context: ContextId, call: &Call) -> Result<Plan, Error> {
        if deferred::is_ignored(step.executor, call) {
            return Ok(Plan::Nothing);
        }
        let role = Role::of(call.cmd);
        let is_inside = step.executor.system.current.as_ref().is_some_and(|it| it.state.primitives.inside);
        let (reaches_draw, was_covered) = (role == Role::Draw || is_inside, step.queues.covers_draw(context));
        self.reach(context, |reach| reach.call(call, role));
        if reaches_draw && !was_covered {
            self.reach(context, |reach| reach.draw());
        }
        let rebinds = role == Role::Objects && changes_bindings(call.cmd);
        let binding_call = rebinds.then(|| BindingCall::of(&self.model, context, call)).flatten();
        let is_proven = !rebinds || binding_call.as_ref().is_some_and(|call| self.proven.has(call));
        if role != Role::Unknown && is_proven && step.can_defer(context) {
            // Translating follows the call, so whatever looks at the state before the call comes first.
            self.make_way(&mut step, context, false)?;
            let has_array_buffer = || self.model.context(context).is_some_and(|it| it.bound(ARRAY_BUFFER).is_some());
            if let Some(deferred) = DeferredCall::of_call(step.executor, call, has_array_buffer) {
                let is_covered = step.queues.covers_draw(context);
                if reaches_draw && was_covered && !is_covered {
                    self.reach(context, |reach| reach.draw());
                }
                let covers_draw = reaches_draw || is_covered && role != Role::Objects;
                let draws = matches!(role, Role::Draw | Role::Clear);
                return self.push(step, context, deferred, Entry { draws, covers_draw });
            }
        }
        // If the call fails, nothing is deferred any more.
        binding_call.into_iter().for_each(|call| self.proven.add(call));
        self.execute(step, context)
    }

    /// Making way may have started the context's batch. The next one claims again what that one had, with no conflict.
    fn push(&mut self, step: Step, context: ContextId, call: DeferredCall, entry: Entry) -> Result<Plan, Error> {
        if !step.queues.is_open(context) {
            self.reach(context, |reach| reach.context());
        }
        step.queues.push(&step.executor.system, (step.turn, call), &self.claims, entry);
        step.queues.limit(&step.executor.system, step.marker, context).map(|()| Plan::Nothing)
    }

    fn make_way(&mut self, step: &mut Step, context: ContextId, is_immediate: bool) -> Result<(), Error> {
        if is_immediate || !step.queues.is_open(context) {
            self.reach(context, |reach| reach.context());
        }
        step.queues.make_way(
            &step.executor.system,
            step.marker,
            Some(Need { context, claims: &self.claims, is_immediate }),
        )
    }

    fn execute(&mut self, mut step: Step, context: ContextId) -> Result<Plan, Error> {
        self.make_way(&mut step, context, true)?;
        step.executor.system.come_back().map(|()| Plan::Execute)
    }

    fn make_current(&mut self, step: Step, binding: Option<Binding>) -> Result<Plan, Error> {
        let system = &step.executor.system;
        if binding == system.bound() {
            return Ok(Plan::Execute);
        }
        step.queues.leave(system);
        if let Some(Binding { context, surfaces }) = binding {
            let group =
                self.model.context(context).map(|context| (Resource::Group(context.share_group()), Access::Read));
            self.claims
                .extend(surfaces.into_iter().flatten().map(|it| (Resource::Surface(it), Access::Write)).chain(group));
            step.queues.make_way(
                system,
                step.marker,
                Some(Need { context, claims: &self.claims, is_immediate: true }),
            )?;
        }
        Ok(Plan::Execute)
    }
}
