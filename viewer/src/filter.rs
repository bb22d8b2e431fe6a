//! Chooses which of a frame's calls are listed: by kind, by a search, and by folding groups.

use std::{collections::BTreeSet, sync::Arc};

use glreel_session::view::{CallList, Finding};
use glreel_stream::CallNumber;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    #[default]
    Calls,
    Draws,
    Findings,
}

#[derive(Clone, Default, PartialEq)]
pub struct Filter {
    pub kind: Kind,
    pub search: String,
    /// Whether a legacy call counts as a finding. In an old program nearly every call is one.
    pub with_legacy: bool,
    /// The draws that have a likely mistake, which count as findings.
    pub suspects: Arc<BTreeSet<CallNumber>>,
    /// The rows whose groups are folded.
    pub folded: BTreeSet<usize>,
}

impl Filter {
    pub fn finding<'a>(&self, list: &'a CallList, row: usize) -> Option<&'a Finding> {
        list.finding(row).filter(|finding| finding.is_grave || self.with_legacy)
    }

    /// The rows that hold this text in any case, or that have it as their number.
    fn matches(list: &CallList, search: &str) -> Vec<usize> {
        let (wanted, mut line) = (search.to_ascii_lowercase(), String::new());
        let mut rows = Vec::from_iter((0..list.rows().len()).filter(|&row| {
            list.line(row).clone_into(&mut line);
            line.make_ascii_lowercase();
            line.contains(&wanted)
        }));
        let numbered = search.parse().ok().and_then(|number| list.position(Some(CallNumber(number))));
        if let Some((row, Err(at))) = numbered.map(|row| (row, rows.binary_search(&row))) {
            rows.insert(at, row);
        }
        rows
    }

    /// The rows that pass, in order. A search looks inside folded groups too.
    pub fn visible(&self, list: &CallList) -> Vec<usize> {
        let search = self.search.trim();
        let is_of_kind = |&row: &usize| match self.kind {
            Kind::Calls => true,
            Kind::Draws => list.rows()[row].draws || list.rows()[row].is_heading,
            Kind::Findings => self.finding(list, row).is_some() || self.suspects.contains(&list.rows()[row].call),
        };
        if !search.is_empty() {
            return Self::matches(list, search).into_iter().filter(is_of_kind).collect();
        }
        let mut hidden_below = None;
        let is_unfolded = |&row: &usize| {
            let depth = list.rows()[row].depth;
            if hidden_below.is_some_and(|outer| depth > outer) {
                return false;
            }
            hidden_below = (is_of_kind(&row) && self.folded.contains(&row)).then_some(depth);
            true
        };
        (0..list.rows().len()).filter(is_unfolded).filter(is_of_kind).collect()
    }
}

#[cfg(test)]
mod tests {
    use glreel_session::view::Row;

    use super::*;

    #[test]
    fn rows_are_folded_filtered_and_searched() {
        let mut list = CallList::default();
        let lines = [(0, "push"), (1, "glDrawA"), (1, "push"), (2, "glDrawB"), (2, "pop"), (1, "pop"), (0, "glDrawC")];
        for (call, (depth, line)) in (100..).map(CallNumber).zip(lines) {
            let (draws, is_heading) = (line.starts_with("glDraw"), line == "push");
            list.push(Row { call, depth, draws, is_heading, ..Row::default() }, line);
        }
        let visible = |kind, search: &str, folded: &[usize]| {
            Filter { kind, search: search.to_owned(), folded: folded.iter().copied().collect(), ..Filter::default() }
                .visible(&list)
        };
        assert_eq!(visible(Kind::Calls, "", &[2]), [0, 1, 2, 5, 6]);
        assert_eq!(visible(Kind::Calls, "", &[0, 2]), [0, 6]);
        assert_eq!(visible(Kind::Draws, "", &[]), [0, 1, 2, 3, 6]);
        assert_eq!(visible(Kind::Calls, " drawb ", &[0]), [3]);
        assert_eq!(visible(Kind::Calls, "104", &[]), [4]);
        assert_eq!([0, 3, 5, 6].map(|row| list.group_of(row)), [None, Some(2), Some(0), None]);
        assert!(list.encloses(0, 5) && !list.encloses(2, 5) && !list.encloses(0, 6));
    }

    #[test]
    fn legacy_calls_are_findings_only_on_request() {
        let mut list = CallList::default();
        list.findings = [false, true].map(|is_grave| Finding { text: String::new(), is_grave }).into();
        [Some(0), None, Some(1)].into_iter().for_each(|finding| list.push(Row { finding, ..Row::default() }, ""));
        let visible = |with_legacy| Filter { kind: Kind::Findings, with_legacy, ..Filter::default() }.visible(&list);
        assert_eq!([visible(false), visible(true)], [vec![2], vec![0, 2]]);
    }
}
