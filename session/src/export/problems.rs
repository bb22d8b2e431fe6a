//! What an exported program lacks of its capture, with repeats counted.

use std::fmt;

use glreel_stream::{CallNumber, FrameNumber, Place};
use rustc_hash::FxHashMap;
use serde::Serialize;

/// Past this many, a problem with a new reason is counted under a last one.
const MAX_DISTINCT: usize = 1000;

/// Why a record gives no statement.
pub enum Skip {
    /// It did nothing in the capture, so the program loses nothing.
    NoEffect(String),
    /// It cannot be expressed.
    Because(String),
    /// An output could not be written.
    Failed(anyhow::Error),
}

impl Skip {
    pub fn because(reason: impl Into<String>) -> Self {
        Self::Because(reason.into())
    }

    pub fn no_effect(why: impl Into<String>) -> Self {
        Self::NoEffect(why.into())
    }

    pub fn malformed(what: &str) -> Self {
        Self::Because(format!("{what}, so the file is damaged"))
    }
}

impl From<anyhow::Error> for Skip {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}

#[derive(Serialize)]
pub struct Problem {
    pub function: String,
    pub reason: String,
    pub count: u64,
    pub first_call: CallNumber,
    /// The frame of the first call.
    pub frame: FrameNumber,
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { function, reason, count, first_call, frame } = self;
        let repeats = if *count > 1 { format!("{count} times, first ") } else { String::new() };
        write!(out, "{function} ({repeats}at call {first_call}, frame {frame}): {reason}")
    }
}

#[derive(Default)]
pub struct Problems {
    pub all: Vec<Problem>,
    positions: FxHashMap<(String, String), usize>,
}

impl Problems {
    pub fn add(&mut self, place: Place, function: &str, reason: &str) {
        let mut key = (function.to_owned(), reason.to_owned());
        if self.all.len() >= MAX_DISTINCT && !self.positions.contains_key(&key) {
            key = ("other calls".to_owned(), "the comments in the source give their causes".to_owned());
        }
        let position = *self.positions.entry(key).or_insert_with_key(|(function, reason)| {
            let (function, reason) = (function.clone(), reason.clone());
            self.all.push(Problem { function, reason, count: 0, first_call: place.call, frame: place.frame });
            self.all.len() - 1
        });
        self.all[position].count += 1;
    }
}
