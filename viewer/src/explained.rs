//! The explanation of a frame, in the orders in which the window shows it.

use std::{collections::BTreeSet, sync::Arc};

use glreel_session::explain::{Cause, DrawReport, Explanation};
use glreel_stream::CallNumber;

pub struct Explained {
    pub explanation: Explanation,
    /// The position of each cause's draw, and its own within that draw, with the likely mistakes first.
    ranked: Vec<(usize, usize)>,
    pub mistakes: usize,
    /// The draws that have a likely mistake.
    pub suspects: Arc<BTreeSet<CallNumber>>,
}

impl Explained {
    pub fn new(explanation: Explanation) -> Self {
        let (causes, draws) = (explanation.ranked(), &explanation.draws);
        let place = |&(draw, cause): &(&DrawReport, &Cause)| {
            let within = draw.causes.iter().position(|other| std::ptr::eq(other, cause))?;
            let sorted = draws.binary_search_by_key(&draw.call, |other| other.call).ok();
            Some((sorted.or_else(|| draws.iter().position(|other| other.call == draw.call))?, within))
        };
        let ranked = causes.iter().filter_map(place).collect();
        let suspects = Vec::from_iter(causes.iter().filter(|it| it.1.is_likely_mistake).map(|it| it.0.call));
        Self { ranked, mistakes: suspects.len(), suspects: Arc::new(suspects.into_iter().collect()), explanation }
    }

    pub fn ranked(&self) -> impl ExactSizeIterator<Item = (&DrawReport, &Cause)> + Clone {
        self.ranked
            .iter()
            .map(|&(draw, cause)| (&self.explanation.draws[draw], &self.explanation.draws[draw].causes[cause]))
    }

    pub fn draw(&self, call: CallNumber) -> Option<&DrawReport> {
        self.explanation.draws.iter().find(|draw| draw.includes(call))
    }

    /// The draw with the top cause or, from a draw that has a cause, the next. Likely mistakes leave the others out.
    pub fn next_after(&self, selected: Option<CallNumber>) -> Option<CallNumber> {
        let count = if self.mistakes > 0 { self.mistakes } else { self.ranked.len() };
        let mut calls = self.ranked().take(count).map(|(draw, _)| draw.call);
        let later = calls.clone().skip_while(|&call| Some(call) != selected).find(|&call| Some(call) != selected);
        later.or_else(|| calls.next())
    }
}

#[cfg(test)]
mod tests {
    use glreel_session::explain::Kind;

    use super::*;

    /// Each draw is given by whether each of its causes is a likely mistake.
    fn visited(draws: &[&[bool]]) -> Vec<u64> {
        let cause =
            |is_likely_mistake| Cause { kind: Kind::Culled, set_by: None, message: String::new(), is_likely_mistake };
        let draw = |(call, causes): (u64, &&[bool])| {
            let (function, groups, programs, target, primitives, stages, counts_are_exact, unavailable) =
                Default::default();
            let (call, first_call, causes) =
                (CallNumber(call), CallNumber(call), causes.iter().copied().map(cause).collect());
            DrawReport {
                call,
                first_call,
                function,
                groups,
                programs,
                target,
                primitives,
                stages,
                counts_are_exact,
                causes,
                unavailable,
            }
        };
        let ((frame, errors, pixel, history, shown, diagnostics), draws) =
            (Default::default(), (0..).zip(draws).map(draw).collect());
        let explained = Explained::new(Explanation { frame, draws, errors, pixel, history, shown, diagnostics });
        std::iter::successors(explained.next_after(None), |&call| explained.next_after(Some(call)))
            .take(3)
            .map(|call| call.0)
            .collect()
    }

    #[test]
    fn the_likely_mistakes_are_visited_in_turn_and_other_causes_only_if_there_are_none() {
        assert_eq!(visited(&[&[false], &[true, true], &[], &[true]]), [1, 3, 1]);
        assert_eq!(visited(&[&[false], &[], &[false]]), [0, 2, 0]);
        assert!(visited(&[&[]]).is_empty());
    }
}
