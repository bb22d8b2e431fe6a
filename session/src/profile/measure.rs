//! Measures each draw of a [`Plan`]: a warm-up, then passes for times, for counts and for a vendor's counters.
//!
//! Counting slows a draw down, and one set of counters excludes another, so each has passes of its own.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use glreel_replay::{Diagnostic, Options};
use glreel_stream::Process;

use super::meters::{counts, driver, vendor};
use super::pass::{Difference, Meter, Passes};
use super::plan::Plan;
use super::reading::{Reading, Times, Value};

/// A draw that is quicker than this in the warm-up has neither compiled a shader nor loaded one from a cache.
const SUSPECT: Duration = Duration::from_micros(200);

/// The first two metrics of every profile.
pub const GPU: usize = 0;
pub const CPU: usize = 1;

pub struct Request<'a> {
    pub options: Options,
    /// How many passes take times.
    pub passes: u32,
    /// Picks vendor counters by name. By default, the first set that the driver can take at once.
    pub counters: Option<&'a dyn Fn(&str) -> bool>,
    /// Is told how many passes are done.
    pub progress: &'a dyn Fn(u64),
}

pub struct Unavailable {
    pub metric: String,
    pub reason: String,
    /// Positions in the plan.
    pub draws: Vec<usize>,
}

pub struct Profile {
    pub driver: String,
    pub is_software: bool,
    pub metrics: Vec<String>,
    /// The values by draw, and then by metric.
    pub values: Vec<Vec<Option<Value>>>,
    /// For each draw, whether it was slow enough in the warm-up to have compiled a shader.
    pub suspects: Vec<bool>,
    pub unavailable: Vec<Unavailable>,
    /// Every vendor counter that the driver offers.
    pub vendor_counters: Vec<String>,
    /// The first of each pass that has any.
    pub differences: Vec<Difference>,
    pub diagnostics: Vec<Diagnostic>,
}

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

pub fn measure(process: &Process, plan: &Plan, request: &Request) -> Result<Profile> {
    let (mut passes, draws) =
        (Passes::new(process, plan, request.options.clone(), request.progress)?, plan.draws.len());
    let offered = passes.vendor_counters();
    let (batches, shortfall) = offered.choose(request.counters);
    let standard = ["gpu_ns", "cpu_ns"].into_iter().chain(counts::names()).map(str::to_owned);
    let metrics: Vec<_> = standard.chain(batches.iter().flat_map(vendor::Batch::names)).collect();
    let mut table = Table { values: vec![vec![None; metrics.len()]; draws], gaps: BTreeMap::new() };

    let mut suspects = vec![false; draws];
    passes.run(Meter::WarmUp, &[], &mut |draw, readings| {
        suspects[draw] = matches!(readings[GPU], Ok(Value::Whole(time)) if Duration::from_nanos(time) >= SUSPECT);
    })?;
    let mut times = vec![[Times::default(), Times::default()]; draws];
    for _ in 0..request.passes {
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
    let unavailable = gaps.chain(shortfall).map(|(metric, reason, draws)| Unavailable { metric, reason, draws });
    let (unavailable, vendor_counters) = (unavailable.collect(), offered.names());
    Ok(Profile {
        driver: passes.replayer.driver(),
        is_software: driver::is_software(passes.replayer.device()),
        metrics,
        values: table.values,
        suspects,
        unavailable,
        vendor_counters,
        differences: passes.differences,
        diagnostics: passes.diagnostics,
    })
}
