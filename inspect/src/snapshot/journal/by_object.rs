//! A map from objects whose size follows the objects that are alive, and not the length of the run.

use glreel_state_model::{Model, ObjectId};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct ByObject<T> {
    entries: FxHashMap<ObjectId, T>,
    /// The size at which the entries of dead objects are next dropped. A sweep at each deletion would take quadratic time.
    sweep_at: usize,
}

impl<T: Default> ByObject<T> {
    pub fn get(&self, id: ObjectId) -> Option<&T> {
        self.entries.get(&id)
    }

    pub fn get_mut(&mut self, id: ObjectId) -> Option<&mut T> {
        self.entries.get_mut(&id)
    }

    pub fn remove(&mut self, id: ObjectId) -> Option<T> {
        self.entries.remove(&id)
    }

    pub fn insert(&mut self, id: ObjectId, value: T, model: &Model) {
        *self.entry(id, model) = value;
    }

    pub fn entry(&mut self, id: ObjectId, model: &Model) -> &mut T {
        if self.entries.len() > self.sweep_at {
            self.entries.retain(|&id, _| model.object(id).is_some());
            self.sweep_at = 2 * self.entries.len();
        }
        self.entries.entry(id).or_default()
    }
}
