//! `state --diff`: the contexts, surfaces and objects that came, went or changed between two snapshots.

use std::collections::{HashMap, HashSet};
use std::io::{Result, Write};

use glreel_state_model::fact::{Knowledge, Subject, Value};
use glreel_stream::event::SurfaceId;
use serde::Serialize;

use super::identity;
use super::moment::Moment;
use super::snapshot::Snapshot;
use super::value::Marked;
use crate::inert::Inert;

#[derive(Serialize)]
pub struct Diff<'a> {
    since: Moment,
    changes: Vec<Change<'a>>,
}

#[derive(Serialize)]
struct Change<'a> {
    subject: String,
    /// Its summary at each point, which is absent where it does not exist.
    before: Option<String>,
    after: Option<String>,
    values: Vec<ChangedValue<'a>>,
}

#[derive(Serialize)]
pub struct ChangedValue<'a> {
    pub name: &'a str,
    pub before: Option<Marked<'a>>,
    pub after: Option<Marked<'a>>,
}

/// Unlike a name, this tells a deleted object from the next holder of its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Subject(Subject),
    Surface(SurfaceId),
}

pub struct Node<'a> {
    key: Key,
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
        title: format!("{} in {}", identity::object(node.object), identity::owner(node.object.owner())),
        summary: node.summary(),
        values: node.values.clone(),
    });
    contexts.chain(surfaces).chain(objects).collect()
}

/// A NaN that stays a NaN has not changed.
fn is_same(old: &Knowledge, new: &Knowledge) -> bool {
    match (old, new) {
        (Knowledge::Recorded(Value::Floats(old)), Knowledge::Recorded(Value::Floats(new))) => {
            old.iter().map(|value| value.to_bits()).eq(new.iter().map(|value| value.to_bits()))
        }
        _ => old == new,
    }
}

/// A value that only one side lists counts unless it is initial there.
pub fn changed_values<'a>(old: &[Marked<'a>], new: &[Marked<'a>]) -> Vec<ChangedValue<'a>> {
    let key = |value: &Marked<'a>| (value.0.section, &*value.0.name);
    let mut unmatched: HashMap<_, _> = old.iter().map(|value| (key(value), *value)).collect();
    let mut changed = Vec::new();
    for after in new {
        let before = unmatched.remove(&key(after));
        if before.map_or(!after.0.is_initial, |before| !is_same(&before.0.knowledge, &after.0.knowledge)) {
            changed.push(ChangedValue { name: &after.0.name, before, after: Some(*after) });
        }
    }
    // A context that has ended lists nothing, and its summary says why.
    let gone = old.iter().filter(|value| !new.is_empty() && !value.0.is_initial && unmatched.contains_key(&key(value)));
    changed.extend(gone.map(|before| ChangedValue { name: &before.0.name, before: Some(*before), after: None }));
    changed
}

impl<'a> Diff<'a> {
    pub fn new(since: Moment, old: &Snapshot<'a>, new: &Snapshot<'a>) -> Self {
        let (old, new) = (nodes(old), nodes(new));
        let earlier: HashMap<_, _> = old.iter().map(|node| (node.key, node)).collect();
        let remaining: HashSet<_> = new.iter().map(|node| node.key).collect();
        let removed = old.iter().filter(|node| !remaining.contains(&node.key)).map(|node| Change {
            subject: node.title.clone(),
            before: Some(node.summary.clone()),
            after: None,
            values: Vec::new(),
        });
        let others = new.into_iter().map(|node| {
            let before = earlier.get(&node.key);
            Change {
                subject: node.title,
                before: before.map(|before| before.summary.clone()),
                after: Some(node.summary),
                values: changed_values(before.map_or(&[], |before| &before.values), &node.values),
            }
        });
        let changes = removed.chain(others).filter(|change| change.before != change.after || !change.values.is_empty());
        Self { since, changes: changes.collect() }
    }

    pub fn write(&self, out: &mut impl Write, all: bool) -> Result<()> {
        writeln!(out, "{} since {}", if self.changes.is_empty() { "No change" } else { "Changes" }, self.since)?;
        for Change { subject, before, after, values } in &self.changes {
            let (sign, summary) = match (before, after) {
                (None, after) => ('+', after.clone().unwrap_or_default()),
                (Some(before), Some(after)) if before != after => ('~', format!("({before}) -> ({after})")),
                (_, Some(_)) => ('~', String::new()),
                (Some(before), None) => ('-', before.clone()),
            };
            writeln!(out, "{sign} {subject}{}{summary}", if summary.is_empty() { "" } else { ": " })?;
            let text = |value: Option<Marked>| value.map_or_else(|| "(unset)".to_owned(), |value| value.text(all));
            for value in values.iter().filter(|value| !value.after.is_some_and(Marked::repeats_heading)) {
                let old = if before.is_some() { text(value.before) + " -> " } else { String::new() };
                writeln!(out, "    {}: {old}{}", Inert(value.name), text(value.after))?;
            }
        }
        Ok(())
    }
}
