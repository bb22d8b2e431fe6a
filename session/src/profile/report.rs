//! A profile as `--json` gives it: each draw with its metrics, their totals, and what could not be had.

use std::{cmp::Reverse, collections::BTreeMap};

use glreel_replay::Diagnostic;
use serde::{Serialize, Serializer};

use super::results::{CPU, Difference, Draw, GPU, Profile, Unavailable, Value};

/// The fields that this shares with a [`Profile`] are described there.
#[derive(Serialize)]
pub struct Report<'a> {
    pub driver: &'a str,
    pub software: bool,
    pub passes: u32,
    pub metrics: &'a [String],
    pub draws: Vec<Row<'a>>,
    pub totals: Totals,
    pub unavailable: &'a [Unavailable],
    pub vendor_counters: &'a [String],
    pub differences: &'a [Difference],
    pub diagnostics: &'a [Diagnostic],
    pub damage: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Row<'a> {
    #[serde(flatten)]
    pub draw: &'a Draw,
    #[serde(flatten)]
    pub metrics: Metrics<'a>,
}

pub struct Metrics<'a> {
    names: &'a [String],
    pub values: &'a [Option<Value>],
}

/// Frames are in order, and the others have the costliest first.
#[derive(Serialize)]
pub struct Totals {
    pub frames: Vec<Total>,
    /// Each total includes the groups within it.
    pub debug_groups: Vec<Total>,
    pub programs: Vec<Total>,
    pub targets: Vec<Total>,
}

#[derive(Default, Serialize)]
pub struct Total {
    pub name: String,
    pub draws: u64,
    /// How many of the draws have no GPU time, and so are not in `gpu_ns`.
    pub untimed_draws: u64,
    pub gpu_ns: Option<u64>,
    pub cpu_ns: Option<u64>,
}

impl Serialize for Metrics<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.names.iter().zip(self.values))
    }
}

impl Metrics<'_> {
    pub fn whole(&self, metric: usize) -> Option<u64> {
        if let Some(Value::Whole(value)) = self.values[metric] { Some(value) } else { None }
    }

    pub fn named(&self, name: &str) -> Option<u64> {
        self.whole(self.names.iter().position(|other| other == name)?)
    }
}

impl Total {
    fn add(&mut self, metrics: &Metrics) {
        for (sum, metric) in [(&mut self.gpu_ns, GPU), (&mut self.cpu_ns, CPU)] {
            *sum = metrics.whole(metric).map(|time| time.saturating_add(sum.unwrap_or(0))).or(*sum);
        }
        self.draws += 1;
        self.untimed_draws += u64::from(metrics.whole(GPU).is_none());
    }

    /// Sorts the costliest first.
    pub fn rank(&self) -> impl Ord + use<> {
        Reverse((self.gpu_ns, self.cpu_ns))
    }
}

fn totals<'a, Key: Ord, Keys: IntoIterator<Item = Key>>(
    rows: &[Row<'a>],
    keys: impl Fn(&'a Draw) -> Keys,
    name: impl Fn(Key) -> String,
) -> Vec<Total> {
    let mut totals = BTreeMap::<Key, Total>::new();
    for row in rows {
        keys(row.draw).into_iter().for_each(|key| totals.entry(key).or_default().add(&row.metrics));
    }
    totals.into_iter().map(|(key, total)| Total { name: name(key), ..total }).collect()
}

/// Names nested debug groups, as in `scene > shadows`.
pub fn group_path(groups: &[String]) -> String {
    groups.join(" > ")
}

impl Totals {
    fn of<'a>(rows: &[Row<'a>]) -> Self {
        let ranked = |mut totals: Vec<Total>| {
            totals.sort_by_key(Total::rank);
            totals
        };
        let paths = |Draw { debug_groups: open, .. }: &'a Draw| (1..=open.len()).map(move |depth| &open[..depth]);
        Self {
            frames: totals(rows, |draw| [draw.frame], |frame| frame.to_string()),
            debug_groups: ranked(totals(rows, paths, group_path)),
            programs: ranked(totals(rows, |draw| draw.program.as_deref(), str::to_owned)),
            targets: ranked(totals(rows, |draw| draw.target.as_deref(), str::to_owned)),
        }
    }
}

impl<'a> Report<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let row =
            |(draw, values): &'a (Draw, Vec<_>)| Row { draw, metrics: Metrics { names: &profile.metrics, values } };
        let draws: Vec<_> = profile.draws.iter().map(row).collect();
        Self {
            driver: &profile.driver,
            software: profile.software,
            passes: profile.passes,
            metrics: &profile.metrics,
            totals: Totals::of(&draws),
            draws,
            unavailable: &profile.unavailable,
            vendor_counters: &profile.vendor_counters,
            differences: &profile.differences,
            diagnostics: &profile.diagnostics,
            damage: profile.damage.as_deref(),
        }
    }
}
