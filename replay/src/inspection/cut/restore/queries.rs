//! Queries, fences and transform feedbacks. GL cannot set what they have counted, so that is counted again.

mod feedback;
mod journal;
mod measure;
mod work;

use std::cell::RefCell;
use std::rc::Rc;

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Context, Model, Object, ObjectId, Owner, Point};
use glreel_stream::compose::{Arg, Composer};
use glreel_stream::event::Event;
use glreel_stream::{Record, emit};

use super::Restorer;
use crate::Replayer;
use crate::inspection::cut::snapshot::{Snapshot, describe};
use journal::Journal;
use work::Work;

#[derive(Default)]
pub struct Counters(Rc<RefCell<Journal>>);

pub struct InFlight(Rc<RefCell<Journal>>);

impl Counters {
    pub fn in_flight(&self) -> InFlight {
        InFlight(self.0.clone())
    }
}

fn owner<'a>(model: &'a Model, object: &Object) -> Option<&'a Context> {
    if let Owner::Context(id) = object.owner() { model.context(id) } else { None }
}

fn begin_query(out: &mut Composer, target: u32, index: u32, name: u64) {
    match index {
        0 => emit!(out, glBeginQuery(target, name)),
        _ => emit!(out, glBeginQueryIndexed(target, index, name)),
    }
}

fn end_query(out: &mut Composer, target: u32, index: u32) {
    match index {
        0 => emit!(out, glEndQuery(target)),
        _ => emit!(out, glEndQueryIndexed(target, index)),
    }
}

fn create_fences(snapshot: &mut Snapshot) {
    for sync in snapshot.objects(Class::Sync) {
        snapshot.enter_owner(sync);
        let handle = snapshot.name(sync.id());
        emit!(snapshot.out, glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0) = handle);
    }
    for fence in snapshot.objects(Class::Fence) {
        snapshot.enter_owner(fence);
        let name = snapshot.name(fence.id()) as u32;
        let is_apple = !snapshot.caps().supports(Cmd::glGenFencesNV) && snapshot.caps().supports(Cmd::glGenFencesAPPLE);
        let generator = if is_apple { Cmd::glGenFencesAPPLE } else { Cmd::glGenFencesNV };
        snapshot.out.call(generator, &[1.into(), Arg::array([name])]);
        match (fence.is_created(), is_apple) {
            (true, true) => emit!(snapshot.out, glSetFenceAPPLE(name)),
            (true, false) => emit!(snapshot.out, glSetFenceNV(name, GL_ALL_COMPLETED_NV)),
            (false, _) => {}
        }
    }
}

/// What would give a finished query its result again.
fn work_for(snapshot: &Snapshot, query: &Object, target: u32, index: u32) -> Result<Work, &'static str> {
    if matches!(target, GL_TIME_ELAPSED | GL_TIMESTAMP) {
        return Err("the frames put its time in a buffer, and a time cannot be repeated");
    }
    let result = measure::query_result(snapshot, query).ok_or("the frames use its result, which cannot be read")?;
    Work::giving(snapshot.caps(), target, index, result)
}

fn create_query(journal: &Journal, query: &Object, snapshot: &mut Snapshot) {
    snapshot.enter_owner(query);
    let name = snapshot.name(query.id());
    emit!(snapshot.out, glGenQueries(1, Arg::array([name as u32])));
    let Some((target, context)) = query.target().zip(owner(snapshot.model, query)) else { return };
    let holds = |wanted: fn(Point) -> bool| {
        context.bindings().any(|(point, binding)| wanted(point) && binding.object == query.id())
    };
    let index = journal.stream_of(query.id());
    let is_observed = journal.is_observed(snapshot, query) || holds(|point| point == Point::ConditionalRender);
    let mut work = Work::default();
    if is_observed && !holds(|point| matches!(point, Point::Query { .. })) {
        match work_for(snapshot, query, target, index) {
            Ok(giving) => work = giving,
            Err(reason) => snapshot.fall_short(describe(query), reason),
        }
    }
    if target == GL_TIMESTAMP {
        return emit!(snapshot.out, glQueryCounter(name, target));
    }
    begin_query(snapshot.out, target, index, name);
    work.write(snapshot, context);
    end_query(snapshot.out, target, index);
}

impl Restorer for Counters {
    fn after(&mut self, record: &Record, replayer: &mut Replayer, model: &Model) {
        match record {
            Record::Call(call) if !call.had_no_effect() => self.0.borrow_mut().follow(call, replayer, model),
            Record::Event(record) if matches!(record.event, Event::Snapshot { .. }) => drop(self.0.take()),
            _ => {}
        }
    }

    fn needs_of_object(&self, object: &Object, _: &Model) -> Vec<ObjectId> {
        let journal = self.0.borrow();
        let begun = journal.feedback(object.id()).filter(|_| feedback::is_under_way(object));
        begun.map_or_else(Vec::new, |begun| begun.programs.into_iter().flatten().collect())
    }

    fn create(&self, snapshot: &mut Snapshot) {
        let journal = self.0.borrow();
        create_fences(snapshot);
        snapshot.objects(Class::Query).into_iter().for_each(|query| create_query(&journal, query, snapshot));
        for object in snapshot.objects(Class::TransformFeedback) {
            feedback::create(&journal, object, snapshot);
        }
    }
}

impl Restorer for InFlight {
    fn set(&self, context: &Context, snapshot: &mut Snapshot) {
        let journal = self.0.borrow();
        feedback::resume(&journal, context, snapshot);
        for (point, binding) in context.bindings() {
            let Some(query) = snapshot.model.object(binding.object) else { continue };
            let name = snapshot.name(query.id());
            match (point, journal.condition(context.id())) {
                // Had it counted anything that the frames use, the snapshot would have been taken before that.
                (Point::Query { target, index }, _) => {
                    begin_query(snapshot.out, target, index, name);
                    if target == GL_TIME_ELAPSED && journal.is_observed(snapshot, query) {
                        let reason = "the frames put its time in a buffer, and a time cannot be repeated";
                        snapshot.fall_short(describe(query), reason);
                    }
                }
                (Point::ConditionalRender, Some(Some(mode))) => {
                    emit!(snapshot.out, glBeginConditionalRender(name, mode))
                }
                (Point::ConditionalRender, Some(None)) => emit!(snapshot.out, glBeginConditionalRenderNVX(name)),
                (Point::ConditionalRender, None) => {
                    snapshot.fall_short("conditional rendering", "a display list began it, so its mode is not known")
                }
                _ => {}
            }
        }
    }
}
