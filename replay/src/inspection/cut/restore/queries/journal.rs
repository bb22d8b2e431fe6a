//! How each query, transform feedback and conditional rendering was begun, which GL does not tell afterwards.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd, Traits};
use glreel_state_model::{Context, ContextId, Model, Object, ObjectId, Point};
use glreel_stream::Call;
use rustc_hash::FxHashMap;

use super::measure;
use crate::Replayer;
use crate::inspection::cut::snapshot::Snapshot;
use crate::inspection::cut::usage::observed::{bound_feedback, count_used_by};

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
pub struct Journal {
    /// The vertex stream that each counts.
    queries: FxHashMap<ObjectId, u32>,
    feedbacks: FxHashMap<ObjectId, BegunFeedback>,
    /// `GL_NVX_conditional_render` has no mode.
    conditions: FxHashMap<ContextId, Option<u32>>,
    /// Whether a display list has a call that uses a count.
    lists_observe: bool,
    /// The number of entries at which those of dead objects are next dropped.
    sweep_at: usize,
    pub selects_subroutines: bool,
}

impl Journal {
    pub fn stream_of(&self, query: ObjectId) -> u32 {
        self.queries.get(&query).copied().unwrap_or(0)
    }

    pub fn feedback(&self, id: ObjectId) -> Option<BegunFeedback> {
        self.feedbacks.get(&id).copied()
    }

    pub fn condition(&self, context: ContextId) -> Option<Option<u32>> {
        self.conditions.get(&context).copied()
    }

    /// Whether the frames may depend on what an object has counted.
    pub fn is_observed(&self, snapshot: &Snapshot, object: &Object) -> bool {
        let is_timer = matches!(object.target(), Some(GL_TIME_ELAPSED | GL_TIMESTAMP));
        snapshot.usage.observed.counts.contains(&object.id()) || self.lists_observe && !is_timer
    }

    pub fn follow(&mut self, call: &Call, replayer: &Replayer, model: &Model) {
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
                context().and_then(|context| self.begin_feedback(call, context, replayer, model));
            }
            Cmd::glBeginConditionalRender => self.conditions.extend(id().map(|id| (id, Some(call.arg(1))))),
            Cmd::glBeginConditionalRenderNVX => self.conditions.extend(id().map(|id| (id, None))),
            Cmd::glUniformSubroutinesuiv => self.selects_subroutines = true,
            _ => return,
        }
        if self.queries.len() + self.feedbacks.len() > self.sweep_at {
            self.queries.retain(|&id, _| model.object(id).is_some());
            self.feedbacks.retain(|&id, _| model.object(id).is_some());
            self.sweep_at = 2 * (self.queries.len() + self.feedbacks.len());
        }
    }

    fn begin_query(&mut self, call: &Call, index: u32, context: &Context, model: &Model) -> Option<()> {
        let name: u32 = call.arg(call.cmd.info().params.len() - 1);
        let query = model.find(context.id(), Class::Query, name.into())?;
        self.queries.insert(query.id(), index);
        Some(())
    }

    fn begin_feedback(&mut self, call: &Call, context: &Context, replayer: &Replayer, model: &Model) -> Option<()> {
        let object = model.object(bound_feedback(model, context)?)?;
        let sizes = object.bindings().filter_map(|(_, binding)| Some(model.object(binding.object)?.buffer()?.size));
        let begun = BegunFeedback {
            mode: call.arg(0),
            programs: [Point::Program, Point::Pipeline].map(|point| context.bound(point)),
            stride: measure::feedback_stride(replayer, model, context),
            room: sizes.max().unwrap_or(0),
        };
        self.feedbacks.insert(object.id(), begun);
        Some(())
    }
}
