//! Compares PNGs, folders, dumps and captures, in any mix.

mod dump;
pub(crate) mod side;
mod snapshots;

use std::sync::mpsc::{Receiver, sync_channel};
use std::{cmp::Ordering, path::Path, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use glreel_compare::Tolerance;
use serde::Serialize;

use crate::comparison::{self, Entry, Page, Status};
use crate::{console::note, encoders::result_of, warnings::tell_lone_frames};
use side::{Item, Side};
pub use side::{Settings, Summary};

#[derive(Serialize)]
pub struct Report {
    pub a: Summary,
    pub b: Summary,
    pub images: Vec<Entry>,
    pub passed: bool,
}

/// With links followed, even where the end of the path does not exist yet.
fn real_path(path: &Path) -> Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in std::path::absolute(path)?.iter() {
        if part == ".." {
            real.pop();
        } else {
            real.push(part);
        }
        real = real.canonicalize().unwrap_or(real);
    }
    Ok(real)
}

/// Removes an earlier report, unless that or the new one would touch an input.
pub fn retire<'a>(out: &Path, inputs: impl Iterator<Item = &'a Path>) -> Result<()> {
    let written = [real_path(&out.join("index.html"))?, real_path(&out.join(comparison::PICTURES))?];
    for input in inputs {
        let real = real_path(input)?;
        let overlaps = written.iter().any(|path| path.starts_with(&real) || real.starts_with(path));
        ensure!(!overlaps, "--out would write into the input {}; choose a folder outside it", input.display());
    }
    comparison::retire(out, &[]).map(drop)
}

fn entry(out: Option<&Path>, a: Option<Item>, b: Option<Item>, tolerance: &Tolerance) -> Result<Entry> {
    let name = a.iter().chain(&b).next().context("no image on either side")?.name.clone();
    match (a.map(|item| item.image), b.map(|item| item.image)) {
        (Some(Err(reason)), _) => Ok(Entry::plain(&name, Status::Error, format!("in A, {reason}"))),
        (_, Some(Err(reason))) => Ok(Entry::plain(&name, Status::Error, format!("in B, {reason}"))),
        (Some(Ok(a)), Some(Ok(b))) => Entry::pair(out, &name, &a, &b, tolerance),
        (Some(Ok(a)), None) => Entry::lone(out, &name, Status::Missing, "only in A", &a),
        (None, Some(Ok(b))) => Entry::lone(out, &name, Status::Extra, "only in B", &b),
        (None, None) => bail!("no image on either side"),
    }
}

/// Walks both sides in their common order. With `single`, a lone PNG meets the other side's one image.
fn join(
    inputs: [&Path; 2],
    out: Option<&Path>,
    sides: [Receiver<Result<Item>>; 2],
    single: bool,
    tolerance: &Tolerance,
) -> Result<Vec<Entry>> {
    let next = |side: usize| sides[side].recv().ok().transpose();
    let (mut a, mut b, mut entries) = (next(0)?, next(1)?, Vec::new());
    if let Some(empty) = [(&a, inputs[0]), (&b, inputs[1])].iter().find(|(item, _)| item.is_none()) {
        bail!("nothing to compare: {} holds no images", empty.1.display());
    }
    let several = single && (next(0)?.is_some() || next(1)?.is_some());
    ensure!(!several, "one PNG cannot be compared with several images; choose one with --frames N");
    loop {
        let order = match (&a, &b) {
            (None, None) => return Ok(entries),
            _ if single => Ordering::Equal,
            (Some(a), Some(b)) => a.key.cmp(&b.key),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
        };
        let pair = (a.take_if(|_| order.is_le()), b.take_if(|_| order.is_ge()));
        entries.push(entry(out, pair.0, pair.1, tolerance)?);
        a = if a.is_none() { next(0)? } else { a };
        b = if b.is_none() { next(1)? } else { b };
    }
}

/// With `out`, it also writes the report's page and pictures there.
pub fn compare(inputs: [&Path; 2], settings: &Settings, tolerance: &Tolerance, out: Option<&Path>) -> Result<Report> {
    // Opening a trace converts it, which takes a while.
    let [a, b] =
        std::thread::scope(|scope| inputs.map(|path| scope.spawn(|| Side::open(path, settings))).map(result_of));
    let sides = &[a?, b?];
    side::check_pair(settings, sides)?;
    side::lone_frames(settings, sides.each_ref()).into_iter().for_each(tell_lone_frames);
    let _claim = out.map(|out| comparison::reserve(out, &[])).transpose()?;
    let is_single = sides.iter().any(|side| matches!(side, Side::Png(_)));
    // Each side has a thread, which runs only a little ahead of the comparison.
    let (images, [a, b]) = std::thread::scope(|scope| {
        let [(a, first), (b, second)] = [0, 1].map(|index| {
            let (sender, receiver) = sync_channel(0);
            (receiver, scope.spawn(move || sides[index].send(settings, &sides[1 - index], &sender)))
        });
        (join(inputs, out, [a, b], is_single, tolerance), [first, second].map(result_of))
    });
    let warnings = [&a, &b].map(|side| side.warnings.iter().map(|it| format!("{}: {it}", side.input)));
    let warnings: Vec<_> = warnings.into_iter().flatten().collect();
    warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
    let images = images?;
    if let Some(out) = out {
        let facts = &[format!("A: {a}"), format!("B: {b}")];
        let page = Page { title: "Image differences", sides: ["A", "B"], facts, warnings: &warnings };
        comparison::write_index(out, &page, &images)?;
    }
    Ok(Report { passed: warnings.is_empty() && images.iter().all(|entry| entry.status.is_fine()), a, b, images })
}
