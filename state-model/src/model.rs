//! The model of one process: takes records, and answers questions.

use std::collections::BTreeMap;

use glreel_gl_api::Class;
use glreel_stream::event::SurfaceId;
use glreel_stream::{Call, CallNumber, Record};
use rustc_hash::FxHashMap;

use crate::calls::{self, Handler, lists};
use crate::current::Current;
use crate::store::Store;
use crate::{Context, ContextId, Object, ObjectId, Owner, ShareGroup, ShareGroupId, Surface};

/// The GL state of one process. A clone is a snapshot, in which each [`ObjectId`] means the same object.
#[derive(Clone, Default)]
pub struct Model {
    pub(crate) contexts: Vec<Context>,
    /// Positions in `contexts`, by id.
    pub(crate) positions: FxHashMap<ContextId, usize>,
    /// Positions in `contexts`, by the thread that has each current.
    pub(crate) threads: FxHashMap<u32, usize>,
    /// By number. Those that a cut left out have no `is_known`.
    pub(crate) groups: Vec<ShareGroup>,
    /// The numbers of the share groups that a cut's set-up is yet to create, last first.
    pub(crate) planned_groups: Vec<ShareGroupId>,
    pub(crate) surfaces: BTreeMap<SurfaceId, Surface>,
    pub(crate) store: Store,
    pub(crate) doubts: Doubts,
}

/// A reason why the model may differ from the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub enum Doubt {
    /// The capture has a command that this release does not know.
    UnknownCommand,
    /// A context was created twice, or used while it did not exist.
    UnknownContext,
    /// A display list raised an error, and the capture does not tell which of its calls did.
    ErrorInList,
    /// Display lists called one another for longer than the model follows.
    EndlessList,
    /// A range or array of names was too large to list. Those that get used are still tracked.
    HugeRange,
    /// A link has more uniforms than any driver allows, and the values of the last are not kept.
    HugeProgram,
    /// A multi-bind rejected an offset or size by a limit that the capture does not tell.
    RejectedRange,
}

/// Each with the call that first raised it.
#[derive(Clone, Default)]
pub(crate) struct Doubts(BTreeMap<Doubt, CallNumber>);

impl Doubts {
    #[cold]
    pub fn raise(&mut self, doubt: Doubt, call: CallNumber) {
        self.0.entry(doubt).or_insert(call);
    }

    pub fn has(&self, doubt: Doubt) -> bool {
        self.0.contains_key(&doubt)
    }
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
                if let Some(handler) = calls::handler(call.cmd) {
                    self.call(call, handler);
                }
            }
            Record::Event(record) => self.event(&record.event, record.place),
            Record::Unknown { place, .. } => self.doubts.raise(Doubt::UnknownCommand, place.call),
            _ => {}
        }
    }

    fn call(&mut self, call: &Call, handler: Handler) {
        let Some(&position) = self.threads.get(&call.place.thread) else { return };
        if call.had_no_effect() {
            return;
        }
        let context = &mut self.contexts[position];
        if lists::compile(context, call) {
            return;
        }
        let group = &self.groups[context.group.index()];
        let (store, doubts) = (&mut self.store, &mut self.doubts);
        Current { context, group, store, doubts, list_depth: 0, listed_calls: 0 }.execute(call, handler);
    }

    /// Every context so far, in order of creation.
    pub fn contexts(&self) -> impl Iterator<Item = &Context> {
        self.contexts.iter().filter(|context| !context.id.is_own())
    }

    /// `None` if it was never created.
    pub fn context(&self, id: ContextId) -> Option<&Context> {
        self.positions.get(&id).map(|&position| &self.contexts[position])
    }

    /// That of a thread, as [`glreel_stream::Place::thread`] numbers them.
    pub fn current_context(&self, thread: u32) -> Option<&Context> {
        self.threads.get(&thread).map(|&position| &self.contexts[position])
    }

    /// Every share group so far, in order of creation.
    pub fn share_groups(&self) -> impl Iterator<Item = &ShareGroup> {
        self.groups.iter().filter(|group| group.is_known)
    }

    /// By class and name. Deleted objects that live on are included, each after the present holder of its name.
    pub fn objects(&self, owner: Owner) -> impl Iterator<Item = &Object> {
        let mut objects: Vec<_> = self.store.iter().filter(|object| object.owner == owner).collect();
        objects.sort_by_key(|object| (object.class, object.name, object.deleted, object.target));
        objects.into_iter()
    }

    /// `None` once the object is gone.
    pub fn object(&self, id: ObjectId) -> Option<&Object> {
        self.store.get(id)
    }

    /// The object that a name other than 0 now means in a context.
    pub fn find(&self, context: ContextId, class: Class, name: u64) -> Option<&Object> {
        let group = &self.groups[self.context(context)?.group.index()];
        self.object(group.find(&self.store, context, class, name)?).filter(|object| object.class == class)
    }
}

#[doc(hidden)]
impl Model {
    /// Those that are alive, by id.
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

    /// The number that the next share group will take.
    pub fn next_share_group(&self) -> ShareGroupId {
        ShareGroupId(self.groups.len() as u32 + 1)
    }

    /// Those of every owner, in no particular order.
    pub fn all_objects(&self) -> impl Iterator<Item = &Object> {
        self.store.iter()
    }

    /// The display lists that have run since this was last called. None is noted before the first call.
    pub fn take_called_lists(&mut self) -> impl Iterator<Item = ObjectId> + use<> {
        self.store.called_lists.replace(Default::default()).into_iter().flatten()
    }

    /// Each with the call that first raised it.
    pub fn doubts(&self) -> impl Iterator<Item = (Doubt, CallNumber)> {
        self.doubts.0.iter().map(|(&doubt, &call)| (doubt, call))
    }
}
