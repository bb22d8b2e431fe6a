//! A snapshot as an indented tree.

use std::io::{Result, Write};

use glreel_state_model::fact::{Knowledge, Value};

use crate::description::snapshot::{ObjectNode, Objects, Snapshot};
use crate::{description::identity, description::value::Marked, text::Inert};

/// A longer name pushes its own value to the right, and not its neighbours'.
const WIDEST_NAME: usize = 48;

/// Values share a row where their names differ only in a last word, such as "level 0 GL_TEXTURE_WIDTH" and "level 0
/// GL_TEXTURE_HEIGHT". This gives the heading of that row, and the word. Text needs a row of its own.
fn part(value: &Marked) -> Option<(String, String)> {
    let is_text = matches!(value.0.knowledge, Knowledge::Recorded(Value::Text(_)) | Knowledge::Queried(Value::Text(_)));
    let name = value.0.key.to_string();
    let (heading, word) =
        name.rsplit_once(' ').filter(|(_, word)| !is_text && word.starts_with(char::is_alphabetic))?;
    Some((heading.to_owned(), word.to_owned()))
}

fn share_a_row(first: &Marked, second: &Marked) -> bool {
    first.mark() == second.mark() && part(first).zip(part(second)).is_some_and(|(first, second)| first.0 == second.0)
}

/// The name, mark and text of one value, or of several properties of one part.
fn row(values: &[&Marked], whole: bool) -> (String, &'static str, String) {
    let property = |value: &&Marked| {
        let (property, text) = (Inert(part(value)?.1).to_string(), value.text(whole));
        // Not "buffer buffer 2".
        Some(if text.split(' ').next() == Some(&property) { text } else { format!("{property} {text}") })
    };
    let first = values[0];
    let (name, text) = match part(first).filter(|_| values.len() > 1) {
        Some((name, _)) => (name, Vec::from_iter(values.iter().filter_map(property)).join(", ")),
        None => (first.0.key.to_string(), first.text(whole)),
    };
    (Inert(name).to_string(), first.mark(), text)
}

fn write_values(out: &mut impl Write, values: &[Marked], indent: usize, all: bool) -> Result<()> {
    let mut shown: Vec<_> =
        values.iter().filter(|value| all || !(value.0.is_initial || value.repeats_heading())).collect();
    // A section's facts need not be adjacent.
    let mut sections = Vec::from_iter(shown.iter().map(|value| value.0.key.section));
    sections.dedup();
    shown.sort_by_key(|value| sections.iter().position(|&section| section == value.0.key.section));
    for section in shown.chunk_by(|first, second| first.0.key.section == second.0.key.section) {
        writeln!(out, "{:indent$}{}", "", section[0].0.key.section)?;
        let rows = Vec::from_iter(
            section.chunk_by(|first, second| !all && share_a_row(first, second)).map(|values| row(values, all)),
        );
        let width = rows.iter().map(|(name, ..)| name.len()).max().unwrap_or(0).min(WIDEST_NAME);
        for (name, mark, text) in rows {
            writeln!(out, "{:indent$}  {name:width$}  {mark:8}  {text}", "")?;
        }
    }
    Ok(())
}

fn write_objects(out: &mut impl Write, objects: &Objects, indent: usize, all: bool) -> Result<()> {
    let is_worth_showing = |node: &&ObjectNode| {
        all || node.object.name() != 0
            || node.values.iter().any(|value| !(value.0.is_initial || value.repeats_heading()))
    };
    for node in objects.iter().filter(is_worth_showing) {
        let summary = node.summary();
        let colon = if summary.is_empty() { "" } else { ": " };
        writeln!(out, "{:indent$}{}{colon}{summary}", "", identity::object(node.object))?;
        write_values(out, &node.values, indent + 2, all)?;
    }
    Ok(())
}

pub fn write(out: &mut impl Write, snapshot: &Snapshot, all: bool) -> Result<()> {
    for context in &snapshot.contexts {
        writeln!(out, "\ncontext {}: {}", context.id.0, context.summary())?;
        write_values(out, &context.values, 2, all)?;
        write_objects(out, &context.objects, 2, all)?;
    }
    for group in &snapshot.share_groups {
        writeln!(out, "\nshare group {}: {}", group.id, group.summary())?;
        write_objects(out, &group.objects, 2, all)?;
    }
    if !snapshot.surfaces.is_empty() || snapshot.objects.iter().next().is_some() {
        writeln!(out)?;
    }
    for surface in &snapshot.surfaces {
        writeln!(out, "surface {}: {}", surface.id.0, surface.summary())?;
    }
    write_objects(out, &snapshot.objects, 0, all)
}
