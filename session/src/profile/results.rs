//! All that profiling finds, as it comes back from the worker.

use glreel_replay::Diagnostic;
use glreel_state_model::ContextId;
use glreel_stream::{CallNumber, FrameNumber};
use serde::{Deserialize, Serialize};

/// The position of the GPU's time among the metrics of every profile.
pub const GPU: usize = 0;
/// The position of the CPU's time.
pub const CPU: usize = 1;

/// The value of one metric for one draw.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// A count, or a time in nanoseconds.
    Whole(u64),
    /// A vendor's counter that is a ratio or a rate.
    Real(f64),
}

/// What a meter gives: a value, or why there is none.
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

#[derive(Serialize, Deserialize)]
pub struct Profile {
    pub driver: String,
    /// Whether the driver renders on the CPU, so that GPU time is the CPU's.
    pub software: bool,
    pub passes: u32,
    pub metrics: Vec<String>,
    /// Each draw, with a value or none for each metric.
    pub draws: Vec<(Draw, Vec<Option<Value>>)>,
    pub unavailable: Vec<Unavailable>,
    /// Every vendor counter that the driver offers.
    pub vendor_counters: Vec<String>,
    pub differences: Vec<Difference>,
    pub diagnostics: Vec<Diagnostic>,
    /// Why reading stopped early.
    pub damage: Option<String>,
}

/// What the capture says of a draw.
#[derive(Serialize, Deserialize)]
pub struct Draw {
    /// The call that ends the draw.
    pub call: CallNumber,
    pub frame: FrameNumber,
    pub function: String,
    pub context: ContextId,
    /// The open debug groups, outermost first.
    pub debug_groups: Vec<String>,
    /// A clear or blit has no program.
    pub program: Option<String>,
    /// A dispatch has no target.
    pub target: Option<String>,
    /// Whether this is the context's first such draw with this program and target, and could not be rehearsed. Once it
    /// is measured, the draw also has to have been slow in the warm-up.
    pub may_include_compilation: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Unavailable {
    pub metric: String,
    pub reason: String,
    /// The draws that lack the metric for this reason, unless all do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<Vec<CallNumber>>,
}

/// A frame whose picture was not that of the warm-up, which measures nothing.
#[derive(Serialize, Deserialize)]
pub struct Difference {
    /// The kind of pass that drew the frame differently.
    pub pass: String,
    /// The first such frame of that pass.
    pub frame: FrameNumber,
}

impl Profile {
    /// Whether the whole capture replayed as it was recorded, and measuring changed no picture.
    pub fn is_fine(&self) -> bool {
        self.damage.is_none() && self.diagnostics.is_empty() && self.differences.is_empty()
    }
}
