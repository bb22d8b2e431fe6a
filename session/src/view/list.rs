//! The calls of one frame, packed so that a million of them stay quick to search and to fold.

use glreel_stream::{CallNumber, FrameNumber};

pub struct Finding {
    pub text: String,
    /// False for a legacy call, which replays all the same.
    pub is_grave: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Row {
    pub call: CallNumber,
    /// How many groups are open around the call. The call that closes a debug group is inside it.
    pub depth: u16,
    pub draws: bool,
    /// Whether the call opens a debug group.
    pub is_heading: bool,
    /// Whether the call leaves a `glBegin` open, in which GL reads nothing back.
    pub in_primitive: bool,
    /// A position in [`CallList::findings`].
    pub finding: Option<u32>,
}

#[derive(Default)]
pub struct CallList {
    pub frame: FrameNumber,
    pub findings: Vec<Finding>,
    rows: Vec<Row>,
    /// The text of all rows, and where that of each ends.
    text: String,
    ends: Vec<usize>,
}

impl CallList {
    pub fn new(frame: FrameNumber) -> Self {
        Self { frame, ..Self::default() }
    }

    pub fn push(&mut self, row: Row, line: &str) {
        self.text.push_str(line);
        self.ends.push(self.text.len());
        self.rows.push(row);
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The row of a call, or the last row for `None`.
    pub fn position(&self, call: Option<CallNumber>) -> Option<usize> {
        let Some(call) = call else { return self.rows.len().checked_sub(1) };
        // The calls of an imported trace may be out of order.
        let sorted = self.rows.binary_search_by_key(&call, |row| row.call).ok();
        sorted.or_else(|| self.rows.iter().position(|row| row.call == call))
    }

    pub fn line(&self, row: usize) -> &str {
        &self.text[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    pub fn finding(&self, row: usize) -> Option<&Finding> {
        self.rows[row].finding.map(|at| &self.findings[at as usize])
    }

    pub fn opens_group(&self, row: usize) -> bool {
        self.rows.get(row + 1).is_some_and(|next| next.depth > self.rows[row].depth)
    }

    /// Whether `inner` is within the group that `row` opens.
    pub fn encloses(&self, row: usize, inner: usize) -> bool {
        row < inner && self.rows[row + 1..=inner].iter().all(|other| other.depth > self.rows[row].depth)
    }
}
