//! A regression suite as its runner sees it. Nothing here depends on the format that it was read from.

mod file;
pub mod foreign;
pub mod goldens;

use std::{fmt, path::Path, path::PathBuf, str::FromStr, time::Duration};

use glreel_stream::FrameEnd;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use wildmatch::WildMatch;

use crate::Tolerance;
pub use file::{Error, read};

/// What the suite of another runner leaves to the command line.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub device: Option<&'a str>,
    /// The folder that the suite's paths start at, if not the suite's own.
    pub traces: Option<&'a Path>,
}

pub struct Suite {
    pub name: String,
    /// The folder that holds a folder of goldens for each device.
    pub goldens: PathBuf,
    /// Whether that folder is the one named after the suite. Any other may be shared with more suites.
    pub owns_goldens: bool,
    /// The cases in the order of their names, which are unique.
    pub cases: Vec<Case>,
}

#[derive(Default)]
pub struct Case {
    pub name: String,
    pub capture: PathBuf,
    pub process: Option<usize>,
    pub frame_end: Option<FrameEnd>,
    /// Whether the windows of a trace get the size and format that apitrace's replayer gives them.
    pub like_apitrace: bool,
    /// The frames as `--frames` takes them, or `None` for every frame.
    pub frames: Option<String>,
    pub golden: GoldenKind,
    pub tolerance: Tolerance,
    /// How long each repeat may take.
    pub timeout: Duration,
    /// The kinds of replay diagnostic that do not fail the case.
    pub allowed_diagnostics: Vec<String>,
    /// A glob of device keys, and the reason.
    pub expected_failures: Vec<(String, String)>,
    /// In the suite of another runner, this takes the place of goldens.
    pub foreign: Option<foreign::Expectation>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GoldenKind {
    #[default]
    Image,
    Checksum,
}

impl Case {
    /// Why the case is expected to fail on this device, if it is.
    pub fn expected_failure(&self, device: &str) -> Option<&str> {
        let applies = |(devices, _): &&(String, String)| WildMatch::new(devices).matches(device);
        self.expected_failures.iter().find(applies).map(|(_, reason)| reason.as_str())
    }
}

/// One part of a suite, written `I/N` and counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// The answer depends on the name alone, so that adding a case moves no other.
    pub fn holds(self, name: &str) -> bool {
        let hash = Sha256::digest(name);
        u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]) % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse =
            |(index, count): (&str, &str)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? });
        let shard = text.split_once('/').and_then(parse).filter(|shard| (1..=shard.count).contains(&shard.index));
        shard.ok_or("expected I/N with I from 1 to N, such as 1/3")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

/// A hash that is equal for shards that split the same list of cases.
pub fn fingerprint(cases: &[&Case]) -> String {
    let hash = cases.iter().fold(Sha256::new(), |hash, case| hash.chain_update(&case.name).chain_update([0]));
    format!("{:x}", hash.finalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_its_shard_in_every_release() {
        // SHA-256 of "abc" starts with ba7816bf, which is 3,128,432,319.
        let holders: Vec<_> = (1..=1000).filter(|&index| Shard { index, count: 1000 }.holds("abc")).collect();
        assert_eq!(holders, [320]);
    }

    #[test]
    fn shards_count_from_one() {
        assert_eq!("3/3".parse(), Ok(Shard { index: 3, count: 3 }));
        assert!(["0/3", "4/3", "1/0", "1", "a/b"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
