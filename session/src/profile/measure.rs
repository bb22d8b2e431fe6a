//! Measures each draw of a survey: a warm-up, then passes for times, for counts and for a vendor's counters.
//!
//! Counting slows a draw down, and one set of counters excludes another, so each has passes of its own.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use glreel_replay::Options;
use glreel_stream::Process;
use wildmatch::WildMatch;

use super::meters::{counts, driver, vendor};
use super::pass::{Meter, Passes};
use super::reading::{Reading, Times, Value};
use super::results::{CPU, GPU, Profile, Unavailable};
use super::survey::Survey;
use crate::console::Progress;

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

/// Each time is the median of `timings` passes, and `globs` pick the vendor counters.
pub fn measure(process: &Process, survey: Survey, options: Options, timings: u32, globs: &[String]) -> Result<Profile> {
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
