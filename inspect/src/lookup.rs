//! Finds objects in the model, and the objects that a call refers to.

use glreel_gl_api::{Class, Cmd, Family, Meaning, Pass};
use glreel_state_model::{Context, ContextId, Model, Object, ObjectId, Owner, Point, ShareGroupId};
use glreel_stream::{Call, Pointer};

/// The share group of an object. An EGL image has none.
pub fn group_of(model: &Model, object: &Object) -> Option<ShareGroupId> {
    match object.owner() {
        Owner::ShareGroup(group) => Some(group),
        _ => owning_context(model, object).map(Context::share_group),
    }
}

/// The context that an object belongs to, unless the object is shared.
pub fn owning_context<'a>(model: &'a Model, object: &Object) -> Option<&'a Context> {
    if let Owner::Context(id) = object.owner() { model.context(id) } else { None }
}

/// A context in which the name of an object leads to it.
pub fn context_of(model: &Model, object: &Object) -> Option<ContextId> {
    match object.owner() {
        Owner::Context(id) => Some(id),
        Owner::ShareGroup(id) => model.share_group(id)?.contexts().next(),
        _ => None,
    }
}

/// The object that a name means in a context, where 0 is the default object of its class.
pub fn find(model: &Model, context: &Context, class: Class, name: u32) -> Option<ObjectId> {
    let default = || model.default_objects(context).find(|object| object.class() == class);
    if name == 0 { default() } else { model.find(context.id(), class, name.into()) }.map(Object::id)
}

/// Shaders and programs draw their names from one pool, and a `GLhandleARB` may be either.
pub fn find_either(model: &Model, context: ContextId, class: Class, name: u64) -> Option<&Object> {
    let find = |class| model.find(context, class, name);
    match class {
        Class::Shader | Class::Program => find(Class::Program).or_else(|| find(Class::Shader)),
        _ => find(class),
    }
}

pub fn bound_feedback(model: &Model, context: &Context) -> Option<ObjectId> {
    context.bound(Point::TransformFeedback).or_else(|| find(model, context, Class::TransformFeedback, 0))
}

/// The framebuffer that a call draws to in place of the bound one.
pub fn named_framebuffer(call: &Call) -> Option<u32> {
    call.args().any(&["drawFramebuffer", "framebuffer"])
}

/// The framebuffer object that is `named`, or else the one that is bound for drawing.
pub fn draw_framebuffer<'a>(model: &'a Model, context: &Context, named: Option<u32>) -> Option<&'a Object> {
    match named {
        Some(name) => model.find(context.id(), Class::Framebuffer, name.into()),
        None => model.object(context.bound(Point::DrawFramebuffer)?),
    }
}

pub fn program_of_stage<'a>(model: &'a Model, context: &Context, shader_type: u32) -> Option<&'a Object> {
    let of_pipeline = || model.object(context.bound(Point::Pipeline)?)?.bound(Point::Stage { shader_type });
    model.object(context.bound(Point::Program).or_else(of_pipeline)?)
}

/// Whether the name of an object still leads to it. A shader or program keeps its name to the end.
pub fn has_name(object: &Object) -> bool {
    !object.is_deleted() || matches!(object.class(), Class::Shader | Class::Program)
}

/// The class and name of the object whose count a call hands to the GPU.
pub fn count_used_by(call: &Call) -> Option<(Class, u32)> {
    match call.cmd.canonical() {
        Cmd::glDrawTransformFeedback
        | Cmd::glDrawTransformFeedbackInstanced
        | Cmd::glDrawTransformFeedbackStream
        | Cmd::glDrawTransformFeedbackStreamInstanced => Some((Class::TransformFeedback, call.arg(1))),
        Cmd::glBeginConditionalRender | Cmd::glBeginConditionalRenderNVX => Some((Class::Query, call.arg(0))),
        cmd if cmd.family() == Family::GetQueryBufferObject => Some((Class::Query, call.arg(0))),
        _ => {
            let is_getter = call.cmd.info().params.last()?.pass == Pass::QueryResult;
            (is_getter && matches!(call.pointer(2), Pointer::Address(_))).then(|| (Class::Query, call.arg(0)))
        }
    }
}

/// The position, class and name of each object that a call takes.
pub fn names_in(call: Call<'_>) -> impl Iterator<Item = (usize, Class, u64)> {
    call.cmd.info().params.iter().enumerate().flat_map(move |(at, param)| {
        let class = match (param.meaning, param.pass) {
            (_, Pass::Out(_)) => None,
            (Meaning::Name(class), _) => Some(class),
            (Meaning::NameOf(kind), _) => Some(Class::of_kind(call.arg(kind.into()))),
            _ => None,
        };
        class.into_iter().flat_map(move |class| call.elements(at).map(move |name| (at, class, name)))
    })
}
