//! Which results of earlier work the frames of a cut can see. The others need not be produced again.

use glreel_gl_api::{Class, Cmd, Pass};
use glreel_state_model::{Context, Model, Object, ObjectId, Owner, Point};
use glreel_stream::event::{DigestKind, Event};
use glreel_stream::{Call, Pointer, Record};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Observed {
    /// The queries whose results GL itself uses, and the transform feedbacks that are drawn.
    pub counts: FxHashSet<ObjectId>,
    /// The hashes of program binaries.
    pub binaries: FxHashSet<u64>,
    /// Those that the frames have set counting afresh.
    restarted: FxHashSet<ObjectId>,
}

/// The class and name of the object whose count a call hands to the GPU.
pub fn count_used_by(call: &Call) -> Option<(Class, u32)> {
    match call.cmd.canonical() {
        Cmd::glDrawTransformFeedback
        | Cmd::glDrawTransformFeedbackInstanced
        | Cmd::glDrawTransformFeedbackStream
        | Cmd::glDrawTransformFeedbackStreamInstanced => Some((Class::TransformFeedback, call.arg(1))),
        Cmd::glBeginConditionalRender
        | Cmd::glBeginConditionalRenderNVX
        | Cmd::glGetQueryBufferObjectiv
        | Cmd::glGetQueryBufferObjectuiv
        | Cmd::glGetQueryBufferObjecti64v
        | Cmd::glGetQueryBufferObjectui64v => Some((Class::Query, call.arg(0))),
        _ => {
            let is_getter = call.cmd.info().params.last()?.pass == Pass::QueryResult;
            (is_getter && matches!(call.pointer(2), Pointer::Address(_))).then(|| (Class::Query, call.arg(0)))
        }
    }
}

pub fn find(model: &Model, context: &Context, class: Class, name: u32) -> Option<ObjectId> {
    let default =
        || model.objects(Owner::Context(context.id())).find(|object| (object.class(), object.name()) == (class, 0));
    if name == 0 { default() } else { model.find(context.id(), class, name.into()) }.map(Object::id)
}

pub fn bound_feedback(model: &Model, context: &Context) -> Option<ObjectId> {
    context.bound(Point::TransformFeedback).or_else(|| find(model, context, Class::TransformFeedback, 0))
}

impl Observed {
    /// Before the model takes the record.
    pub fn follow(&mut self, record: &Record, model: &Model) {
        match (record, model.current_context(record.place().thread)) {
            (Record::Call(call), Some(context)) if !call.had_no_effect() => self.call(call, context, model),
            (Record::Event(record), _) => {
                if let Event::Digest { of: DigestKind::ProgramBinary, hash } = record.event {
                    self.binaries.insert(hash);
                }
            }
            _ => {}
        }
    }

    fn call(&mut self, call: &Call, context: &Context, model: &Model) {
        let query = |at| find(model, context, Class::Query, call.arg(at));
        let restarted = match call.cmd.canonical() {
            Cmd::glQueryCounter => query(0),
            Cmd::glBeginQuery => query(1),
            Cmd::glBeginQueryIndexed => query(2),
            Cmd::glBeginTransformFeedback => bound_feedback(model, context),
            _ => None,
        };
        self.restarted.extend(restarted.filter(|_| context.open_list().is_none()));
        let used = count_used_by(call).and_then(|(class, name)| find(model, context, class, name));
        self.counts.extend(used.filter(|id| !self.restarted.contains(id)));
    }
}
