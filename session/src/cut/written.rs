//! What is known of a cut once it has been written.

use glreel_inspect::snapshot::Shortfall;
use glreel_replay::Diagnostic;
use glreel_stream::Process;

use super::error::Error;
use super::evidence::Evidence;
use super::state::{self, ModelState};

/// A cut that has been written, with what its replay has to give.
#[derive(Default)]
pub struct Cut {
    /// The driver that gave the contents.
    pub driver: String,
    /// What the cut does not restore as it was.
    pub shortfalls: Vec<Shortfall>,
    /// The diagnostics of the full replay, up to the last frame.
    pub diagnostics: Vec<Diagnostic>,
    /// How many objects the snapshots hold in all.
    pub objects_kept: usize,
    /// How many objects the snapshots leave out in all.
    pub objects_left_out: usize,
    pub(super) expected: Evidence,
    /// The model's state at the start and at the end of each segment.
    pub(super) states: Vec<[ModelState; 2]>,
}

impl Cut {
    /// Each way in which the cut, and the evidence of its replay, differ from the full capture.
    pub fn differences(&self, cut: &Process, evidence: &Evidence) -> Result<Vec<String>, Error> {
        let mut differences = evidence.differences(&self.expected, &self.diagnostics);
        differences.extend(state::differences(cut, &self.states)?);
        Ok(differences)
    }
}
