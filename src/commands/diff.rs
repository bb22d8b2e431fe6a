//! `glreel diff`: compares PNGs, folders, dumps and captures, in any mix, or else the calls of two captures.

mod calls;

use std::{io, io::Write, path::Path, path::PathBuf};

use anyhow::{Result, ensure};
use glreel_compare::{Region, Tolerance};
use glreel_session::text::{Inert, counted};
use glreel_session::{comparison::Entry, comparison::Status, diff, diff::Settings};
use glreel_stream::{FrameEnd, FrameSet};

use crate::{input::Device, input::Traces, outcome::Outcome, print};

const IMAGE_OPTIONS: [&str; 10] =
    ["resources", "channel", "pixels", "percent", "ssim", "ignore", "mask", "out", "device", "core"];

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
    /// Compares the calls of two captures, and not images; it needs no driver
    #[arg(long, conflicts_with_all = IMAGE_OPTIONS)]
    calls: bool,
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

pub fn run(args: &Args) -> Result<Outcome> {
    if args.calls {
        return calls::run(args);
    }
    let (inputs, out) = ([&*args.a, &args.b], args.out.as_deref());
    out.map(|out| diff::retire(out, inputs.into_iter().chain(args.mask.as_deref()))).transpose()?;
    let (open, options) = (args.traces.open_options(args.process, args.frame_end), args.device.options());
    let settings = Settings { frames: args.frames.clone(), resources: args.resources, open, options };
    let mut tolerance = Tolerance::default();
    (tolerance.channel, tolerance.pixels, tolerance.percent) = (args.channel, args.pixels, args.percent);
    (tolerance.ssim, tolerance.ignore, tolerance.mask) =
        (args.ssim, args.ignore.clone(), args.mask.clone().map(Into::into));
    tolerance.prepare(Path::new(""))?;
    let report = diff::compare(inputs, &settings, &tolerance, out)?;
    print::report(&report, args.json, |stdout| write(stdout, &report.images, out))?;
    ensure!(report.images.iter().any(|entry| entry.status != Status::Error), "no image could be compared");
    Ok(Outcome::finding_if(!report.passed))
}

fn write(out: &mut impl Write, entries: &[Entry], folder: Option<&Path>) -> io::Result<()> {
    let failed: Vec<_> = entries.iter().filter(|entry| !entry.status.is_fine()).collect();
    let exact = entries.iter().filter(|entry| entry.comparison.as_ref().is_some_and(|it| it.is_exact())).count();
    for entry in &failed {
        writeln!(out, "{:7} {}: {}", entry.status, Inert(&entry.name), Inert(entry.detail()))?;
    }
    let (all, tolerated) = (counted(entries.len() as u64, "image"), entries.len() - failed.len() - exact);
    writeln!(out, "{all}: {exact} equal, {tolerated} within tolerance, {} failed", failed.len())?;
    folder.iter().try_for_each(|folder| writeln!(out, "Report: {}", Inert(folder.join("index.html").display())))
}
