//! The calls of one frame, packed so that a million of them stay quick to search and to fold.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use glreel_stream::{CallNumber, FrameNumber};

pub struct Finding {
    pub text: String,
    /// A legacy call is not, as it replays all the same.
    pub is_grave: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Row {
    pub call: CallNumber,
    /// How many groups are open around it. The call that closes a debug group is inside it.
    pub depth: u16,
    pub draws: bool,
    /// Whether it opens a debug group.
    pub is_heading: bool,
    /// Whether it leaves a `glBegin` open, in which GL reads nothing back.
    pub in_primitive: bool,
    /// A position in [`Listing::findings`].
    pub finding: Option<u32>,
}

#[derive(Default)]
pub struct Listing {
    pub frame: FrameNumber,
    pub findings: Vec<Finding>,
    rows: Vec<Row>,
    /// A line for each row.
    text: String,
    /// Where each line ends, past its newline.
    ends: Vec<usize>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Kind {
    #[default]
    Calls,
    Draws,
    Findings,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Filter {
    pub kind: Kind,
    pub search: String,
    /// The rows whose groups are folded.
    pub folded: BTreeSet<usize>,
}

impl Listing {
    pub fn new(frame: FrameNumber) -> Self {
        Self { frame, ..Self::default() }
    }

    pub fn push(&mut self, row: Row, line: &str) {
        self.text.extend([line, "\n"]);
        self.ends.push(self.text.len());
        self.rows.push(row);
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// That of a call, or with `None` the last.
    pub fn position(&self, call: Option<CallNumber>) -> Option<usize> {
        let Some(call) = call else { return self.rows.len().checked_sub(1) };
        // The calls of an imported trace may be out of order.
        let sorted = self.rows.binary_search_by_key(&call, |row| row.call).ok();
        sorted.or_else(|| self.rows.iter().position(|row| row.call == call))
    }

    pub(crate) fn line(&self, row: usize) -> &str {
        &self.text[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row] - 1]
    }

    pub(crate) fn finding(&self, row: usize) -> Option<&Finding> {
        self.rows[row].finding.map(|at| &self.findings[at as usize])
    }

    pub(crate) fn opens_group(&self, row: usize) -> bool {
        self.rows.get(row + 1).is_some_and(|next| next.depth > self.rows[row].depth)
    }

    /// Whether `inner` is within the group that `row` opens.
    pub(crate) fn encloses(&self, row: usize, inner: usize) -> bool {
        row < inner && self.rows[row + 1..=inner].iter().all(|other| other.depth > self.rows[row].depth)
    }

    /// The rows that hold this text in any case, or that have it as their number.
    fn matches(&self, search: &str) -> Vec<usize> {
        let Ok(finder) = AhoCorasick::builder().ascii_case_insensitive(true).build([search]) else { return Vec::new() };
        let mut rows = Vec::from_iter((0..self.rows.len()).filter(|&row| finder.is_match(self.line(row))));
        let numbered = search.parse().ok().and_then(|number| self.position(Some(CallNumber(number))));
        if let Some((row, Err(at))) = numbered.map(|row| (row, rows.binary_search(&row))) {
            rows.insert(at, row);
        }
        rows
    }

    /// In order. A search looks inside folded groups too.
    pub(crate) fn visible(&self, filter: &Filter) -> Vec<usize> {
        let search = filter.search.trim();
        let is_of_kind = |&row: &usize| match filter.kind {
            Kind::Calls => true,
            Kind::Draws => self.rows[row].draws || self.rows[row].is_heading,
            Kind::Findings => self.rows[row].finding.is_some(),
        };
        if !search.is_empty() {
            return self.matches(search).into_iter().filter(is_of_kind).collect();
        }
        let mut hidden_below = None;
        let is_unfolded = |&row: &usize| {
            let depth = self.rows[row].depth;
            if hidden_below.is_some_and(|outer| depth > outer) {
                return false;
            }
            hidden_below = (is_of_kind(&row) && filter.folded.contains(&row)).then_some(depth);
            true
        };
        (0..self.rows.len()).filter(is_unfolded).filter(is_of_kind).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_folded_filtered_and_searched() {
        let mut listing = Listing::default();
        let lines = [(0, "push"), (1, "glDrawA"), (1, "push"), (2, "glDrawB"), (2, "pop"), (1, "pop"), (0, "glDrawC")];
        for (call, (depth, line)) in (100..).map(CallNumber).zip(lines) {
            let (draws, is_heading) = (line.starts_with("glDraw"), line == "push");
            listing.push(Row { call, depth, draws, is_heading, ..Row::default() }, line);
        }
        let visible = |kind, search: &str, folded: &[usize]| {
            listing.visible(&Filter { kind, search: search.to_owned(), folded: folded.iter().copied().collect() })
        };
        assert_eq!(visible(Kind::Calls, "", &[2]), [0, 1, 2, 5, 6]);
        assert_eq!(visible(Kind::Calls, "", &[0, 2]), [0, 6]);
        assert_eq!(visible(Kind::Draws, "", &[]), [0, 1, 2, 3, 6]);
        assert_eq!(visible(Kind::Calls, " drawb ", &[0]), [3]);
        assert_eq!(visible(Kind::Calls, "104", &[]), [4]);
        assert!(listing.encloses(0, 5) && !listing.encloses(2, 5) && !listing.encloses(0, 6));
    }
}
