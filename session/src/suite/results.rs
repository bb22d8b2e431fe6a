//! What became of each case. A run writes this as `results.json`, and `--merge` reads it back.

use std::collections::{BTreeMap, BTreeSet};

use glreel_compare::{junit::TestCase, junit::Verdict, suite::Shard};
use serde::{Deserialize, Serialize};

use super::case::{Diagnostic, Frame};
use crate::comparison::Entry;

pub const FILE: &str = "results.json";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Passed,
    Blessed,
    /// The case has left the suite, and `--bless` has removed its goldens.
    Removed,
    ExpectedFailure,
    /// The suite says not to run it.
    Skipped,
    UnexpectedPass,
    Failed,
    NoGolden,
    /// The goldens belong to no case of the suite.
    Orphaned,
    Flaky,
    Crashed,
    TimedOut,
    /// The case could not be run or judged.
    #[default]
    Error,
}

impl Status {
    pub fn words(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Blessed => "blessed",
            Self::Removed => "removed",
            Self::ExpectedFailure => "failed as expected",
            Self::Skipped => "skipped",
            Self::UnexpectedPass => "passed unexpectedly",
            Self::Failed => "failed",
            Self::NoGolden => "without a golden",
            Self::Orphaned => "orphaned",
            Self::Flaky => "flaky",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed out",
            Self::Error => "in error",
        }
    }

    pub fn is_fine(self) -> bool {
        matches!(self, Self::Passed | Self::Blessed | Self::Removed | Self::ExpectedFailure | Self::Skipped)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct CaseResult {
    pub name: String,
    pub status: Status,
    /// The key of the goldens. Like the driver, it is unknown if no device was opened.
    pub device: Option<String>,
    pub driver: Option<String>,
    pub seconds: f64,
    /// Why the case has its status.
    pub messages: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    pub frames: Vec<Frame>,
    /// The frames that are not exactly their goldens.
    pub entries: Vec<Entry>,
}

impl CaseResult {
    pub fn for_junit(&self) -> TestCase<'_> {
        let verdict = match self.status {
            Status::Passed | Status::Blessed | Status::Removed => Verdict::Passed,
            Status::ExpectedFailure | Status::Skipped => Verdict::Skipped,
            Status::UnexpectedPass | Status::Failed | Status::NoGolden | Status::Orphaned | Status::Flaky => {
                Verdict::Failure
            }
            Status::Crashed | Status::TimedOut | Status::Error => Verdict::Error,
        };
        let (name, seconds, kind) = (&self.name, self.seconds, self.status.words());
        TestCase { name, seconds, verdict, kind, lines: self.messages.clone() }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub suite: String,
    /// A hash of the cases in all shards together.
    pub fingerprint: String,
    pub shard: Shard,
    /// The cases are in the order of their names.
    pub cases: Vec<CaseResult>,
}

impl Results {
    /// Such as "3 cases on llvmpipe: 2 passed, 1 flaky".
    pub fn summary(&self) -> String {
        let mut counts = BTreeMap::<Status, u64>::new();
        self.cases.iter().for_each(|case| *counts.entry(case.status).or_default() += 1);
        let counts: Vec<_> = counts.iter().map(|(status, count)| format!("{count} {}", status.words())).collect();
        let devices = Vec::from_iter(BTreeSet::from_iter(self.cases.iter().filter_map(|case| case.device.as_deref())));
        let mut text = crate::text::counted(self.cases.len() as u64, "case");
        if self.shard != Shard::WHOLE {
            text += &format!(" in shard {}", self.shard);
        }
        for (lead, list) in [(" on ", devices.join(", ")), (": ", counts.join(", "))] {
            if !list.is_empty() {
                text += &format!("{lead}{list}");
            }
        }
        text
    }
}
