//! A regression suite as its runner sees it. Nothing here depends on the format that it was read from.

mod file;
pub mod foreign;
pub mod goldens;
mod shard;

use std::path::{Path, PathBuf};
use std::time::Duration;

use glreel_stream::FrameEnd;
use serde::Deserialize;
use wildmatch::WildMatch;

use crate::Tolerance;
pub use file::{Error, read};
pub use shard::{Shard, fingerprint};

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
