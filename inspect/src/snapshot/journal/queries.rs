//! How each query, transform feedback and conditional rendering was begun, which GL does not tell afterwards.

use glreel_gl_api::{Class, Cmd, Traits};
use glreel_state_model::{ContextId, Feedback, Object, ObjectId, Point};
use glreel_stream::Call;
use rustc_hash::FxHashMap;

use super::by_object::ByObject;
use crate::lookup::{bound_feedback, count_used_by};
use crate::{Inspector, snapshot::probe::counts, snapshot::probe::counts::BegunFeedback};

#[derive(Default)]
pub struct Queries {
    /// The vertex stream that each query counts.
    pub streams: ByObject<u32>,
    pub feedbacks: ByObject<BegunFeedback>,
    /// The mode of each context's conditional rendering. `GL_NVX_conditional_render` has none.
    pub conditions: FxHashMap<ContextId, Option<u32>>,
    /// Whether a display list has a call that uses a count.
    pub lists_observe: bool,
}

pub fn is_under_way(object: &Object) -> bool {
    matches!(object.feedback(), Some(Feedback::Active | Feedback::Paused))
}

impl Queries {
    /// The program and pipeline with which a transform feedback that is under way has to be begun again.
    pub fn needs(&self, object: &Object) -> Vec<ObjectId> {
        let begun = self.feedbacks.get(object.id()).filter(|_| is_under_way(object));
        begun.map_or_else(Vec::new, |begun| begun.programs.into_iter().flatten().collect())
    }

    pub fn after(&mut self, call: &Call, inspector: Inspector) -> Option<()> {
        let model = inspector.model;
        let context = || model.current_context(call.place.thread);
        if !call.cmd.is(Traits::NEVER_LISTED) && count_used_by(call).is_some() {
            self.lists_observe |= context().is_some_and(|context| context.open_list().is_some());
        }
        let query = |at| model.find(context()?.id(), Class::Query, call.arg::<u32>(at).into());
        match call.cmd.canonical() {
            Cmd::glBeginQuery => self.streams.insert(query(1)?.id(), 0, model),
            Cmd::glBeginQueryIndexed => self.streams.insert(query(2)?.id(), call.arg(1), model),
            Cmd::glBeginTransformFeedback => {
                let context = context()?;
                let object = model.object(bound_feedback(model, context)?)?;
                let buffers = object.bindings().filter_map(|(_, binding)| model.object(binding.object)?.buffer());
                let room = buffers.map(|buffer| buffer.size).max().unwrap_or(0);
                let programs = [Point::Program, Point::Pipeline].map(|point| context.bound(point));
                let stride = counts::feedback_stride(inspector, context);
                self.feedbacks.insert(object.id(), BegunFeedback { mode: call.arg(0), programs, stride, room }, model);
            }
            Cmd::glBeginConditionalRender => _ = self.conditions.insert(context()?.id(), Some(call.arg(1))),
            Cmd::glBeginConditionalRenderNVX => _ = self.conditions.insert(context()?.id(), None),
            _ => {}
        }
        Some(())
    }
}
