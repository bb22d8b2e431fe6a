//! What the report calls a program or framebuffer. Totals go by these titles, so no two objects may share one.

use glreel_state_model::{Object, ObjectId, Owner};
use glreel_stream::Process;
use glreel_stream::event::Event;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Titles {
    has_several_contexts: bool,
    /// The latest object to have each title, and how many have had it. GL gives a deleted object's name to another.
    holders: FxHashMap<String, (ObjectId, u32)>,
}

impl Titles {
    pub fn new(process: &Process) -> Self {
        let contexts = process.landmarks().filter_map(|landmark| match landmark.event {
            Event::ContextCreated { context, .. } => Some(context),
            _ => None,
        });
        Self { has_several_contexts: contexts.collect::<FxHashSet<_>>().len() > 1, ..Self::default() }
    }

    /// Forgets the objects so far, at a cut's set-up, which makes the same ones anew.
    pub fn start_again(&mut self) {
        self.holders.clear();
    }

    pub fn of(&mut self, object: &Object) -> String {
        let label = object.label().map(|label| format!(" \"{label}\"")).unwrap_or_default();
        let owner = match object.owner() {
            Owner::Context(context) if self.has_several_contexts => format!(" of context {}", context.0),
            Owner::ShareGroup(group) if self.has_several_contexts => format!(" of share group {}", group.0),
            _ => String::new(),
        };
        let title = format!("{} {}{label}{owner}", object.class().noun(), object.name());
        let (holder, count) = self.holders.entry(title.clone()).or_insert((object.id(), 1));
        *count += u32::from(std::mem::replace(holder, object.id()) != object.id());
        if *count > 1 { format!("{title} #{count}") } else { title }
    }
}
