//! `glreel profile`: measures each draw, clear, blit and dispatch.

mod effects;
mod export;
mod queries;
mod report;
mod survey;
mod text;
mod titles;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use glreel_replay::Diagnostic;
use glreel_session::profile::{self, Difference, Request};
use glreel_stream::{FrameSet, Process};
use wildmatch::WildMatch;

use crate::device::Device;
use crate::input::Input;
use crate::outcome::Outcome;
use crate::print;
use glreel_os::files::whole::{self, Pending};
use glreel_session::console::Progress;
use glreel_session::stop::count_before;
use glreel_session::{Capture, caveats, cutting};
use report::Report;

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

/// A cut of the frames, where most of each pass would otherwise go on reaching them, and what the full replay found.
fn shortcut(
    args: &Args,
    capture: &Capture,
    process: &Process,
    frames: &FrameSet,
) -> Option<(Process, Vec<Diagnostic>)> {
    let chosen: u64 = frames.runs().iter().map(|(first, last)| last.0 - first.0 + 1).sum();
    if count_before(&process.frame_numbers(), frames.last().0 + 1) <= 2 * chosen {
        return None;
    }
    let obstacle = match cutting::temporary(capture, frames, args.device.options()) {
        Ok((cut, made)) if made.is_exact() && made.not_restored.is_empty() => return Some((cut, made.diagnostics)),
        Ok(_) => "a cut of the frames would not be exact".to_owned(),
        Err(error) => format!("the frames cannot be cut ({error:#})"),
    };
    print::note(format_args!("note: {obstacle}, so each pass replays from the start"));
    None
}

fn tell(args: &Args, process: &Process, report: &Report) -> Result<()> {
    caveats::tell_diagnostics(process, report.diagnostics);
    if let Some(damage) = report.damage {
        let file = args.input.file.display();
        print::note(format_args!("{file}: warning: {damage}; only what comes before was profiled"));
    }
    if let Some(Difference { pass, frame }) = report.differences.first() {
        print::note(format_args!(
            "warning: a {pass} pass drew frame {frame} differently from a replay that measured nothing, so its numbers \
             may be of other work; `replay --loop 2 --out DIR` shows whether the frame varies by itself"
        ));
    }
    print::report(report, args.json, |out| text::write(out, report, args.top as usize))
}

pub fn run(args: &Args) -> Result<Outcome> {
    let [csv, trace] = [&args.csv, &args.trace].map(|path| std::path::absolute(path.as_ref()?).ok());
    ensure!(csv.is_none() || csv != trace, "--csv and --trace name the same file");
    args.input.read(|capture| {
        let process = capture.process()?;
        let frames = args.frames.as_ref().map(|frames| frames.resolve(&process.frame_numbers())).transpose()?;
        // An output that cannot be written is refused before the long work.
        let [csv, trace] = [&args.csv, &args.trace].map(|path| path.as_deref().map(whole::claim).transpose());
        let claims = [csv?, trace?];
        let [csv, trace] = claims.each_ref().map(|claim| claim.as_ref().map(|it| Pending::new(it, &args.input.file)));
        let (csv, trace) = (csv.transpose()?, trace.transpose()?);

        let cut = frames.as_ref().and_then(|frames| shortcut(args, capture, process, frames));
        let (played, mut diagnostics) = cut.unwrap_or_else(|| (process.clone(), Vec::new()));
        let survey = survey::survey(&played, frames.as_ref());
        let scope = frames.as_ref().map_or("the capture".to_owned(), FrameSet::in_words);
        let damage = survey.damage.as_ref().map(|damage| format!(" ({damage})")).unwrap_or_default();
        ensure!(!survey.draws.is_empty(), "there is no draw, clear, blit or dispatch in {scope}{damage}");

        let globs: Vec<_> = args.counters.iter().map(|glob| WildMatch::new(glob)).collect();
        let is_wanted = |name: &str| globs.iter().any(|glob| glob.matches(name));
        let (passes, bar) = (args.passes, Progress::new("profiling", u64::from(args.passes) + 2));
        let counters = (!globs.is_empty()).then_some(&is_wanted as &dyn Fn(&str) -> bool);
        let request = Request { options: args.device.options(), passes, counters, progress: &|done| bar.set(done) };
        let mut profile = profile::measure(&played, &survey.plan, &request)?;
        drop(bar);
        profile
            .diagnostics
            .retain(|new| !diagnostics.iter().any(|old| old.function == new.function && old.reason == new.reason));
        diagnostics.append(&mut profile.diagnostics);

        let report = Report { diagnostics: &diagnostics, ..Report::new(&survey, &profile, passes) };
        type Export = fn(&mut dyn Write, &Report) -> Result<()>;
        for (pending, export) in [(csv, export::csv as Export), (trace, export::trace)] {
            pending.map(|pending| pending.write(|out| export(out, &report))).transpose()?;
        }
        tell(args, process, &report)?;
        let damaged = report.damage.is_some() || capture.damage().is_some();
        Ok(Outcome::finding_if(damaged || !report.diagnostics.is_empty() || !report.differences.is_empty()))
    })
}
