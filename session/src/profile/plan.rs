//! The plan of a profile: which records make up each draw, and how the program's own queries make way.

use rustc_hash::FxHashMap;

use super::rehearsal::Rehearsal;

/// The draws to measure. Records are named by their position in the process, as those of a set-up have no number.
#[derive(Default)]
pub struct Plan {
    /// The draws are in order, and none overlaps another.
    pub draws: Vec<Span>,
    /// How the counting pass departs from the capture.
    pub edits: FxHashMap<u64, Edit>,
    /// How many records to replay.
    pub records: u64,
}

/// The records of one draw.
pub struct Span {
    pub first: u64,
    pub last: u64,
    pub rehearsal: Option<Rehearsal>,
    /// A driver may hold legacy vertices back, in order to merge them with later ones.
    pub is_legacy: bool,
    /// Why nothing can be measured.
    pub unmeasurable: Option<&'static str>,
    /// Why only times can be measured.
    pub uncountable: Option<&'static str>,
}

/// Only one query of a kind can be active, so those of the program make way.
pub enum Edit {
    /// Ends the query as soon as this call has begun it. It then exists, and has counted nothing.
    EndAtOnce {
        target: u32,
    },
    Skip,
    /// Begins conditional rendering on such a query. The call is skipped if any of these draws passed a sample.
    BeginCondition {
        draws: Vec<usize>,
    },
    /// Ends conditional rendering. The call is skipped if the record at `begin` was.
    EndCondition {
        begin: u64,
    },
}
