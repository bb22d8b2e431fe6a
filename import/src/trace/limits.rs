//! The most that a trace may hold of each thing, far above real use. Reading ends where one is passed.

use super::reader::{Result, damaged};

#[derive(Clone, Copy)]
pub struct Limit {
    pub most: u64,
    refusal: &'static str,
}

impl Limit {
    #[inline(always)]
    pub fn check(self, number: u64) -> Result<u64> {
        if number <= self.most { Ok(number) } else { damaged(self.refusal) }
    }
}

const fn limit(most: u64, refusal: &'static str) -> Limit {
    Limit { most, refusal }
}

/// A thread has one call open at a time, or a few with callbacks.
pub const OPEN_CALLS: Limit = limit(4096, "more than 4,096 calls are under way at once");
/// In all open calls together. apitrace stores long data as blobs, but for arrays of uniforms and names.
pub const VALUES: Limit = limit(8_000_000, "the calls under way have more than 8 million values");
pub const DATA: Limit = limit(glreel_stream::wire::MAX_DATA, "the calls under way have more than 8 GiB of data");
pub const DEPTH: Limit = limit(32, "values are nested more than 32 deep");
pub const FUNCTIONS: Limit = limit(65_536, "it has more than 65,536 functions");
pub const PARAMS: Limit = limit(256, "a function has more than 256 parameters");
/// The most definitions of each kind.
pub const DEFINITIONS: Limit = limit(1_000_000, "it has more than a million signatures");
/// Bounds what is only skipped: the names in a signature, the frames of a backtrace, the letters of a wide string.
pub const ITEMS: Limit = limit(1_000_000, "a signature, backtrace or wide string has more than a million parts");
pub const NAME: Limit = limit(16 << 20, "a name or property is longer than 16 MiB");
