//! Measures each draw, clear, blit and dispatch of a capture.
//!
//! A survey finds the draws with no driver. Passes then replay them under one meter each, and the report adds them up.

pub mod export;
mod meters;
mod pass;
mod plan;
mod rehearsal;
mod report;
mod results;
mod survey;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Result, ensure};
use glreel_replay::{Diagnostic, Options};
use glreel_stream::{FrameSet, Process};
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::{Capture, console::Progress, console::note, cutting, stop::count_before, worker::Host, worker::Request};
use meters::{counts, driver, vendor};
use pass::{Meter, Passes};
pub use report::{Report, Row, Total, group_path};
pub use results::{CPU, Difference, GPU, Profile, Unavailable};
use results::{Reading, Times, Value};
use survey::Survey;

#[derive(Serialize, Deserialize)]
pub struct Measure {
    /// Frames that the capture has. With none, every draw is measured.
    pub frames: Option<FrameSet>,
    /// How many passes each time is the median of.
    pub passes: u32,
    /// Globs that pick vendor counters. With none, the first set that the driver can take at once is picked.
    pub counters: Vec<String>,
    pub options: Options,
}

impl Request for Measure {
    type Event = ();
    type Answer = Profile;

    fn serve(self, host: &mut Host) -> Result<Profile> {
        let (capture, frames) = (host.capture()?, self.frames.as_ref());
        let whole = capture.process()?;
        let cut = frames.and_then(|frames| cut_out(&capture, frames, &self.options));
        let (process, mut diagnostics) = cut.unwrap_or_else(|| (whole.clone(), Vec::new()));
        let survey = survey::survey(&process, frames)?;
        let scope = frames.map_or("the capture".to_owned(), FrameSet::in_words);
        let damage = survey.damage.as_ref().map(|damage| format!(" ({damage})")).unwrap_or_default();
        ensure!(!survey.draws.is_empty(), "there is no draw, clear, blit or dispatch in {scope}{damage}");

        let profile = measure(&process, survey, self.options, self.passes, &self.counters)?;
        pass::merge_diagnostics(&mut diagnostics, &profile.diagnostics);
        Ok(Profile { diagnostics, ..profile })
    }
}

/// Cuts the frames out, if most of each pass would otherwise go on reaching them. Also gives what the full replay found.
fn cut_out(capture: &Capture, frames: &FrameSet, options: &Options) -> Option<(Process, Vec<Diagnostic>)> {
    let chosen: u64 = frames.runs().iter().map(|(first, last)| last.0 - first.0 + 1).sum();
    if count_before(&capture.process().ok()?.frame_numbers(), frames.last().0 + 1) <= 2 * chosen {
        return None;
    }
    let obstacle = match cutting::temporary(capture, frames, options.clone()) {
        Ok((cut, made)) if made.is_exact() && made.not_restored.is_empty() => return Some((cut, made.diagnostics)),
        Ok(_) => "a cut of the frames would not be exact".to_owned(),
        Err(error) => format!("the frames cannot be cut ({error:#})"),
    };
    note(format_args!("note: {obstacle}, so each pass replays from the start"));
    None
}

/// A draw that is quicker than this in the warm-up has neither compiled a shader nor loaded one from a cache.
const SUSPECT: Duration = Duration::from_micros(200);

/// The readings of a profile, as they come in.
struct Table {
    values: Vec<Vec<Option<Value>>>,
    /// The draws that lack a metric, by metric and reason.
    gaps: BTreeMap<(usize, String), Vec<usize>>,
}

impl Table {
    fn put(&mut self, draw: usize, first_metric: usize, readings: Vec<Reading>) {
        for (metric, reading) in (first_metric..).zip(readings) {
            match reading {
                Ok(value) => self.values[draw][metric] = Some(value),
                Err(reason) => self.gaps.entry((metric, reason)).or_default().push(draw),
            }
        }
    }
}

/// Measures each draw of a survey: a warm-up, then passes for times, for counts and for a vendor's counters.
/// Counting slows a draw down, and one set of counters excludes another, so each has passes of its own.
///
/// Each time is the median of `timings` passes, and `globs` pick the vendor counters.
fn measure(process: &Process, survey: Survey, options: Options, timings: u32, globs: &[String]) -> Result<Profile> {
    let Survey { plan, draws: mut described, damage } = survey;
    let (progress, draws) = (Progress::new("profiling", u64::from(timings) + 2), plan.draws.len());
    let mut passes = Passes::new(process, &plan, options, &progress)?;
    let globs: Vec<_> = globs.iter().map(|glob| WildMatch::new(glob)).collect();
    let is_wanted = |name: &str| globs.iter().any(|glob| glob.matches(name));
    let offered = passes.vendor_counters();
    let (batches, shortfall) = offered.choose(if globs.is_empty() { None } else { Some(&is_wanted) });
    let standard = ["gpu_ns", "cpu_ns"].into_iter().chain(counts::names()).map(str::to_owned);
    let metrics: Vec<_> = standard.chain(batches.iter().flat_map(vendor::Batch::names)).collect();
    let mut table = Table { values: vec![vec![None; metrics.len()]; draws], gaps: BTreeMap::new() };

    let mut suspects = vec![false; draws];
    passes.run(Meter::WarmUp, &[], &mut |draw, readings| {
        suspects[draw] = matches!(readings[GPU], Ok(Value::Whole(time)) if Duration::from_nanos(time) >= SUSPECT);
    })?;
    let mut times = vec![[Times::default(), Times::default()]; draws];
    for _ in 0..timings {
        passes.run(Meter::Times, &suspects, &mut |draw, readings| {
            times[draw].iter_mut().zip(readings).for_each(|(times, reading)| times.add(reading));
        })?;
    }
    for (draw, times) in times.into_iter().enumerate() {
        table.put(draw, GPU, times.map(Times::median).into());
    }
    let mut first_metric = CPU + 1;
    for meter in [Meter::Counts].into_iter().chain(batches.iter().map(Meter::Vendor)) {
        // A vendor's counters include cycles and times, which compiling would swell.
        let rehearsed = if matches!(meter, Meter::Counts) { &[][..] } else { &suspects };
        passes.run(meter, rehearsed, &mut |draw, readings| table.put(draw, first_metric, readings))?;
        first_metric += meter.width();
    }

    let gaps = table.gaps.into_iter().map(|((metric, reason), draws)| (metrics[metric].clone(), reason, draws));
    let shortfall = shortfall.map(|reason| ("vendor_counters".to_owned(), reason, (0..draws).collect()));
    let unavailable = gaps.chain(shortfall).map(|(metric, reason, lacking)| {
        let calls = (lacking.len() < draws).then(|| lacking.iter().map(|&at| described[at].call).collect());
        Unavailable { metric, reason, calls }
    });
    let unavailable = unavailable.collect();
    described.iter_mut().zip(suspects).for_each(|(draw, is_suspect)| draw.may_include_compilation &= is_suspect);
    Ok(Profile {
        driver: passes.replayer.driver(),
        software: driver::is_software(passes.replayer.device()),
        passes: timings,
        metrics,
        draws: described.into_iter().zip(table.values).collect(),
        unavailable,
        vendor_counters: offered.names(),
        differences: passes.differences,
        diagnostics: passes.diagnostics,
        damage,
    })
}
