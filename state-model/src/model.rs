//! The model of one process: takes records, and answers questions.

mod window_system;

use std::collections::{BTreeMap, BTreeSet};

use glreel_gl_api::Class;
use glreel_stream::{CallNumber, Place, Record, event::SurfaceId};
use rustc_hash::FxHashMap;

use crate::budget::{Budget, Holding, OverBudget, Scale, of_map, of_tree, of_vec};
use crate::calls::{self, lists};
use crate::doubt::{Doubt, Doubts};
use crate::{Context, ContextId, Object, ObjectId, Owner, Point, ShareGroup, ShareGroupId, Surface};
use crate::{current::Current, store::Store};

/// The GL state of one process. A clone is a snapshot, in which each [`ObjectId`] means the same object.
#[derive(Clone, Default)]
pub struct Model {
    contexts: Vec<Context>,
    /// The positions in `contexts` of those that are alive. A program may create one for every frame.
    alive: BTreeSet<usize>,
    /// Positions in `contexts`, by id.
    positions: FxHashMap<ContextId, usize>,
    /// Positions in `contexts`, by the thread that has each current.
    threads: FxHashMap<u32, usize>,
    /// By number. A group that a cut left out is not `is_known`.
    pub(crate) groups: Vec<ShareGroup>,
    /// The numbers of the share groups that a cut's set-up is yet to create, last first.
    planned_groups: Vec<ShareGroupId>,
    pub(crate) surfaces: BTreeMap<SurfaceId, Surface>,
    pub(crate) store: Store,
    doubts: Doubts,
}

impl Model {
    /// A process before its first call.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same, with another limit on its memory.
    pub fn with_budget(budget: Budget) -> Self {
        let mut model = Self::default();
        model.store.budget = budget;
        model
    }

    /// Mirrors the next record. Bulk data is never read, so the reader may skip it.
    ///
    /// Once the model has outgrown its [`Budget`], it refuses every record, and stays as it was before the first of them.
    #[inline]
    pub fn apply(&mut self, record: &Record) -> Result<(), OverBudget> {
        if self.store.budget.is_due() {
            self.settle(record.place())?;
        }
        match record {
            Record::Call(call) => {
                if let Some(handler) = calls::handler(call.cmd).filter(|_| !call.had_no_effect())
                    && let Some(mut gl) = self.current(call.place.thread)
                    && !lists::compile(&mut gl, call)
                {
                    gl.execute(call, handler);
                }
            }
            Record::Event(record) => self.event(&record.event, record.place),
            Record::Unknown { place, .. } => self.doubts.raise(Doubt::UnknownCommand, place.call),
            _ => {}
        }
        Ok(())
    }

    #[cold]
    fn settle(&mut self, place: Place) -> Result<(), OverBudget> {
        self.store.budget = self.store.budget.settle(place, |scale| self.weigh(scale));
        self.store.budget.check()
    }

    fn weigh(&self, scale: &mut Scale) {
        let groups = of_vec(&self.groups) + self.groups.iter().map(|group| of_vec(&group.contexts)).sum::<usize>();
        let tables = of_vec(&self.contexts) + of_map(&self.positions) + of_map(&self.threads);
        scale.add(Holding::Contexts, groups + tables + of_tree(&self.surfaces));
        self.contexts.iter().for_each(|context| context.weigh(scale));
        self.store.weigh(scale);
    }

    /// About how much memory it holds, and so what a clone costs. This goes through every object.
    pub fn bytes(&self) -> usize {
        let mut scale = Scale::default();
        self.weigh(&mut scale);
        scale.total()
    }

    #[inline]
    fn current(&mut self, thread: u32) -> Option<Current<'_>> {
        let context = &mut self.contexts[*self.threads.get(&thread)?];
        let (group, store, doubts) = (&self.groups[context.group.index()], &mut self.store, &mut self.doubts);
        Some(Current { context, group, store, doubts, list_depth: 0, listed_calls: 0 })
    }

    /// Every context so far, in order of creation.
    pub fn contexts(&self) -> impl Iterator<Item = &Context> {
        self.contexts.iter().filter(|context| !context.id.is_own())
    }

    /// The contexts that are alive, in order of creation.
    pub fn live_contexts(&self) -> impl Iterator<Item = &Context> {
        self.alive.iter().map(|&position| &self.contexts[position]).filter(|context| !context.id.is_own())
    }

    /// The context of this id, unless the program never created it.
    pub fn context(&self, id: ContextId) -> Option<&Context> {
        self.positions.get(&id).map(|&position| &self.contexts[position])
    }

    /// The current context of a thread, as [`glreel_stream::Place::thread`] numbers threads.
    pub fn current_context(&self, thread: u32) -> Option<&Context> {
        self.threads.get(&thread).map(|&position| &self.contexts[position])
    }

    /// Every share group so far, in order of creation.
    pub fn share_groups(&self) -> impl Iterator<Item = &ShareGroup> {
        self.groups.iter().filter(|group| group.is_known)
    }

    /// The share group of this number.
    pub fn share_group(&self, id: ShareGroupId) -> Option<&ShareGroup> {
        self.groups.get((id.0 as usize).checked_sub(1)?).filter(|group| group.is_known)
    }

    /// The objects of an owner, by class and name. A deleted object that lives on follows the holder of its name.
    pub fn objects(&self, owner: Owner) -> impl Iterator<Item = &Object> {
        let mut objects: Vec<_> = self.store.of_owner(owner).collect();
        objects.sort_by_key(|object| (object.class, object.name, object.deleted, object.target));
        objects.into_iter()
    }

    /// The objects named 0 that a call has used in a context, in the order of [`Self::objects`].
    pub fn default_objects(&self, context: &Context) -> impl Iterator<Item = &Object> + use<'_> {
        let mut objects = Vec::from_iter(context.defaults.iter().filter_map(|&id| self.object(id)));
        objects.sort_by_key(|object| (object.class, object.target));
        objects.into_iter()
    }

    /// The object of this id, until it is gone.
    pub fn object(&self, id: ObjectId) -> Option<&Object> {
        self.store.get(id)
    }

    /// The object that a name other than 0 now means in a context.
    pub fn find(&self, context: ContextId, class: Class, name: u64) -> Option<&Object> {
        let group = &self.groups[self.context(context)?.group.index()];
        self.object(group.find(&self.store, context, class, name)?).filter(|object| object.class == class)
    }

    /// The EGL image that a handle now means.
    pub fn egl_image(&self, handle: u64) -> Option<&Object> {
        self.object(self.store.named(Owner::Process, Class::EglImage, handle)?)
    }

    /// Whether a deleted object that had this name is still bound or attached.
    pub fn has_deleted(&self, owner: Owner, class: Class, name: u64) -> bool {
        self.store.has_deleted(owner, class, name)
    }

    /// The surface of this id, while it is alive.
    pub fn surface(&self, id: SurfaceId) -> Option<&Surface> {
        self.surfaces.get(&id)
    }

    /// The surfaces that are alive, in the order of their ids.
    pub fn surfaces(&self) -> impl Iterator<Item = (SurfaceId, &Surface)> {
        self.surfaces.iter().map(|(&id, surface)| (id, surface))
    }

    /// Numbers from 1 the deleted objects that had one name. 0 for an object that is not deleted.
    pub fn generation(&self, object: &Object) -> u32 {
        self.store.position_among_deleted(object).map_or(0, |position| position as u32 + 1)
    }

    /// The vertex array or transform feedback that is bound at a point, or else the default one if a call has used it.
    pub fn container(&self, context: &Context, point: Point) -> Option<&Object> {
        let candidates = context.bound(point).into_iter().chain(context.defaults.iter().copied());
        candidates.filter_map(|id| self.object(id)).find(|object| object.class == point.class())
    }

    /// The number that the next share group will take.
    pub fn next_share_group(&self) -> ShareGroupId {
        ShareGroupId(self.groups.len() as u32 + 1)
    }

    /// The objects of every owner, in no particular order.
    pub fn all_objects(&self) -> impl Iterator<Item = &Object> {
        self.store.iter()
    }

    /// The display lists that have run since this was last called. None is noted before the first call.
    pub fn take_called_lists(&mut self) -> impl Iterator<Item = ObjectId> + use<> {
        self.store.called_lists.replace(Default::default()).into_iter().flatten()
    }

    /// Why the model may differ from the driver. Each doubt comes with the call that first raised it.
    pub fn doubts(&self) -> impl Iterator<Item = (Doubt, CallNumber)> {
        self.doubts.0.iter().map(|(&doubt, &call)| (doubt, call))
    }
}
