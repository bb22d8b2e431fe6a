//! A snapshot as a flat list of nodes, and the values that differ between two of them.

use std::collections::HashMap;

use glreel_state_model::fact::{Knowledge, Subject, Value};
use glreel_stream::event::SurfaceId;
use serde::Serialize;

use super::{identity, snapshot::Snapshot, value::Marked};

#[derive(Serialize)]
pub struct ChangedValue<'a> {
    pub name: String,
    pub before: Option<Marked<'a>>,
    pub after: Option<Marked<'a>>,
}

/// Unlike a name, this tells a deleted object from the next holder of its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Subject(Subject),
    Surface(SurfaceId),
}

pub struct Node<'a> {
    pub key: Key,
    pub title: String,
    pub summary: String,
    pub values: Vec<Marked<'a>>,
}

pub fn nodes<'a>(snapshot: &Snapshot<'a>) -> Vec<Node<'a>> {
    let contexts = snapshot.contexts.iter().map(|context| Node {
        key: Key::Subject(Subject::Context(context.id)),
        title: format!("context {}", context.id.0),
        summary: context.summary(),
        values: context.values.clone(),
    });
    let surfaces = snapshot.surfaces.iter().map(|surface| Node {
        key: Key::Surface(surface.id),
        title: format!("surface {}", surface.id.0),
        summary: surface.summary(),
        values: Vec::new(),
    });
    let owners = snapshot.contexts.iter().map(|context| &context.objects);
    let owners = owners.chain(snapshot.share_groups.iter().map(|group| &group.objects)).chain([&snapshot.objects]);
    let objects = owners.flat_map(|objects| objects.iter()).map(|node| Node {
        key: Key::Subject(Subject::Object(node.object.id())),
        title: identity::with_owner(node.object),
        summary: node.summary(),
        values: node.values.clone(),
    });
    contexts.chain(surfaces).chain(objects).collect()
}

/// A NaN that stays a NaN has not changed.
pub(super) fn is_same(old: &Knowledge, new: &Knowledge) -> bool {
    match (old, new) {
        (Knowledge::Recorded(Value::Floats(old)), Knowledge::Recorded(Value::Floats(new))) => {
            old.iter().map(|value| value.to_bits()).eq(new.iter().map(|value| value.to_bits()))
        }
        _ => old == new,
    }
}

/// A value that only one side lists counts unless it is initial there.
pub fn changed_values<'a>(old: &[Marked<'a>], new: &[Marked<'a>]) -> Vec<ChangedValue<'a>> {
    let mut unmatched: HashMap<_, _> = old.iter().map(|value| (&value.0.key, *value)).collect();
    let mut changed = Vec::new();
    for after in new {
        let before = unmatched.remove(&after.0.key);
        if before.map_or(!after.0.is_initial, |before| !is_same(&before.0.knowledge, &after.0.knowledge)) {
            changed.push(ChangedValue { name: after.0.key.to_string(), before, after: Some(*after) });
        }
    }
    // A context that has ended lists nothing, and its summary says why.
    let gone =
        old.iter().filter(|value| !new.is_empty() && !value.0.is_initial && unmatched.contains_key(&value.0.key));
    let removal = |&old: &Marked<'a>| ChangedValue { name: old.0.key.to_string(), before: Some(old), after: None };
    changed.extend(gone.map(removal));
    changed
}
