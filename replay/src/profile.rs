//! Measures each draw of a [`Plan`]: a warm-up, then passes for times, for counts and for a vendor's counters.
//!
//! Counting slows a draw down, and one set of counters excludes another, so each has passes of its own.

mod counts;
mod driver;
mod pass;
mod rehearsal;
#[cfg(test)]
mod tests;
mod timer;
mod vendor;

use std::collections::BTreeMap;
use std::time::Duration;

use glreel_stream::{FrameNumber, Process};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::{Diagnostic, Options};
pub use counts::{counts_samples, is_counted};
use pass::{Meter, Player};
pub use rehearsal::Rehearsal;

/// A draw that is quicker than this in the warm-up has neither compiled a shader nor loaded one from a cache.
const SUSPECT: Duration = Duration::from_micros(200);

/// The first two metrics of every profile.
pub const GPU: usize = 0;
pub const CPU: usize = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Replay(#[from] crate::Error),
    #[error(transparent)]
    Read(#[from] glreel_stream::Error),
}

/// What to measure. Records are named by their position in the process, as those of a set-up have no number.
#[derive(Default)]
pub struct Plan {
    /// In order, and none overlaps another.
    pub draws: Vec<Span>,
    /// How the counting pass departs from the capture.
    pub edits: FxHashMap<u64, Edit>,
    /// How many records to replay.
    pub records: u64,
}

/// The records of one draw.
pub struct Span {
    pub first: u64,
    pub last: u64,
    pub rehearsal: Option<Rehearsal>,
    /// A driver may hold legacy vertices back, in order to merge them with later ones.
    pub is_legacy: bool,
    /// Why nothing can be measured.
    pub unmeasurable: Option<&'static str>,
    /// Why only times can be.
    pub uncountable: Option<&'static str>,
}

/// Only one query of a kind can be active, so those of the program make way.
pub enum Edit {
    /// Ends the query as soon as this call has begun it. It then exists, and has counted nothing.
    EndAtOnce {
        target: u32,
    },
    Skip,
    /// Conditional rendering on such a query. It is skipped if any of these draws passed a sample.
    BeginCondition {
        draws: Vec<usize>,
    },
    /// Skipped if that record was.
    EndCondition {
        begin: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value {
    Whole(u64),
    Real(f64),
}

/// A value, or why there is none.
type Reading = Result<Value, String>;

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

/// A frame whose picture was not that of the warm-up, which measures nothing.
#[derive(Serialize)]
pub struct Difference {
    pub pass: &'static str,
    pub frame: FrameNumber,
}

#[derive(Default)]
pub struct Profile {
    pub driver: String,
    pub is_software: bool,
    pub metrics: Vec<String>,
    /// By draw, and then by metric.
    pub values: Vec<Vec<Option<Value>>>,
    /// By draw: whether it was slow enough in the warm-up to have compiled a shader.
    pub suspects: Vec<bool>,
    pub unavailable: Vec<Unavailable>,
    /// All that the driver offers.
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

/// One time of one draw, over all passes.
#[derive(Clone, Default)]
struct Times {
    taken: Vec<u64>,
    failure: String,
}

impl Times {
    fn add(&mut self, reading: Reading) {
        match reading {
            Ok(Value::Whole(nanoseconds)) => self.taken.push(nanoseconds),
            Ok(Value::Real(nanoseconds)) => self.taken.push(nanoseconds as u64),
            Err(reason) => self.failure = reason,
        }
    }

    fn median(mut self) -> Reading {
        self.taken.sort_unstable();
        let last = self.taken.len().checked_sub(1).ok_or(self.failure)?;
        Ok(Value::Whole(self.taken[last / 2].midpoint(self.taken[last.div_ceil(2)])))
    }
}

pub fn measure(process: &Process, plan: &Plan, request: &Request) -> Result<Profile, Error> {
    let (mut player, draws) = (Player::new(process, plan, request)?, plan.draws.len());
    let offer = player.vendor_offer();
    let (batches, shortfall) = offer.choose(request.counters);
    let standard = ["gpu_ns", "cpu_ns"].into_iter().chain(counts::names()).map(str::to_owned);
    let metrics: Vec<_> = standard.chain(batches.iter().flat_map(vendor::Batch::names)).collect();
    let mut table = Table { values: vec![vec![None; metrics.len()]; draws], gaps: BTreeMap::new() };

    let mut suspects = vec![false; draws];
    player.pass(Meter::WarmUp, &[], |draw, readings| {
        suspects[draw] = matches!(readings[GPU], Ok(Value::Whole(time)) if Duration::from_nanos(time) >= SUSPECT);
    })?;
    let mut times = vec![[Times::default(), Times::default()]; draws];
    for _ in 0..request.passes {
        player.pass(Meter::Times, &suspects, |draw, readings| {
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
        player.pass(meter, rehearsed, |draw, readings| table.put(draw, first_metric, readings))?;
        first_metric += meter.width();
    }

    let gaps = table.gaps.into_iter().map(|((metric, reason), draws)| (metrics[metric].clone(), reason, draws));
    let shortfall = shortfall.map(|reason| ("vendor_counters".to_owned(), reason, (0..draws).collect()));
    let unavailable = gaps.chain(shortfall).map(|(metric, reason, draws)| Unavailable { metric, reason, draws });
    let (unavailable, vendor_counters) = (unavailable.collect(), offer.names());
    Ok(Profile { metrics, values: table.values, suspects, unavailable, vendor_counters, ..player.into_findings() })
}
