//! The model of one process: takes records, and answers questions.

mod window_system;

use std::collections::BTreeMap;

use glreel_gl_api::Class;
use glreel_stream::{CallNumber, Record, event::SurfaceId};
use rustc_hash::FxHashMap;

use crate::calls::{self, lists};
use crate::doubt::{Doubt, Doubts};
use crate::{Context, ContextId, Object, ObjectId, Owner, Point, ShareGroup, ShareGroupId, Surface};
use crate::{current::Current, store::Store};

/// The GL state of one process. A clone is a snapshot, in which each [`ObjectId`] means the same object.
#[derive(Clone, Default)]
pub struct Model {
    contexts: Vec<Context>,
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

    /// Mirrors the next record. Bulk data is never read, so the reader may skip it.
    #[inline]
    pub fn apply(&mut self, record: &Record) {
        match record {
            Record::Call(call) => {
                if let Some(handler) = calls::handler(call.cmd).filter(|_| !call.had_no_effect())
                    && let Some(mut gl) = self.current(call.place.thread)
                    && !lists::compile(gl.context, call)
                {
                    gl.execute(call, handler);
                }
            }
            Record::Event(record) => self.event(&record.event, record.place),
            Record::Unknown { place, .. } => self.doubts.raise(Doubt::UnknownCommand, place.call),
            _ => {}
        }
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

    /// The objects of an owner, by class and name. A deleted object that lives on follows the holder of its name.
    pub fn objects(&self, owner: Owner) -> impl Iterator<Item = &Object> {
        let mut objects: Vec<_> = self.store.iter().filter(|object| object.owner == owner).collect();
        objects.sort_by_key(|object| (object.class, object.name, object.deleted, object.target));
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

    /// The surfaces that are alive, in the order of their ids.
    pub fn surfaces(&self) -> impl Iterator<Item = (SurfaceId, &Surface)> {
        self.surfaces.iter().map(|(&id, surface)| (id, surface))
    }

    /// Numbers from 1 the deleted objects that had one name. 0 for an object that is not deleted.
    pub fn generation(&self, object: &Object) -> u32 {
        if !object.deleted {
            return 0;
        }
        let key = |object: &Object| (object.owner, object.class, object.name, object.deleted);
        self.store.iter().filter(|other| key(other) == key(object) && other.id.slot <= object.id.slot).count() as u32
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
