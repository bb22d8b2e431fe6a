//! How a suite is run. `glreel test` has an option for each setting.

use std::{num::NonZero, path::Path};

use glreel_compare::suite::Shard;
use glreel_replay::Options;
use wildmatch::WildMatch;

pub struct Settings<'a> {
    pub traces: Option<&'a Path>,
    /// Seconds, in place of every case's own.
    pub timeout: Option<NonZero<u32>>,
    pub bless: bool,
    pub filter: &'a [String],
    pub repeat: NonZero<u32>,
    pub jobs: Option<NonZero<usize>>,
    pub shard: Shard,
    pub options: Options,
    pub like_apitrace: bool,
    pub device_key: Option<String>,
    pub out: Option<&'a Path>,
    pub junit: Option<&'a Path>,
}

impl Settings<'_> {
    /// Whether the filter lets this name through.
    pub(super) fn selects(&self, name: &str) -> bool {
        self.filter.is_empty() || self.filter.iter().any(|filter| WildMatch::new(filter).matches(name))
    }
}
