//! `glreel diff`: compares PNGs, folders, dumps and captures, in any mix.

mod apart;
mod dump;
mod side;
mod snapshots;

use std::cmp::Ordering;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, sync_channel};

use anyhow::{Context, Result, bail, ensure};
use glreel_compare::{Region, Tolerance};
use glreel_stream::{FrameEnd, FrameSet};

use crate::comparison::{self, Entry, Page, Status};
use crate::device::Device;
use crate::inert::Inert;
use crate::input::Traces;
use crate::json;
use crate::outcome::Outcome;
use crate::print::{self, counted};
use side::{Item, Side};

#[derive(clap::Args)]
#[command(after_help = "It is exact by default. Every limit that is given must hold.")]
pub struct Args {
    /// The reference: a PNG, a folder of PNGs, a dump or a capture
    a: PathBuf,
    /// What to compare with it: any of the same
    b: PathBuf,
    /// The frames to compare: N, A-B, last, or a list with commas
    #[arg(long, value_name = "R")]
    frames: Option<FrameSet>,
    /// Also compares two captures' textures, renderbuffers and surfaces, after the last of the frames
    #[arg(long)]
    resources: bool,
    /// A pixel differs only if a channel is off by more than this, where white is 255
    #[arg(long, value_name = "LEVELS", default_value_t = 0.0)]
    channel: f64,
    /// How many pixels of an image may differ
    #[arg(long, value_name = "N")]
    pixels: Option<u64>,
    /// What share of an image's pixels may differ, from 0 to 100
    #[arg(long, value_name = "P")]
    percent: Option<f64>,
    /// The least structural similarity, from 0 to 1
    #[arg(long, value_name = "S")]
    ssim: Option<f64>,
    /// Ignores a rectangle, measured from the top left; may be repeated
    #[arg(long, value_name = "WxH+X+Y")]
    ignore: Vec<Region>,
    /// Ignores the pixels that are neither black nor transparent in this PNG
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// Writes heat maps and index.html to DIR
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The process to read in each capture [default: the one with most frames]
    #[arg(long, value_name = "N")]
    process: Option<usize>,
    /// What ends a frame in each capture, as for `glreel replay`
    #[arg(long, value_name = "LIST")]
    frame_end: Option<FrameEnd>,
    #[command(flatten)]
    traces: Traces,
    #[command(flatten)]
    device: Device,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

fn tolerance(args: &Args) -> Result<Tolerance> {
    let mut it = Tolerance::default();
    (it.channel, it.pixels, it.percent, it.ssim) = (args.channel, args.pixels, args.percent, args.ssim);
    (it.ignore, it.mask) = (args.ignore.clone(), args.mask.clone().map(Into::into));
    it.prepare(Path::new(""))?;
    Ok(it)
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

fn check_out(args: &Args, out: &Path) -> Result<()> {
    let written = [real_path(&out.join("index.html"))?, real_path(&out.join(comparison::PICTURES))?];
    for input in [&args.a, &args.b].into_iter().chain(&args.mask) {
        let real = real_path(input)?;
        let overlaps = written.iter().any(|path| path.starts_with(&real) || real.starts_with(path));
        ensure!(!overlaps, "--out would write into the input {}; choose a folder outside it", input.display());
    }
    Ok(())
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
fn join(args: &Args, sides: [Receiver<Result<Item>>; 2], single: bool, tolerance: &Tolerance) -> Result<Vec<Entry>> {
    let next = |side: usize| sides[side].recv().ok().transpose();
    let (mut a, mut b, mut entries) = (next(0)?, next(1)?, Vec::new());
    if let Some(empty) = [(&a, &args.a), (&b, &args.b)].iter().find(|(item, _)| item.is_none()) {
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
        entries.push(entry(args.out.as_deref(), pair.0, pair.1, tolerance)?);
        a = if a.is_none() { next(0)? } else { a };
        b = if b.is_none() { next(1)? } else { b };
    }
}

fn tell(args: &Args, entries: &[Entry]) -> Result<()> {
    let failed: Vec<_> = entries.iter().filter(|entry| !entry.status.is_fine()).collect();
    let exact = entries.iter().filter(|entry| entry.comparison.as_ref().is_some_and(|it| it.is_exact())).count();
    print::results(|out| {
        for entry in &failed {
            writeln!(out, "{:7} {}: {}", entry.status, Inert(&entry.name), Inert(entry.detail()))?;
        }
        let (all, tolerated) = (counted(entries.len() as u64, "image"), entries.len() - failed.len() - exact);
        writeln!(out, "{all}: {exact} equal, {tolerated} within tolerance, {} failed", failed.len())?;
        args.out.iter().try_for_each(|folder| writeln!(out, "Report: {}", Inert(folder.join("index.html").display())))
    })
}

fn result_of<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub fn run(args: &Args) -> Result<Outcome> {
    if let Some(out) = &args.out {
        check_out(args, out)?;
        comparison::retire(out, &[])?;
    }
    let tolerance = tolerance(args)?;
    // Opening a trace converts it, which takes a while.
    let [a, b] = std::thread::scope(|scope| {
        [&args.a, &args.b].map(|path| scope.spawn(|| Side::open(args, path))).map(result_of)
    });
    let sides = [a?, b?];
    side::check_pair(args, &sides)?;
    let _claim = args.out.as_deref().map(|out| comparison::reserve(out, &[])).transpose()?;
    let apart = apart::Replayed::if_needed(args, &sides)?;
    // A thread for each side, since a thread has room for one replayer. Neither runs more than an image ahead.
    let (entries, [a, b]) = std::thread::scope(|scope| {
        let [(a, first), (b, second)] = [0, 1].map(|index| {
            let ((sender, receiver), sides) = (sync_channel(0), &sides);
            let apart = apart.as_ref().filter(|_| index == 1);
            let send = move || match apart {
                Some(replayed) => replayed.send(args, &sender),
                None => sides[index].send(args, &sides[1 - index], &sender),
            };
            (receiver, scope.spawn(send))
        });
        let entries = join(args, [a, b], sides.iter().any(Side::is_png), &tolerance);
        (entries, [first, second].map(result_of))
    });
    let warnings = [&a, &b].map(|side| side.warnings.iter().map(|it| format!("{}: {it}", side.input)));
    let warnings: Vec<_> = warnings.into_iter().flatten().collect();
    warnings.iter().for_each(|warning| print::note(format_args!("warning: {warning}")));
    let entries = entries?;
    if let Some(out) = &args.out {
        let facts = &[format!("A: {a}"), format!("B: {b}")];
        let page = Page { title: "Image differences", sides: ["A", "B"], facts, warnings: &warnings };
        comparison::write_index(out, &page, &entries)?;
    }
    let passed = warnings.is_empty() && entries.iter().all(|entry| entry.status.is_fine());
    match args.json {
        true => json::print(&serde_json::json!({ "passed": passed, "a": a, "b": b, "images": entries }))?,
        false => tell(args, &entries)?,
    }
    ensure!(entries.iter().any(|entry| entry.status != Status::Error), "no image could be compared");
    Ok(Outcome::finding_if(!passed))
}
