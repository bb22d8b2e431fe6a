//! `state --diff`: the contexts, surfaces and objects that came, went or changed between two snapshots.

use std::{collections::HashMap, collections::HashSet, io::Result, io::Write};

use serde::Serialize;

use super::point::Point;
use crate::description::changes::{ChangedValue, changed_values, nodes};
use crate::{description::snapshot::Snapshot, description::value::Marked, text::Inert};

#[derive(Serialize)]
pub struct Diff<'a> {
    since: Point,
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

impl<'a> Diff<'a> {
    pub fn new(since: Point, old: &Snapshot<'a>, new: &Snapshot<'a>) -> Self {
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
                writeln!(out, "    {}: {old}{}", Inert(&value.name), text(value.after))?;
            }
        }
        Ok(())
    }
}
