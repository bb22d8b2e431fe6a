//! Queries, fences and transform feedbacks. GL cannot set what they have counted, so that is counted again.

mod counted_draws;
mod feedback;

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Context, Object, Point};
use glreel_stream::compose::{Arg, Composer};
use glreel_stream::emit;

use crate::lookup::owning_context;
use crate::snapshot::journal::Journal;
use crate::snapshot::journal::queries::Queries;
use crate::snapshot::probe::counts;
use crate::snapshot::writer::{Writer, describe};
use counted_draws::{CountedDraws, is_observed};

const UNREPEATABLE_TIME: &str = "the frames put its time in a buffer, and a time cannot be repeated";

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

fn create_fences(writer: &mut Writer) {
    for sync in writer.objects(Class::Sync) {
        writer.enter_owner(sync);
        let handle = writer.name(sync.id());
        emit!(writer.out, glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0) = handle);
    }
    for fence in writer.objects(Class::Fence) {
        writer.enter_owner(fence);
        let name = writer.name(fence.id()) as u32;
        let is_apple = !writer.caps().supports(Cmd::glGenFencesNV) && writer.caps().supports(Cmd::glGenFencesAPPLE);
        let generator = if is_apple { Cmd::glGenFencesAPPLE } else { Cmd::glGenFencesNV };
        writer.out.call(generator, &[1.into(), Arg::array([name])]);
        match (fence.is_created(), is_apple) {
            (true, true) => emit!(writer.out, glSetFenceAPPLE(name)),
            (true, false) => emit!(writer.out, glSetFenceNV(name, GL_ALL_COMPLETED_NV)),
            (false, _) => {}
        }
    }
}

/// What would give a finished query its result again.
fn draws_for(writer: &Writer, query: &Object, target: u32, index: u32) -> Result<CountedDraws, &'static str> {
    if matches!(target, GL_TIME_ELAPSED | GL_TIMESTAMP) {
        return Err(UNREPEATABLE_TIME);
    }
    let result =
        counts::query_result(writer.inspector, query).ok_or("the frames use its result, which cannot be read")?;
    CountedDraws::giving(writer.caps(), target, index, result)
}

fn create_query(journal: &Queries, query: &Object, writer: &mut Writer) {
    let name = writer.generate(query, Cmd::glGenQueries);
    let Some((target, context)) = query.target().zip(owning_context(writer.model, query)) else { return };
    let holds = |wanted: fn(Point) -> bool| {
        context.bindings().any(|(point, binding)| wanted(point) && binding.object == query.id())
    };
    let index = journal.stream_of(query.id());
    let is_needed = is_observed(journal, writer, query) || holds(|point| point == Point::ConditionalRender);
    let mut draws = CountedDraws::default();
    if is_needed && !holds(|point| matches!(point, Point::Query { .. })) {
        match draws_for(writer, query, target, index) {
            Ok(giving) => draws = giving,
            Err(reason) => writer.fall_short(describe(query), reason),
        }
    }
    if target == GL_TIMESTAMP {
        return emit!(writer.out, glQueryCounter(name, target));
    }
    begin_query(writer.out, target, index, name);
    draws.write(writer, context);
    end_query(writer.out, target, index);
}

pub fn create(journal: &Queries, writer: &mut Writer) {
    create_fences(writer);
    writer.objects(Class::Query).into_iter().for_each(|query| create_query(journal, query, writer));
    writer.objects(Class::TransformFeedback).into_iter().for_each(|object| feedback::create(journal, object, writer));
}

/// Begins again the queries, transform feedbacks and conditional rendering that a context has under way.
pub fn resume(journal: &Journal, context: &Context, writer: &mut Writer) {
    feedback::resume(journal, context, writer);
    let journal = &journal.queries;
    for (point, binding) in context.bindings() {
        let Some(query) = writer.model.object(binding.object) else { continue };
        let name = writer.name(query.id());
        match (point, journal.condition(context.id())) {
            // Had it counted anything that the frames use, the snapshot would have been taken before that.
            (Point::Query { target, index }, _) => {
                begin_query(writer.out, target, index, name);
                if target == GL_TIME_ELAPSED && is_observed(journal, writer, query) {
                    writer.fall_short(describe(query), UNREPEATABLE_TIME);
                }
            }
            (Point::ConditionalRender, Some(Some(mode))) => {
                emit!(writer.out, glBeginConditionalRender(name, mode))
            }
            (Point::ConditionalRender, Some(None)) => emit!(writer.out, glBeginConditionalRenderNVX(name)),
            (Point::ConditionalRender, None) => {
                writer.fall_short("conditional rendering", "a display list began it, so its mode is not known")
            }
            _ => {}
        }
    }
}
