//! `glreel profile`: measures each draw, clear, blit and dispatch.

mod text;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use glreel_os::files::whole::{self, Pending};
use glreel_session::profile::{Difference, Measure, Profile, Report, export};
use glreel_session::{Capture, caveats, worker};
use glreel_stream::FrameSet;

use crate::device::Device;
use crate::input::Input;
use crate::outcome::Outcome;
use crate::print;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// The frames to measure: N, A-B, last, or a list with commas [default: all]
    #[arg(long, value_name = "R")]
    frames: Option<FrameSet>,
    /// How many passes each time is the median of
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    passes: u32,
    /// How many rows each table in the terminal has
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    top: u32,
    /// Takes the vendor counters that match, such as '*/EU*'; may be repeated [default: the driver's first set]
    #[arg(long, value_name = "GLOB")]
    counters: Vec<String>,
    /// Writes a row for each draw
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Writes a timeline that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    device: Device,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let [csv, trace] = [&args.csv, &args.trace].map(|path| std::path::absolute(path.as_ref()?).ok());
    ensure!(csv.is_none() || csv != trace, "--csv and --trace name the same file");
    args.input.read(|capture| {
        let numbers = capture.process()?.frame_numbers();
        let frames = args.frames.as_ref().map(|frames| frames.resolve(&numbers)).transpose()?;
        // An output that cannot be written is refused before the long work.
        let [csv, trace] = [&args.csv, &args.trace].map(|path| path.as_deref().map(whole::claim).transpose());
        let claims = [csv?, trace?];
        let [csv, trace] = claims.each_ref().map(|claim| claim.as_ref().map(|it| Pending::new(it, &args.input.file)));
        let (csv, trace) = (csv.transpose()?, trace.transpose()?);

        let (passes, counters, options) = (args.passes, args.counters.clone(), args.device.options());
        let profile = worker::ask("profile", capture, &Measure { frames, passes, counters, options })?;
        let report = Report::new(&profile);
        csv.map(|csv| csv.write(|out| export::csv(out, &report))).transpose()?;
        trace.map(|trace| trace.write(|out| export::trace(out, &report))).transpose()?;
        warn(capture, &profile)?;
        print::report(&report, args.json, |out| text::write(out, &report, args.top as usize))?;
        Ok(Outcome::finding_if(!profile.is_fine() || capture.damage().is_some()))
    })
}

fn warn(capture: &Capture, profile: &Profile) -> Result<()> {
    caveats::tell_diagnostics(capture.process()?, &profile.diagnostics);
    if let Some(damage) = &profile.damage {
        let file = capture.path().display();
        print::note(format_args!("{file}: warning: {damage}; only what comes before was profiled"));
    }
    if let Some(Difference { pass, frame }) = profile.differences.first() {
        print::note(format_args!(
            "warning: a {pass} pass drew frame {frame} differently from a replay that measured nothing, so its numbers \
             may be of other work; `replay --loop 2 --out DIR` shows whether the frame varies by itself"
        ));
    }
    Ok(())
}
