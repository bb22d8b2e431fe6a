//! `glreel bisect`: finds the first draw whose output differs between two captures, or between two drivers.

use std::{path::Path, path::PathBuf, time::Duration};

use anyhow::{Result, ensure};
use glreel_compare::Tolerance;
use glreel_replay::Options;
use glreel_session::bisect::{Bisect, Side, Tolerances};
use glreel_session::{capture, comparison};
use glreel_stream::FrameSet;

use crate::{input::Input, outcome::Outcome, print};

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
    #[arg(long, value_name = "K=V", value_parser = crate::input::variable, help_heading = "Sides")]
    env_a: Vec<(String, String)>,
    /// The same for side B
    #[arg(long, value_name = "K=V", value_parser = crate::input::variable, help_heading = "Sides")]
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

pub fn run(args: &Args) -> Result<Outcome> {
    let (inputs, out) = ([&*args.input.file, args.other.as_ref().unwrap_or(&args.input.file)], args.out.as_deref());
    out.map(|out| comparison::retire(out, &inputs)).transpose()?;
    let mut tolerance = Tolerance::default();
    (tolerance.channel, tolerance.pixels, tolerance.percent) = (args.channel, args.pixels, args.percent);
    tolerance.prepare(Path::new(""))?;
    ensure!((0.0..=1.0).contains(&args.buffer_floats), "--buffer-floats must be a number from 0 to 1");
    let tolerances = Tolerances { tolerance, buffer_floats: args.buffer_floats };
    let open =
        |path: &Path| capture::read(path, args.input.options(), |capture| capture.process().map(|_| capture.clone()));
    let a = open(inputs[0])?;
    let b = args.other.as_deref().map_or_else(|| Ok(a.clone()), open)?;
    let is_damaged = a.damage().or(b.damage()).is_some();
    let drivers = [(&args.env_a, &args.device_a, args.core_a), (&args.env_b, &args.device_b, args.core_b)];
    ensure!(
        drivers[0] != drivers[1] || inputs[0].canonicalize()? != inputs[1].canonicalize()?,
        "both sides are the same; give a second capture, or set one side apart with --env-b K=V, --device-b D or \
         --core-b"
    );
    let sides = [(a, drivers[0]), (b, drivers[1])].map(|(capture, (environment, device, core))| {
        let mut options = Options::default();
        (options.device, options.core) = (device.clone(), core);
        Side { capture, environment: environment.clone(), options }
    });
    let (frames, timeout) = (args.frames.as_ref(), Duration::from_secs(args.timeout));
    let report = Bisect { sides, tolerances, timeout, quick: args.quick, out }.run(frames)?;
    print::report(&report, args.json, |stdout| report.write(stdout, out))?;
    Ok(Outcome::finding_if(!report.is_same() || is_damaged))
}
