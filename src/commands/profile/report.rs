//! A profile as `--json` gives it: each draw with its metrics, their totals, and what could not be had.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use glreel_replay::Diagnostic;
use glreel_session::profile::{CPU, Difference, GPU, Profile, Value};
use glreel_state_model::ContextId;
use glreel_stream::{CallNumber, FrameNumber};
use serde::{Serialize, Serializer};

use super::survey::Survey;

#[derive(Serialize)]
pub struct Report<'a> {
    pub driver: &'a str,
    /// If so, GPU time is the CPU's.
    pub software: bool,
    pub passes: u32,
    pub metrics: &'a [String],
    pub draws: Vec<Row<'a>>,
    pub totals: Totals,
    pub unavailable: Vec<Unavailable<'a>>,
    /// All that the driver offers.
    pub vendor_counters: &'a [String],
    pub differences: &'a [Difference],
    pub diagnostics: &'a [Diagnostic],
    pub damage: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Row<'a> {
    pub call: CallNumber,
    pub frame: FrameNumber,
    pub function: &'static str,
    pub context: ContextId,
    pub debug_groups: &'a [String],
    pub program: Option<&'a str>,
    pub target: Option<&'a str>,
    pub may_include_compilation: bool,
    #[serde(flatten)]
    pub metrics: Metrics<'a>,
}

pub struct Metrics<'a> {
    names: &'a [String],
    pub values: &'a [Option<Value>],
}

#[derive(Serialize)]
pub struct Unavailable<'a> {
    pub metric: &'a str,
    pub reason: &'a str,
    /// The draws that lack it for this reason, unless all do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<Vec<CallNumber>>,
}

/// Frames are in order, and the others have the costliest first.
#[derive(Serialize)]
pub struct Totals {
    pub frames: Vec<Total>,
    /// Each includes the groups within it.
    pub debug_groups: Vec<Total>,
    pub programs: Vec<Total>,
    pub targets: Vec<Total>,
}

#[derive(Default, Serialize)]
pub struct Total {
    pub name: String,
    pub draws: u64,
    /// How many of them have no GPU time, and so are not in its sum.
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
    keys: impl Fn(&Row<'a>) -> Keys,
    name: impl Fn(Key) -> String,
) -> Vec<Total> {
    let mut totals = BTreeMap::<Key, Total>::new();
    for row in rows {
        keys(row).into_iter().for_each(|key| totals.entry(key).or_default().add(&row.metrics));
    }
    totals.into_iter().map(|(key, total)| Total { name: name(key), ..total }).collect()
}

/// Such as `scene > shadows`.
pub fn path(groups: &[String]) -> String {
    groups.join(" > ")
}

impl Totals {
    fn of<'a>(rows: &[Row<'a>]) -> Self {
        let ranked = |mut totals: Vec<Total>| {
            totals.sort_by_key(Total::rank);
            totals
        };
        let paths = |&Row { debug_groups: open, .. }: &Row<'a>| (1..=open.len()).map(move |depth| &open[..depth]);
        Self {
            frames: totals(rows, |row| [row.frame], |frame| frame.to_string()),
            debug_groups: ranked(totals(rows, paths, path)),
            programs: ranked(totals(rows, |row| row.program, str::to_owned)),
            targets: ranked(totals(rows, |row| row.target, str::to_owned)),
        }
    }
}

impl<'a> Report<'a> {
    pub fn new(survey: &'a Survey, profile: &'a Profile, passes: u32) -> Self {
        let row = |at: usize| {
            let (draw, span) = (&survey.draws[at], &survey.plan.draws[at]);
            Row {
                call: draw.call,
                frame: draw.frame,
                function: draw.cmd.name(),
                context: draw.context,
                debug_groups: &draw.groups,
                program: draw.program.as_deref(),
                target: draw.target.as_deref(),
                may_include_compilation: draw.is_first_use && profile.suspects[at] && span.rehearsal.is_none(),
                metrics: Metrics { names: &profile.metrics, values: &profile.values[at] },
            }
        };
        let draws: Vec<_> = (0..survey.draws.len()).map(row).collect();
        let unavailable = profile.unavailable.iter().map(|gap| Unavailable {
            metric: &gap.metric,
            reason: &gap.reason,
            calls: (gap.draws.len() < draws.len()).then(|| gap.draws.iter().map(|&at| draws[at].call).collect()),
        });
        Self {
            driver: &profile.driver,
            software: profile.is_software,
            passes,
            metrics: &profile.metrics,
            totals: Totals::of(&draws),
            unavailable: unavailable.collect(),
            draws,
            vendor_counters: &profile.vendor_counters,
            differences: &profile.differences,
            diagnostics: &profile.diagnostics,
            damage: survey.damage.as_deref(),
        }
    }
}
