//! Which objects, contexts and surfaces a cut is compared by, and what they are called.

use glreel_inspect::snapshot::Usage;
use glreel_state_model::{Context, ContextId, Model, Object, ObjectId, Owner};
use rustc_hash::{FxHashMap, FxHashSet};

/// The part of a full replay that a cut is compared with. By default, all of it.
#[derive(Clone, Default)]
pub struct Scope {
    objects_left_out: FxHashSet<ObjectId>,
    contexts_left_out: FxHashSet<ContextId>,
    surfaces_left_out: FxHashSet<u64>,
    pub renamed: FxHashMap<ObjectId, u32>,
}

impl Scope {
    pub fn new(model: &Model, usage: &Usage, renamed: FxHashMap<ObjectId, u32>) -> Self {
        let contexts = model
            .contexts()
            .filter(|context| context.was_ever_current() || !usage.groups.contains(&context.share_group()));
        Self {
            objects_left_out: model.all_objects().map(Object::id).filter(|id| !usage.objects.contains(id)).collect(),
            contexts_left_out: contexts.map(Context::id).filter(|id| !usage.contexts.contains(id)).collect(),
            surfaces_left_out: model
                .surfaces()
                .filter(|(id, _)| !usage.surfaces.contains(id))
                .map(|(id, _)| id.0.into())
                .collect(),
            renamed,
        }
    }

    pub fn has_context(&self, id: ContextId) -> bool {
        !self.contexts_left_out.contains(&id)
    }

    pub fn has_surface(&self, id: u64) -> bool {
        !self.surfaces_left_out.contains(&id)
    }

    /// What an object is called in the cut and in the full replay alike; `None` if it was left out.
    pub fn title(&self, object: &Object) -> Option<String> {
        let name = self.renamed.get(&object.id()).map_or(object.name(), |&spare| spare.into());
        let owner = match object.owner() {
            Owner::ShareGroup(group) => format!(" of share group {}", group.0),
            Owner::Context(context) => format!(" of context {}", context.0),
            _ => String::new(),
        };
        let target =
            object.target().filter(|_| name == 0).map(|target| format!(" ({})", glreel_gl_api::enums::label(target)));
        let (deleted, noun) = (if object.is_deleted() { "deleted " } else { "" }, object.class().noun());
        (!self.objects_left_out.contains(&object.id()))
            .then(|| format!("{deleted}{noun} {name}{}{owner}", target.unwrap_or_default()))
    }
}
