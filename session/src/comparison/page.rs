//! `index.html`: entries as a page that needs no network and no script.

use std::{collections::BTreeMap, io::Write, path::Path};

use anyhow::Result;
use glreel_compare::{Comparison, Region};
use glreel_os::files::whole;
use minijinja::context;
use serde::Serialize;

use super::{Entry, Pictures, Status};
use crate::{html, text::Inert};

const TEMPLATE: &str = include_str!("../../templates/comparison.html");
/// Later entries start folded, so that a browser loads their pictures only on demand.
const UNFOLDED: usize = 20;

#[derive(Serialize)]
pub struct Page<'a> {
    pub title: &'a str,
    /// Short names for the two sides, such as "golden" and "actual".
    pub sides: [&'a str; 2],
    /// Lines under the title, such as inputs and drivers.
    pub facts: &'a [String],
    /// Reasons to doubt the result.
    pub warnings: &'a [String],
}

#[derive(Serialize)]
struct Row<'a> {
    name: String,
    status: Status,
    label: String,
    detail: String,
    pictures: Option<&'a Pictures>,
    sizes: Option<[[u32; 2]; 2]>,
    /// The left, top, width and height of the differing pixels.
    bounds: Option<[u32; 4]>,
    worst: Option<[u32; 2]>,
    unfolded: bool,
}

fn row<'a>((place, entry): (usize, &&'a Entry)) -> Row<'a> {
    let bounds = entry.comparison.as_ref().and_then(|comparison| comparison.bounds);
    Row {
        name: Inert(&entry.name).to_string(),
        status: entry.status,
        label: entry.status.to_string(),
        detail: entry.detail(),
        pictures: entry.pictures.as_ref(),
        sizes: entry.comparison.as_ref().map(|comparison| comparison.sizes),
        bounds: bounds.map(|Region { x, y, width, height }| [x, y, width, height]),
        worst: entry.comparison.as_ref().and_then(|comparison| comparison.worst),
        unfolded: place < UNFOLDED && !entry.status.is_fine(),
    }
}

/// Writes `out/index.html`, with the worst entries first.
pub fn write_index(out: &Path, page: &Page, entries: &[Entry]) -> Result<()> {
    let badness = |entry: &Entry| entry.comparison.as_ref().map_or(0.0, Comparison::badness);
    let mut sorted: Vec<_> = entries.iter().collect();
    sorted.sort_by(|a, b| a.status.cmp(&b.status).then(badness(b).total_cmp(&badness(a))).then(a.name.cmp(&b.name)));
    let mut counts = BTreeMap::<_, u64>::new();
    entries.iter().for_each(|entry| *counts.entry(entry.status).or_default() += 1);
    let counts: Vec<_> = counts.into_iter().map(|(status, count)| (status, status.to_string(), count)).collect();
    let rows: Vec<_> = sorted.iter().enumerate().map(row).collect();
    let html = html::render(TEMPLATE, context! { page, counts, rows })?;
    whole::create_folder(out)?;
    whole::write(&out.join("index.html"), out, |file| Ok(writeln!(file, "{html}")?))
}
