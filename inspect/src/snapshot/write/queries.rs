//! Queries, fences and transform feedbacks. GL cannot set what they have counted, so that is counted again.

mod counted_draws;

use glreel_gl_api::{Class, Cmd, enums::*};
use glreel_state_model::{Context, Feedback, Object, ObjectId, Owner, Part, Point};
use glreel_stream::compose::{Arg, Composer};
use glreel_stream::emit;

use crate::lookup::{bound_feedback, owning_context};
use crate::snapshot::journal::queries::{Queries, is_under_way};
use crate::snapshot::writer::{Writer, describe};
use crate::{snapshot::journal::Journal, snapshot::probe::counts};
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
        emit!(writer.out, glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0) = writer.name(sync.id()));
    }
    for fence in writer.objects(Class::Fence) {
        writer.enter_owner(fence);
        let is_apple = !writer.caps().supports(Cmd::glGenFencesNV) && writer.caps().supports(Cmd::glGenFencesAPPLE);
        let name = writer.generate(fence, if is_apple { Cmd::glGenFencesAPPLE } else { Cmd::glGenFencesNV });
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
    let index = journal.streams.get(query.id()).copied().unwrap_or(0);
    let is_needed = is_observed(journal, writer, query) || holds(|point| point == Point::ConditionalRender);
    let mut draws = CountedDraws::default();
    if is_needed && !holds(|point| matches!(point, Point::Query { .. })) {
        match draws_for(writer, query, target, index) {
            Ok(giving) => draws = giving,
            Err(reason) => writer.leave_uncounted(query, reason),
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
    writer.objects(Class::TransformFeedback).into_iter().for_each(|object| create_feedback(journal, object, writer));
}

/// Begins again the queries, transform feedbacks and conditional rendering that a context has under way.
pub fn resume(journal: &Journal, context: &Context, writer: &mut Writer) {
    resume_feedbacks(journal, context, writer);
    let journal = &journal.queries;
    for (point, binding) in context.bindings() {
        let Some(query) = writer.model.object(binding.object) else { continue };
        let name = writer.name(query.id());
        match (point, journal.conditions.get(&context.id()).copied()) {
            // Had it counted anything that the frames use, the snapshot would have been taken before that.
            (Point::Query { target, index }, _) => {
                begin_query(writer.out, target, index, name);
                if target == GL_TIME_ELAPSED && is_observed(journal, writer, query) {
                    writer.fall_short(describe(query), UNREPEATABLE_TIME);
                }
            }
            (Point::ConditionalRender, Some(Some(mode))) => emit!(writer.out, glBeginConditionalRender(name, mode)),
            (Point::ConditionalRender, Some(None)) => emit!(writer.out, glBeginConditionalRenderNVX(name)),
            (Point::ConditionalRender, None) => {
                writer.fall_short("conditional rendering", "a display list began it, so its mode is not known")
            }
            _ => {}
        }
    }
}

fn count_again(journal: &Queries, object: &Object, writer: &mut Writer) -> Result<(), &'static str> {
    let (Some(&begun), Some(context)) = (journal.feedbacks.get(object.id()), owning_context(writer.model, object))
    else {
        let is_drawn = writer.usage.counts.contains(&object.id());
        return if is_drawn { Err("the frames draw it, and a display list began it") } else { Ok(()) };
    };
    let counts = counts::feedback_counts(writer.inspector, object, begun)
        .ok_or("the frames draw it, and its vertices cannot be counted without disturbing its context")?;
    CountedDraws::feeding_back(writer.caps(), counts, begun.stride)?.write(writer, context);
    Ok(())
}

fn bind_feedback_buffers(object: &Object, writer: &mut Writer) {
    for (point, binding) in object.bindings() {
        let Point::IndexedBuffer { target, index } = point else { continue };
        let (buffer, out) = (writer.name(binding.object), &mut *writer.out);
        match binding.part {
            Part::Range { offset, size: 0 } => emit!(out, glBindBufferOffsetEXT(target, index, buffer, offset)),
            Part::Range { offset, size } => emit!(out, glBindBufferRange(target, index, buffer, offset, size)),
            _ => emit!(out, glBindBufferBase(target, index, buffer)),
        }
    }
    if object.bindings().next().is_some() {
        emit!(writer.out, glBindBuffer(GL_TRANSFORM_FEEDBACK_BUFFER, 0));
    }
}

fn create_feedback(journal: &Queries, object: &Object, writer: &mut Writer) {
    writer.enter_owner(object);
    let name = writer.name(object.id());
    if name != 0 {
        emit!(writer.out, glGenTransformFeedbacks(1, Arg::array([name as u32])));
        if !object.is_created() {
            return;
        }
        emit!(writer.out, glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, name));
    }
    if is_observed(journal, writer, object)
        && !is_under_way(object)
        && let Err(reason) = count_again(journal, object, writer)
    {
        writer.leave_uncounted(object, reason);
    }
    bind_feedback_buffers(object, writer);
    if name != 0 {
        emit!(writer.out, glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, 0));
    }
}

/// Binds the program and the pipeline of `to`, where they differ from those of `from`.
fn switch_programs(writer: &mut Writer, from: [Option<ObjectId>; 2], to: [Option<ObjectId>; 2]) {
    for (at, cmd) in [Cmd::glUseProgram, Cmd::glBindProgramPipeline].into_iter().enumerate() {
        if from[at] != to[at] {
            let name = to[at].map_or(0, |id| writer.name(id));
            writer.out.call(cmd, &[name.into()]);
        }
    }
}

/// The feedback starts at the beginning of its buffers. A snapshot is never taken where the frames would notice that.
fn begin_again(journal: &Journal, context: &Context, object: &Object, writer: &mut Writer) {
    let Some(begun) = journal.queries.feedbacks.get(object.id()) else {
        return writer.fall_short(describe(object), "a display list began it, so its mode is not known");
    };
    if begun.programs.into_iter().flatten().any(|id| writer.model.object(id).is_none()) {
        return writer.fall_short(describe(object), "the program with which it began is gone");
    }
    let present = [Point::Program, Point::Pipeline].map(|point| context.bound(point));
    let is_paused = object.feedback() == Some(Feedback::Paused);
    // It can only be resumed with the program that it began with (GL 4.6 §13.3.2).
    let programs = if is_paused { begun.programs } else { present };
    if programs != present && journal.programs.selects_subroutines {
        writer.fall_short(describe(object), "beginning it with its own program resets the selected subroutines");
    }
    switch_programs(writer, present, programs);
    emit!(writer.out, glBeginTransformFeedback(begun.mode));
    if is_paused {
        writer.out.call(Cmd::glPauseTransformFeedback, &[]);
    }
    switch_programs(writer, programs, present);
}

/// The feedback that is bound comes last, as no other can be bound while it is active.
fn resume_feedbacks(journal: &Journal, context: &Context, writer: &mut Writer) {
    let bound = bound_feedback(writer.model, context);
    let mut objects = writer.objects(Class::TransformFeedback);
    objects.retain(|object| object.owner() == Owner::Context(context.id()) && is_under_way(object));
    objects.sort_by_key(|object| Some(object.id()) == bound);
    for object in objects {
        let others = (Some(object.id()) != bound).then(|| [Some(object.id()), bound]);
        let names = others.map(|ids| ids.map(|id| id.map_or(0, |id| writer.name(id))));
        names.iter().for_each(|names| emit!(writer.out, glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, names[0])));
        begin_again(journal, context, object, writer);
        names.iter().for_each(|names| emit!(writer.out, glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, names[1])));
    }
}
