//! `glreel bisect`: finds the first draw whose output differs between two captures, or between two drivers.

mod judge;
mod pulse;
mod report;
mod resources;
mod search;
pub(super) mod serve;
mod side;
mod values;
mod wire;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use glreel_compare::Tolerance;
use glreel_stream::{CallNumber, FrameSet, Process};

use crate::input::Input;
use crate::outcome::Outcome;
use crate::point::Stop;
use crate::{comparison, json, print};
use judge::Judge;
use report::{Report, Verdict};
use side::Plan;
use wire::Setup;

#[derive(clap::Args)]
#[command(after_help = "Exit status is 1 for a difference, a crash, a hang, or an output that could not be read.")]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// Side B's capture, of the same program [default: the first, for another driver]
    other: Option<PathBuf>,
    /// Compares only the draws of these frames, such as 3,10-20,last
    #[arg(long, value_name = "LIST")]
    frames: Option<FrameSet>,
    /// Compares draws only in the first frame that ends differently, and so misses what a frame draws over
    #[arg(long)]
    quick: bool,
    /// Writes the differing images of both sides, their heat maps and index.html to DIR
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Takes a side for hung once it has spent this many seconds on one call
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,

    /// Sets a variable in side A's environment; may be repeated
    #[arg(long, value_name = "K=V", value_parser = variable, help_heading = "Sides")]
    env_a: Vec<(String, String)>,
    /// The same for side B
    #[arg(long, value_name = "K=V", value_parser = variable, help_heading = "Sides")]
    env_b: Vec<(String, String)>,
    /// Side A's EGL device: its number in `glreel doctor`, or part of its renderer's name
    #[arg(long, value_name = "D", help_heading = "Sides")]
    device_a: Option<String>,
    /// The same for side B
    #[arg(long, value_name = "D", help_heading = "Sides")]
    device_b: Option<String>,
    /// Uses core-profile contexts on side A, skipping legacy calls
    #[arg(long, help_heading = "Sides")]
    core_a: bool,
    /// The same for side B
    #[arg(long, help_heading = "Sides")]
    core_b: bool,

    /// Passes over a channel that is off by at most this many levels, of 255
    #[arg(long, value_name = "LEVELS", default_value_t = 0.0, help_heading = "Tolerance")]
    channel: f64,
    /// Passes over an image in which at most this many pixels differ
    #[arg(long, value_name = "N", help_heading = "Tolerance")]
    pixels: Option<u64>,
    /// Passes over an image in which at most this share of pixels differs, from 0 to 100
    #[arg(long, value_name = "P", help_heading = "Tolerance")]
    percent: Option<f64>,
    /// Passes over 32-bit floats in buffers that differ by at most this part of their size, such as 1e-5
    #[arg(long, value_name = "PART", default_value_t = 0.0, help_heading = "Tolerance")]
    buffer_floats: f32,
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

struct Source {
    file: PathBuf,
    number: usize,
    process: Process,
    is_damaged: bool,
}

impl Source {
    fn open(input: &Input) -> Result<Self> {
        input.read(|opened| {
            let (process, number) = (opened.process()?.clone(), opened.chosen.as_ref().map_or(0, |chosen| chosen.0));
            Ok(Self { file: input.file.clone(), number, process, is_damaged: !opened.is_whole() })
        })
    }
}

/// Those that were chosen or, where a side is a cut, that both have. Otherwise all, the unended last one included.
fn frames_to_compare(chosen: Option<&FrameSet>, sources: &[Source; 2]) -> Result<Vec<Range<u64>>> {
    if chosen.is_none() && !sources.iter().any(|source| source.process.is_cut()) {
        return Ok(Vec::from_iter(std::iter::once(0..u64::MAX)));
    }
    let [a, b] = sources.each_ref().map(|source| source.process.frame_numbers());
    let overlaps = a.iter().flat_map(|a| b.iter().map(|b| a.start.max(b.start)..a.end.min(b.end)));
    let common: Vec<_> = overlaps.filter(|frames| !frames.is_empty()).collect();
    ensure!(!common.is_empty(), "the two sides have no whole frame in common; `glreel info` lists the frames of each");
    let Some(chosen) = chosen else { return Ok(common) };
    Ok(chosen.resolve(&common)?.runs().into_iter().map(|(first, last)| first.0..last.0 + 1).collect())
}

impl Args {
    fn judge(&self) -> Result<Judge> {
        let mut tolerance = Tolerance::default();
        (tolerance.channel, tolerance.pixels, tolerance.percent) = (self.channel, self.pixels, self.percent);
        tolerance.prepare(Path::new(""))?;
        ensure!((0.0..=1.0).contains(&self.buffer_floats), "--buffer-floats must be a number from 0 to 1");
        Ok(Judge { tolerance, buffer_floats: self.buffer_floats })
    }

    fn plans(&self, sources: &[Source; 2]) -> Result<[Plan; 2]> {
        let sides = [(&self.env_a, &self.device_a, self.core_a), (&self.env_b, &self.device_b, self.core_b)];
        ensure!(
            sides[0] != sides[1] || sources[0].file.canonicalize()? != sources[1].file.canonicalize()?,
            "both sides are the same; give a second capture, or set one side apart with --env-b K=V, --device-b D or \
             --core-b"
        );
        let frames = frames_to_compare(self.frames.as_ref(), sources)?;
        Ok([0, 1].map(|side| {
            let ((environment, device, core), source) = (sides[side], &sources[side]);
            let (process, frame_end) = (source.number, source.process.frame_end().to_string());
            Plan {
                name: ["A", "B"][side],
                file: source.file.clone(),
                environment: environment.clone(),
                setup: Setup {
                    process,
                    frame_end,
                    like_apitrace: self.input.traces.like_apitrace,
                    device: device.clone(),
                    core,
                    frames: frames.clone(),
                    each_draw: true,
                },
                patience: Duration::from_secs(self.timeout),
            }
        }))
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    let inputs = [&*args.input.file, args.other.as_ref().unwrap_or(&args.input.file)];
    args.out.iter().try_for_each(|out| comparison::retire(out, &inputs).map(drop))?;
    let judge = args.judge()?;
    let a = Source::open(&args.input)?;
    let b = match &args.other {
        Some(file) => Source::open(&args.input.with_file(file))?,
        None => Source { file: a.file.clone(), process: a.process.clone(), ..a },
    };
    let sources = [a, b];
    let plans = args.plans(&sources)?;
    let _claim = args.out.as_deref().map(|out| comparison::reserve(out, &inputs)).transpose()?;
    let mut report: Report = search::run(&plans, &sources[0].process, &judge, args.quick, args.out.as_deref())?;
    if let Verdict::Failed { failure } = &mut report.verdict
        && let Some(call) = failure.call.filter(|_| !failure.in_set_up)
    {
        let process = &sources[usize::from(failure.side == "B")].process;
        failure.text = Stop::Before(CallNumber(call)).read(process, |_| ()).ok().and_then(|reached| reached.before);
    }
    report.warnings().iter().for_each(|warning| print::note(format_args!("warning: {warning}")));
    if let Some(out) = &args.out {
        report.write_page(out)?;
    }
    if args.json {
        json::print(&report)?;
    } else {
        print::results(|out| report.write(out, args.out.as_deref()))?;
    }
    let is_whole = report.unreadable.is_empty() && !sources.iter().any(|source| source.is_damaged);
    Ok(Outcome::finding_if(!matches!(report.verdict, Verdict::Same) || !is_whole))
}
