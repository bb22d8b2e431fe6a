//! The records from which one frame is replayed: a snapshot of that frame, or else the whole capture.

use std::sync::OnceLock;

use glreel_replay::Options;
use glreel_stream::{FrameNumber, Process};

use crate::cut::{Cut, Evidence};

pub struct Checkpoint {
    pub frame: FrameNumber,
    pub process: Process,
    /// The size of the snapshot's temporary file.
    pub bytes: u64,
    /// `None` for the whole capture.
    cut: Option<Cut>,
    /// Why the whole capture is replayed although a snapshot would be quicker.
    fallback: Option<String>,
    /// How the snapshot differs from the full replay, once the two have been compared.
    differences: OnceLock<Vec<String>>,
}

impl Checkpoint {
    pub fn whole(frame: FrameNumber, process: &Process, fallback: Option<String>) -> Self {
        Self { frame, process: process.clone(), bytes: 0, cut: None, fallback, differences: OnceLock::new() }
    }

    pub fn snapshot(frame: FrameNumber, process: &Process, cut: Cut, bytes: u64) -> Self {
        Self { cut: Some(cut), bytes, ..Self::whole(frame, process, None) }
    }

    pub fn describe(&self) -> &'static str {
        match self.cut {
            Some(_) if self.is_unverified() => "Replayed from a snapshot, not yet verified,",
            Some(_) => "Replayed from a verified snapshot",
            None => "Replayed from the start",
        }
    }

    pub fn warning(&self) -> Option<String> {
        self.fallback.as_ref().map(|reason| format!("each step back replays from the start, as {reason}"))
    }

    /// What is known to be wrong with the snapshot.
    pub fn fault(&self) -> Option<String> {
        let shortfall = self.cut.as_ref()?.shortfalls.first();
        let shortfall = shortfall.map(|lack| format!("a snapshot lacks {}: {}", lack.what, lack.reason));
        shortfall.or_else(|| Some(format!("its snapshot is not exact: {}", self.differences.get()?.first()?)))
    }

    pub fn is_unverified(&self) -> bool {
        self.cut.is_some() && self.differences.get().is_none()
    }

    /// Replays the snapshot on this thread, and compares it with the full replay.
    pub fn verify(&self, options: Options) {
        let Some(cut) = &self.cut else { return };
        let evidence = Evidence::gather(&self.process, options);
        let found = evidence.and_then(|evidence| cut.differences(&self.process, &evidence));
        self.differences.get_or_init(|| found.unwrap_or_else(|error| vec![error.to_string()]));
    }
}
