//! Finds what has begun and not ended, and of which a snapshot cannot hold half.

use glreel_gl_api::{Class, enums::*};
use glreel_state_model::{Context, Feedback, Model, Object, Point};

use super::writer::{Shortfall, describe};

/// No time can be repeated, so timers are left out.
pub fn active_queries(model: &Model) -> impl Iterator<Item = &Object> {
    let counts = |point| matches!(point, Point::Query { target, .. } if target != GL_TIME_ELAPSED);
    let queries = model.live_contexts().flat_map(Context::bindings).filter(move |&(point, _)| counts(point));
    queries.filter_map(|(_, binding)| model.object(binding.object))
}

pub fn is_feeding(object: &&Object) -> bool {
    object.class() == Class::TransformFeedback && object.feedback() != Some(Feedback::Inactive)
}

/// No snapshot can be written while this is so.
pub fn has_open_primitive_or_list(model: &Model) -> bool {
    model.live_contexts().any(|context| context.is_between_begin_and_end() || context.open_list().is_some())
}

/// What a snapshot would now have to begin again from nothing, other than queries.
pub fn interrupted(model: &Model) -> Vec<Shortfall> {
    let reason = || "it began long before the frames, and starts again from nothing".to_owned();
    let is_selecting = |context: &&Context| {
        context.settings_facts().iter().any(|fact| !fact.is_initial && fact.key.pname() == Some(GL_RENDER_MODE))
    };
    let selecting = model.live_contexts().filter(is_selecting);
    let selections = selecting.map(|context| format!("the selection or feedback of context {}", context.id().0));
    let feedbacks = model.all_objects().filter(is_feeding).map(describe);
    feedbacks.chain(selections).map(|what| Shortfall { what, reason: reason() }).collect()
}

/// Whether a part of some buffer is mapped, which keeps GL from giving the rest.
fn has_partial_map(model: &Model) -> bool {
    let mut buffers = model.all_objects().filter_map(Object::buffer);
    buffers.any(|it| it.mapped.is_some_and(|map| map.access & GL_MAP_PERSISTENT_BIT == 0 && map.len < it.size))
}

/// Whether a snapshot would now lose nothing that has begun.
pub fn is_at_rest(model: &Model) -> bool {
    !has_open_primitive_or_list(model)
        && active_queries(model).next().is_none()
        && interrupted(model).is_empty()
        && !has_partial_map(model)
}
