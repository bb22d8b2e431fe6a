//! Transform feedbacks: their buffers, the vertices that they would draw, and those that are under way.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Context, Feedback, Object, ObjectId, Owner, Part, Point};
use glreel_stream::compose::Arg;
use glreel_stream::emit;

use super::counted_draws::{CountedDraws, is_observed};
use crate::lookup::{bound_feedback, owning_context};
use crate::snapshot::journal::Journal;
use crate::snapshot::journal::queries::{Queries, is_under_way};
use crate::snapshot::probe::counts;
use crate::snapshot::writer::{Writer, describe};

fn count_again(journal: &Queries, object: &Object, writer: &mut Writer) -> Result<(), &'static str> {
    let (Some(begun), Some(context)) = (journal.feedback(object.id()), owning_context(writer.model, object)) else {
        let is_drawn = writer.usage.observed.counts.contains(&object.id());
        return if is_drawn { Err("the frames draw it, and a display list began it") } else { Ok(()) };
    };
    let counts = counts::feedback_counts(writer.inspector, object, begun.stride, begun.room)
        .ok_or("the frames draw it, and its vertices cannot be counted without disturbing its context")?;
    CountedDraws::feeding_back(writer.caps(), counts, begun.stride)?.write(writer, context);
    Ok(())
}

fn bind_buffers(object: &Object, writer: &mut Writer) {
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

pub fn create(journal: &Queries, object: &Object, writer: &mut Writer) {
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
        writer.fall_short(describe(object), reason);
    }
    bind_buffers(object, writer);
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
    let Some(begun) = journal.queries.feedback(object.id()) else {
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
pub fn resume(journal: &Journal, context: &Context, writer: &mut Writer) {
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
