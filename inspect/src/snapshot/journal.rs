//! Keeps what neither the model nor GL can give back, by following the records.
//!
//! No module here makes a GL call. Four things are in no record, and are gone by the time of a snapshot, so the journal
//! asks `probe` for them as they pass:
//!
//! - the vertices, indices and buffered pixels that a display list copies;
//! - the exact values that `glPushAttrib` and `glPushMatrix` save;
//! - the uniforms of a SPIR-V program, before a failed link hides them;
//! - the stride of a transform feedback, as it begins.
//!
//! A journal works with no driver too. The snapshot then names what it lacks.

pub mod assembly;
mod by_object;
pub mod handles;
pub mod images;
pub mod lists;
pub mod programs;
pub mod queries;
pub mod settings;

use glreel_gl_api::{Cmd, Family};
use glreel_state_model::budget::{Budget, Holding, SMALL, Scale};
use glreel_state_model::{Context, Model, Object, ObjectId, OverBudget};
use glreel_stream::event::{ContextId, Event, SurfaceFormat};
use glreel_stream::{Call, Record, owned::OwnedCall, wire};
use rustc_hash::FxHashMap;

use crate::Inspector;

/// What a snapshot needs beyond the model. Give it every record, both before and after the model and the driver.
#[derive(Default)]
pub struct Journal {
    pub(super) assembly: assembly::Assembly,
    pub(super) fragment_shaders: assembly::FragmentShaders,
    pub(super) handles: handles::Handles,
    pub(super) images: images::Images,
    pub(super) lists: lists::Lists,
    pub(super) paths: lists::Paths,
    pub(super) programs: programs::Programs,
    pub(super) queries: queries::Queries,
    pub(super) settings: settings::Settings,
    /// The format of the surface that each context last drew to, which the model forgets at a release.
    pub(super) surface_formats: FxHashMap<ContextId, SurfaceFormat>,
    /// The journal has a budget of its own, as large as the model's.
    budget: Budget,
}

fn bytes_of<'a>(calls: impl IntoIterator<Item = &'a OwnedCall>) -> usize {
    calls.into_iter().map(OwnedCall::bytes).sum()
}

impl Journal {
    pub fn with_budget(budget: Budget) -> Self {
        Self { budget, ..Self::default() }
    }

    /// Whether a call need not be given to the journal. It is a quick test that knows only the commonest calls.
    #[inline(always)]
    pub fn ignores(&self, call: &Call) -> bool {
        use Family::*;
        let is_bind = matches!(
            call.cmd.canonical(),
            Cmd::glActiveTexture
                | Cmd::glBindTexture
                | Cmd::glBindSampler
                | Cmd::glBindBuffer
                | Cmd::glBindBufferBase
                | Cmd::glBindBufferRange
                | Cmd::glBindVertexArray
                | Cmd::glBindFramebuffer
                | Cmd::glUseProgram
        );
        (is_bind || matches!(call.cmd.family(), Uniform | Color | Normal | TexCoord)) && self.lists.open.is_empty()
    }

    /// Takes a record that the model and the driver are about to take.
    pub fn before(&mut self, record: &Record, inspector: Inspector) {
        if let Record::Call(call) = record {
            self.programs.before(call, inspector, &mut self.budget);
            self.settings.before(call, inspector, &mut self.budget);
        }
    }

    /// Takes the same record, once the model and the driver have taken it. After a failure, the journal is of no use.
    pub fn after(&mut self, record: &Record, inspector: Inspector) -> Result<(), OverBudget> {
        match record {
            Record::Call(call) if call.error != wire::NO_CONTEXT => self.call(call, inspector),
            Record::Event(record) => self.event(&record.event, inspector.model),
            _ => {}
        }
        if self.budget.is_due() {
            self.budget = self.budget.settle(record.place(), |scale| self.weigh(inspector.model, scale));
            self.budget.check()?;
        }
        Ok(())
    }

    /// What is left out is small, and only kept for something that weighs more in the model.
    fn weigh(&mut self, model: &Model, scale: &mut Scale) {
        scale.add(Holding::Objects, self.handles.bytes() + self.images.bytes(model) + self.paths.bytes(model));
        scale.add(Holding::Shaders, self.fragment_shaders.bytes());
        scale.add(Holding::DisplayLists, self.lists.bytes(model));
        self.programs.weigh(model, scale);
        self.settings.weigh(model, scale);
    }

    /// Most calls are of no interest to any part, and have to cost next to nothing.
    fn call(&mut self, call: &Call, inspector: Inspector) {
        let model = inspector.model;
        // Any part may keep a copy of the call.
        self.budget.charge(SMALL + call.data_len());
        // A display list also takes in the calls that fail.
        self.lists.after(call, inspector, &mut self.budget);
        if !call.had_no_effect() {
            self.assembly.after(call);
            self.fragment_shaders.after(call, model);
            self.handles.after(call, model);
            self.images.after(call, model);
            self.paths.after(call, model, &mut self.budget);
            self.programs.after(call, model, &mut self.budget);
            self.queries.after(call, inspector);
        }
    }

    fn event(&mut self, event: &Event, model: &Model) {
        self.budget.charge(SMALL);
        match *event {
            Event::Snapshot { .. } => *self = Self::with_budget(self.budget),
            Event::MakeCurrent { context: Some(context), draw: Some(draw), .. } => {
                self.surface_formats.extend(model.surface(draw).map(|surface| (context, surface.format)));
            }
            Event::ContextDestroyed { context } => {
                self.surface_formats.remove(&context);
                let is_alive = |id| model.context(id).is_some_and(Context::is_alive);
                self.lists.open.retain(|&id, _| is_alive(id));
                self.settings.contexts.retain(|&id, _| is_alive(id));
            }
            Event::ImageCreated { image, source } => _ = self.images.image_created(image, source, model),
            _ => self.programs.note(event),
        }
    }

    /// What has to be kept with an object, beyond what it has attached.
    pub(super) fn needs_of_object(&self, object: &Object, model: &Model) -> Vec<ObjectId> {
        [self.images.needs(object, model), self.queries.needs(object), self.lists.needs(object, model)].concat()
    }

    /// What has to be kept with a context that the frames use, beyond what it has bound and its default objects.
    pub(super) fn needs_of_context(&self, context: &Context, model: &Model) -> Vec<ObjectId> {
        // No call shows which handles a shader reads, so all are kept.
        let handles = self.handles.of_group(context.share_group(), model).flat_map(|handle| &handle.objects);
        handles.copied().chain(context.stacked_objects(model)).collect()
    }
}
