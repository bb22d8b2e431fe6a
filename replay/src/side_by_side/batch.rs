//! Deferred calls of one context, which any thread can make.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glreel_gl_api::{Cmd, caps::Caps};

use crate::execute::deferred::{DeferredCall, Failure};
use crate::{error::Error, position::Marker};

/// Counts the records of a replay, and so tells which of two came first.
pub type Turn = u64;

pub struct Batch {
    caps: Arc<Caps>,
    calls: Vec<(Turn, DeferredCall)>,
    /// The memory that the calls hold on to.
    pub size: usize,
    /// How many of the calls draw or clear.
    pub draws: u32,
    /// Whether it ends with a `glFinish`.
    pub is_finished: bool,
}

/// What came of a batch.
pub struct Outcome {
    pub failures: Vec<(Turn, Failure)>,
    /// `None` if nothing was drawn.
    pub time_per_draw: Option<Duration>,
}

impl Batch {
    pub fn new(caps: Arc<Caps>) -> Self {
        Self { caps, calls: Vec::new(), size: 0, draws: 0, is_finished: true }
    }

    pub fn push(&mut self, turn: Turn, call: DeferredCall, draws: bool) {
        (self.size, self.draws, self.is_finished) =
            (self.size + call.size(), self.draws + u32::from(draws), call.finishes());
        self.calls.push((turn, call));
    }

    /// Has the driver finish the calls so far. A hang in that is told with the last of them.
    pub fn finish(&mut self) {
        if let Some((turn, last)) = self.calls.last().filter(|_| !self.is_finished) {
            self.push(*turn, DeferredCall::own(last.place, last.recorded, Cmd::glFinish), false);
        }
    }

    /// Comes before the context is made current, in which a driver may crash too.
    pub fn show_first_call(&self, marker: &Marker) {
        self.calls.first().into_iter().for_each(|(_, call)| marker.begin_call(call.place, call.recorded));
    }

    /// Makes the calls on the replay's own thread, once `make_current` has succeeded.
    pub fn run_after(
        &self,
        marker: &Marker,
        make_current: impl FnOnce() -> Result<(), Error>,
    ) -> Result<Outcome, Error> {
        marker.while_elsewhere(|| {
            self.show_first_call(marker);
            make_current().map(|()| self.run(marker))
        })
    }

    /// Makes the calls. Their context is current.
    pub fn run(&self, marker: &Marker) -> Outcome {
        let (start, mut failures) = (Instant::now(), Vec::new());
        for (turn, call) in &self.calls {
            marker.begin_call(call.place, call.recorded);
            failures.extend(call.invoke(&self.caps).map(|failure| (*turn, failure)));
            marker.finish();
        }
        Outcome { failures, time_per_draw: start.elapsed().checked_div(self.draws) }
    }
}
