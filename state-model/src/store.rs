//! Every object of a process, with the names that lead to them. An object lives while anything refers to it.

use std::collections::{VecDeque, hash_map::Entry};
use std::ops::{Index, IndexMut, Range};

use glreel_gl_api::Class;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::budget::{Budget, Holding, SMALL, Scale, block, of_map, of_vec};
use crate::{Binding, Object, ObjectId, Owner, Point, binding::Bindings, object::State, program::Link};

#[derive(Clone, Default)]
pub(crate) struct Store {
    slots: Vec<Option<Object>>,
    /// The next identity of each empty slot.
    vacant: Vec<ObjectId>,
    names: FxHashMap<Key, ObjectId>,
    /// The slots of each owner that has any, so that no question about one context goes through all objects.
    owned: FxHashMap<Owner, FxHashSet<u32>>,
    /// The slots, in order, of the deleted objects that live on, by the name that they had.
    deleted: FxHashMap<Key, VecDeque<u32>>,
    /// It is the whole model's.
    pub budget: Budget,
    /// Kept only for a cut, which needs the lists that its frames run.
    pub called_lists: Option<FxHashSet<ObjectId>>,
}

type Key = (Owner, Class, u64);

/// Shaders and programs draw their names from one pool.
#[inline]
fn key(owner: Owner, class: Class, name: u64) -> Key {
    (owner, if class == Class::Shader { Class::Program } else { class }, name)
}

impl Store {
    pub fn len(&self) -> usize {
        self.slots.len() - self.vacant.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Object> {
        self.slots.iter().flatten()
    }

    /// The objects of an owner, in the order of [`Self::iter`].
    pub fn of_owner(&self, owner: Owner) -> impl Iterator<Item = &Object> {
        let mut slots = Vec::from_iter(self.owned.get(&owner).into_iter().flatten());
        slots.sort_unstable();
        slots.into_iter().filter_map(|&slot| self.slots[slot as usize].as_ref())
    }

    pub fn has_objects(&self, owner: Owner) -> bool {
        self.owned.contains_key(&owner)
    }

    pub fn has_deleted(&self, owner: Owner, class: Class, name: u64) -> bool {
        self.deleted.contains_key(&(owner, class, name))
    }

    /// The position of a deleted object among those that had its name.
    pub fn position_among_deleted(&self, object: &Object) -> Option<usize> {
        self.deleted.get(&(object.owner, object.class, object.name))?.binary_search(&object.id.slot).ok()
    }

    pub fn weigh(&self, scale: &mut Scale) {
        let tables = of_vec(&self.slots) + of_vec(&self.vacant) + of_map(&self.names);
        let sets = self.owned.values().map(FxHashSet::capacity).chain(self.deleted.values().map(VecDeque::capacity));
        let indices = of_map(&self.owned) + of_map(&self.deleted) + sets.map(block::<u32>).sum::<usize>();
        scale.add(Holding::Objects, tables + indices);
        self.iter().for_each(|object| object.weigh(scale));
    }

    /// The last link of a program, with the budget that its uniforms draw on.
    #[inline]
    pub fn link_mut(&mut self, program: ObjectId) -> Option<(&mut Link, &mut Budget)> {
        Some((self.slots[program.slot as usize].as_mut()?.program_mut()?.link.as_mut()?, &mut self.budget))
    }

    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.slots.get(id.slot as usize)?.as_ref().filter(|object| object.id == id)
    }

    /// Asked for a shader, this can find a program, and the other way round.
    #[inline]
    pub fn named(&self, owner: Owner, class: Class, name: u64) -> Option<ObjectId> {
        self.names.get(&key(owner, class, name)).copied()
    }

    /// Takes no longer than a pass over the objects, however wide the range.
    pub fn named_within(&self, owner: Owner, class: Class, names: Range<u64>) -> Vec<ObjectId> {
        if names.end.saturating_sub(names.start) <= self.names.len() as u64 {
            return names.filter_map(|name| self.named(owner, class, name)).collect();
        }
        let within = |key: &Key| (key.0, key.1) == (owner, class) && names.contains(&key.2);
        self.names.iter().filter(|(key, _)| within(key)).map(|(_, &id)| id).collect()
    }

    /// A default object, which no name leads to.
    pub fn add_default(&mut self, owner: Owner, class: Class, target: Option<u32>) -> ObjectId {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(None);
            ObjectId { slot: self.slots.len() as u32 - 1, generation: 0 }
        });
        self.slots[id.slot as usize] = Some(Object {
            id,
            owner,
            class,
            name: 0,
            references: 1,
            created: true,
            deleted: false,
            target,
            label: None,
            bindings: Bindings::default(),
            state: State::initial(class),
        });
        self.owned.entry(owner).or_default().insert(id.slot);
        self.budget.charge(2 * SMALL);
        id
    }

    /// A name with no object created for it yet.
    pub fn generate(&mut self, owner: Owner, class: Class, name: u64) -> ObjectId {
        let id = self.add_default(owner, class, None);
        (self[id].name, self[id].created) = (name, false);
        self.give_name(id);
        id
    }

    fn give_name(&mut self, id: ObjectId) {
        let Object { owner, class, name, .. } = self[id];
        // A driver hands out only free names, so whatever had this one was deleted.
        if let Some(previous) = self.names.insert(key(owner, class, name), id) {
            self.delete(previous);
        }
    }

    fn free_name(&mut self, id: ObjectId) {
        let Object { owner, class, name, .. } = self[id];
        if self.named(owner, class, name) == Some(id) {
            self.names.remove(&key(owner, class, name));
        }
    }

    fn disown(&mut self, id: ObjectId) {
        if let Entry::Occupied(mut slots) = self.owned.entry(self[id].owner) {
            slots.get_mut().remove(&id.slot);
            if slots.get().is_empty() {
                slots.remove();
            }
        }
    }

    fn list_as_deleted(&mut self, id: ObjectId) {
        let Object { owner, class, name, .. } = self[id];
        let slots = self.deleted.entry((owner, class, name)).or_default();
        slots.insert(slots.partition_point(|&slot| slot < id.slot), id.slot);
        self.budget.charge(SMALL);
    }

    fn unlist_as_deleted(&mut self, id: ObjectId) {
        let Object { owner, class, name, .. } = self[id];
        if let Some(position) = self.position_among_deleted(&self[id])
            && let Entry::Occupied(mut slots) = self.deleted.entry((owner, class, name))
        {
            slots.get_mut().remove(position);
            if slots.get().is_empty() {
                slots.remove();
            }
        }
    }

    /// The object must not be deleted.
    pub fn transfer(&mut self, id: ObjectId, owner: Owner) {
        self.free_name(id);
        self.disown(id);
        self[id].owner = owner;
        self.owned.entry(owner).or_default().insert(id.slot);
        self.give_name(id);
    }

    /// The name is free at once (GL 4.6 §5.1.3), but a shader or program keeps its own to the end (§7.1, §7.3).
    pub fn delete(&mut self, id: ObjectId) {
        if std::mem::replace(&mut self[id].deleted, true) {
            return;
        }
        if !matches!(self[id].class, Class::Shader | Class::Program) {
            self.free_name(id);
        }
        if self[id].references > 1 {
            self.list_as_deleted(id);
        }
        self.release(id);
    }

    /// The objects of an owner that are not deleted, and so stay while others are.
    pub fn undeleted(&self, owner: Owner) -> Vec<ObjectId> {
        self.of_owner(owner).filter(|object| !object.deleted).map(Object::id).collect()
    }

    #[inline]
    fn release(&mut self, id: ObjectId) {
        let references = &mut self[id].references;
        *references -= 1;
        if *references == 0 {
            self.destroy(id);
        }
    }

    /// Recurses at most twice: from a framebuffer through a texture to a buffer, or a pipeline through to a shader.
    #[cold]
    fn destroy(&mut self, id: ObjectId) {
        self.free_name(id);
        self.disown(id);
        self.unlist_as_deleted(id);
        let bindings = std::mem::take(&mut self[id].bindings);
        self.slots[id.slot as usize] = None;
        // A slot that has run out of generations is left empty for good.
        self.vacant.extend(id.generation.checked_add(1).map(|generation| ObjectId { generation, ..id }));
        self.release_all(bindings);
    }

    pub fn release_all(&mut self, bindings: Bindings) {
        bindings.iter().for_each(|(_, binding)| self.release(binding.object));
    }

    #[inline]
    fn exchange(&mut self, new: Option<Binding>, displaced: Option<ObjectId>) {
        if let Some(binding) = new {
            self[binding.object].references += 1;
        }
        if let Some(id) = displaced {
            self.release(id);
        }
    }

    /// Changes one of a context's bindings.
    #[inline]
    pub fn bind(&mut self, bindings: &mut Bindings, point: Point, binding: Option<Binding>) {
        let displaced = bindings.replace(point, binding);
        self.exchange(binding, displaced);
    }

    /// Changes one of a container's bindings.
    #[inline]
    pub fn attach(&mut self, container: ObjectId, point: Point, binding: Option<Binding>) {
        let displaced = self[container].bindings.replace(point, binding);
        self.exchange(binding, displaced);
    }
}

/// Indexing is only for an identity that was just found through a name or a binding.
impl Index<ObjectId> for Store {
    type Output = Object;

    #[inline]
    fn index(&self, id: ObjectId) -> &Object {
        self.slots[id.slot as usize].as_ref().expect("names and bindings lead to live objects")
    }
}

impl IndexMut<ObjectId> for Store {
    #[inline]
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        self.slots[id.slot as usize].as_mut().expect("names and bindings lead to live objects")
    }
}
