//! Transform feedbacks: their buffers, the vertices that they would draw, and those that are under way.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Context, Feedback, Object, ObjectId, Owner, Part, Point};
use glreel_stream::compose::Arg;
use glreel_stream::emit;

use super::journal::Journal;
use super::work::Work;
use super::{measure, owner};
use crate::inspection::cut::snapshot::{Snapshot, describe};
use crate::inspection::cut::usage::observed::bound_feedback;

pub fn is_under_way(object: &Object) -> bool {
    matches!(object.feedback(), Some(Feedback::Active | Feedback::Paused))
}

fn count_again(journal: &Journal, object: &Object, snapshot: &mut Snapshot) -> Result<(), &'static str> {
    let (Some(begun), Some(context)) = (journal.feedback(object.id()), owner(snapshot.model, object)) else {
        let is_drawn = snapshot.usage.observed.counts.contains(&object.id());
        return if is_drawn { Err("the frames draw it, and a display list began it") } else { Ok(()) };
    };
    let counts = measure::feedback_counts(snapshot, object, begun)
        .ok_or("the frames draw it, and its vertices cannot be counted without disturbing its context")?;
    Work::feeding_back(snapshot.caps(), counts, begun.stride)?.write(snapshot, context);
    Ok(())
}

fn bind_buffers(object: &Object, snapshot: &mut Snapshot) {
    for (point, binding) in object.bindings() {
        let Point::IndexedBuffer { target, index } = point else { continue };
        let (buffer, out) = (snapshot.name(binding.object), &mut *snapshot.out);
        match binding.part {
            Part::Range { offset, size: 0 } => emit!(out, glBindBufferOffsetEXT(target, index, buffer, offset)),
            Part::Range { offset, size } => emit!(out, glBindBufferRange(target, index, buffer, offset, size)),
            _ => emit!(out, glBindBufferBase(target, index, buffer)),
        }
    }
    if object.bindings().next().is_some() {
        emit!(snapshot.out, glBindBuffer(GL_TRANSFORM_FEEDBACK_BUFFER, 0));
    }
}

pub fn create(journal: &Journal, object: &Object, snapshot: &mut Snapshot) {
    snapshot.enter_owner(object);
    let name = snapshot.name(object.id());
    if name != 0 {
        emit!(snapshot.out, glGenTransformFeedbacks(1, Arg::array([name as u32])));
        if !object.is_created() {
            return;
        }
        emit!(snapshot.out, glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, name));
    }
    if journal.is_observed(snapshot, object)
        && !is_under_way(object)
        && let Err(reason) = count_again(journal, object, snapshot)
    {
        snapshot.fall_short(describe(object), reason);
    }
    bind_buffers(object, snapshot);
    if name != 0 {
        emit!(snapshot.out, glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, 0));
    }
}

/// Each is a program and a pipeline.
fn switch_programs(snapshot: &mut Snapshot, from: [Option<ObjectId>; 2], to: [Option<ObjectId>; 2]) {
    for (at, cmd) in [Cmd::glUseProgram, Cmd::glBindProgramPipeline].into_iter().enumerate() {
        if from[at] != to[at] {
            let name = to[at].map_or(0, |id| snapshot.name(id));
            snapshot.out.call(cmd, &[name.into()]);
        }
    }
}

/// It starts at the beginning of its buffers. A snapshot is never taken where the frames would notice that.
fn begin_again(journal: &Journal, context: &Context, object: &Object, snapshot: &mut Snapshot) {
    let Some(begun) = journal.feedback(object.id()) else {
        return snapshot.fall_short(describe(object), "a display list began it, so its mode is not known");
    };
    if begun.programs.into_iter().flatten().any(|id| snapshot.model.object(id).is_none()) {
        return snapshot.fall_short(describe(object), "the program with which it began is gone");
    }
    let present = [Point::Program, Point::Pipeline].map(|point| context.bound(point));
    let is_paused = object.feedback() == Some(Feedback::Paused);
    // It can only be resumed with the program that it began with (GL 4.6 §13.3.2).
    let programs = if is_paused { begun.programs } else { present };
    if programs != present && journal.selects_subroutines {
        snapshot.fall_short(describe(object), "beginning it with its own program resets the selected subroutines");
    }
    switch_programs(snapshot, present, programs);
    emit!(snapshot.out, glBeginTransformFeedback(begun.mode));
    if is_paused {
        snapshot.out.call(Cmd::glPauseTransformFeedback, &[]);
    }
    switch_programs(snapshot, programs, present);
}

/// The one that is bound comes last, as no other can be bound while it is active.
pub fn resume(journal: &Journal, context: &Context, snapshot: &mut Snapshot) {
    let bound = bound_feedback(snapshot.model, context);
    let mut objects = snapshot.objects(Class::TransformFeedback);
    objects.retain(|object| object.owner() == Owner::Context(context.id()) && is_under_way(object));
    objects.sort_by_key(|object| Some(object.id()) == bound);
    for object in objects {
        let others = (Some(object.id()) != bound).then(|| [Some(object.id()), bound]);
        let names = others.map(|ids| ids.map(|id| id.map_or(0, |id| snapshot.name(id))));
        names.iter().for_each(|names| emit!(snapshot.out, glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, names[0])));
        begin_again(journal, context, object, snapshot);
        names.iter().for_each(|names| emit!(snapshot.out, glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, names[1])));
    }
}
