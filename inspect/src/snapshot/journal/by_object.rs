//! A map from objects whose size follows the objects that are alive, and not the length of the run.

use glreel_state_model::{Model, ObjectId, budget::of_map};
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
            self.drop_dead(model);
        }
        self.entries.entry(id).or_default()
    }

    fn drop_dead(&mut self, model: &Model) {
        self.entries.retain(|&id, _| model.object(id).is_some());
        self.sweep_at = 2 * self.entries.len();
    }

    /// The bytes of the map, and what `of_value` gives for each object that is alive. The others are dropped.
    pub fn bytes(&mut self, model: &Model, of_value: impl FnMut(&T) -> usize) -> usize {
        self.drop_dead(model);
        of_map(&self.entries) + self.entries.values().map(of_value).sum::<usize>()
    }
}
