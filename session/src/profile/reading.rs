//! What a meter gives: a value, or the reason why there is none.

use serde::{Deserialize, Serialize};

/// The value of one metric for one draw.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// A count, or a time in nanoseconds.
    Whole(u64),
    /// A vendor's counter that is a ratio or a rate.
    Real(f64),
}

/// A value, or why there is none.
pub type Reading = Result<Value, String>;

/// One time of one draw, over all passes.
#[derive(Clone, Default)]
pub struct Times {
    taken: Vec<u64>,
    failure: String,
}

impl Times {
    pub fn add(&mut self, reading: Reading) {
        match reading {
            Ok(Value::Whole(nanoseconds)) => self.taken.push(nanoseconds),
            Ok(Value::Real(nanoseconds)) => self.taken.push(nanoseconds as u64),
            Err(reason) => self.failure = reason,
        }
    }

    pub fn median(mut self) -> Reading {
        self.taken.sort_unstable();
        let last = self.taken.len().checked_sub(1).ok_or(self.failure)?;
        Ok(Value::Whole(self.taken[last / 2].midpoint(self.taken[last.div_ceil(2)])))
    }
}
