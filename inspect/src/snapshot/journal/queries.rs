//! How each query, transform feedback and conditional rendering was begun, which GL does not tell afterwards.

use glreel_gl_api::{Class, Cmd, Traits};
use glreel_state_model::{Context, ContextId, Feedback, Model, Object, ObjectId, Point};
use glreel_stream::Call;
use rustc_hash::FxHashMap;

use super::by_object::ByObject;
use crate::Inspector;
use crate::lookup::{bound_feedback, count_used_by};
use crate::snapshot::probe::counts;

#[derive(Clone, Copy)]
pub struct BegunFeedback {
    pub mode: u32,
    /// The program and the pipeline that were bound.
    pub programs: [Option<ObjectId>; 2],
    /// The bytes from one vertex to the next in its first buffer, where the driver tells.
    pub stride: Option<u32>,
    /// The size of its largest buffer.
    pub room: u64,
}

#[derive(Default)]
pub struct Queries {
    /// The vertex stream that each query counts.
    queries: ByObject<u32>,
    feedbacks: ByObject<BegunFeedback>,
    /// The mode of each context's conditional rendering. `GL_NVX_conditional_render` has none.
    conditions: FxHashMap<ContextId, Option<u32>>,
    /// Whether a display list has a call that uses a count.
    pub lists_observe: bool,
}

pub fn is_under_way(object: &Object) -> bool {
    matches!(object.feedback(), Some(Feedback::Active | Feedback::Paused))
}

impl Queries {
    pub fn stream_of(&self, query: ObjectId) -> u32 {
        self.queries.get(query).copied().unwrap_or(0)
    }

    pub fn feedback(&self, id: ObjectId) -> Option<BegunFeedback> {
        self.feedbacks.get(id).copied()
    }

    pub fn condition(&self, context: ContextId) -> Option<Option<u32>> {
        self.conditions.get(&context).copied()
    }

    /// The program and pipeline with which a transform feedback that is under way has to be begun again.
    pub fn needs(&self, object: &Object) -> Vec<ObjectId> {
        let begun = self.feedback(object.id()).filter(|_| is_under_way(object));
        begun.map_or_else(Vec::new, |begun| begun.programs.into_iter().flatten().collect())
    }

    pub fn after(&mut self, call: &Call, inspector: Inspector) {
        let model = inspector.model;
        let context = || model.current_context(call.place.thread);
        if !call.cmd.is(Traits::NEVER_LISTED) && count_used_by(call).is_some() {
            self.lists_observe |= context().is_some_and(|context| context.open_list().is_some());
        }
        let id = || context().map(Context::id);
        match call.cmd.canonical() {
            Cmd::glBeginQuery => drop(context().and_then(|context| self.begin_query(call, 0, context, model))),
            Cmd::glBeginQueryIndexed => {
                context().and_then(|context| self.begin_query(call, call.arg(1), context, model));
            }
            Cmd::glBeginTransformFeedback => {
                context().and_then(|context| self.begin_feedback(call, context, inspector));
            }
            Cmd::glBeginConditionalRender => self.conditions.extend(id().map(|id| (id, Some(call.arg(1))))),
            Cmd::glBeginConditionalRenderNVX => self.conditions.extend(id().map(|id| (id, None))),
            _ => {}
        }
    }

    fn begin_query(&mut self, call: &Call, index: u32, context: &Context, model: &Model) -> Option<()> {
        let name: u32 = call.arg(call.cmd.info().params.len() - 1);
        let query = model.find(context.id(), Class::Query, name.into())?;
        self.queries.insert(query.id(), index, model);
        Some(())
    }

    fn begin_feedback(&mut self, call: &Call, context: &Context, inspector: Inspector) -> Option<()> {
        let model = inspector.model;
        let object = model.object(bound_feedback(model, context)?)?;
        let sizes = object.bindings().filter_map(|(_, binding)| Some(model.object(binding.object)?.buffer()?.size));
        let begun = BegunFeedback {
            mode: call.arg(0),
            programs: [Point::Program, Point::Pipeline].map(|point| context.bound(point)),
            stride: counts::feedback_stride(inspector, context),
            room: sizes.max().unwrap_or(0),
        };
        self.feedbacks.insert(object.id(), begun, model);
        Some(())
    }
}
