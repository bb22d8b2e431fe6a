//! Lines up two sequences, by one key and then, within what is left over, by looser ones.

use std::ops::Range;

use gix_imara_diff::{Algorithm, Diff, Token};
use rustc_hash::FxHashMap;

/// Positions in A, in B, or in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Both(usize, usize),
    Removed(usize),
    Added(usize),
}

impl Step {
    /// Side 0 is A, and side 1 is B.
    pub fn has(self, side: usize) -> bool {
        !matches!((self, side), (Self::Added(_), 0) | (Self::Removed(_), 1))
    }
}

/// Gives the hash of what stands on a side at a position.
pub type Key<'a> = &'a dyn Fn(usize, usize) -> u64;

/// Every position of both sides, in order.
pub fn align(lengths: [usize; 2], keys: &[Key]) -> Vec<Step> {
    let mut steps = Vec::with_capacity(lengths[0].max(lengths[1]));
    refine(0..lengths[0], 0..lengths[1], keys, &mut steps);
    steps
}

fn refine(a: Range<usize>, b: Range<usize>, keys: &[Key], steps: &mut Vec<Step>) {
    let Some((key, looser)) = keys.split_first().filter(|_| !a.is_empty() && !b.is_empty()) else {
        return steps.extend(a.map(Step::Removed).chain(b.map(Step::Added)));
    };
    let (mut next_a, mut next_b) = (a.start, b.start);
    for (at_a, at_b) in matches([a.clone(), b.clone()], key) {
        refine(next_a..at_a, next_b..at_b, looser, steps);
        steps.push(Step::Both(at_a, at_b));
        (next_a, next_b) = (at_a + 1, at_b + 1);
    }
    refine(next_a..a.end, next_b..b.end, looser, steps);
}

fn matches(ranges: [Range<usize>; 2], key: Key) -> Vec<(usize, usize)> {
    let in_step = || ranges[0].clone().zip(ranges[1].clone());
    if ranges[0].len() == ranges[1].len() && in_step().all(|(a, b)| key(0, a) == key(1, b)) {
        return in_step().collect();
    }
    let mut tokens = FxHashMap::<u64, (Token, [bool; 2])>::default();
    for (side, range) in ranges.iter().enumerate() {
        for at in range.clone() {
            let next = Token(tokens.len() as u32);
            tokens.entry(key(side, at)).or_insert((next, [false; 2])).1[side] = true;
        }
    }
    // What only one side has is left out. The library would give up on the frequent calls that stand among such ones.
    let [(positions_a, a), (positions_b, b)]: [(Vec<_>, Vec<_>); 2] = [0, 1].map(|side| {
        let all = ranges[side].clone().map(|at| (at, tokens[&key(side, at)]));
        all.filter(|(_, (_, sides))| *sides == [true; 2]).map(|(at, (token, _))| (at, token)).unzip()
    });
    // This form of Myers' algorithm gives up the shortest answer where finding it would take quadratic time.
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Myers, &a, &b, tokens.len() as u32);
    let kept_a = (0..).zip(positions_a).filter(|&(index, _)| !diff.is_removed(index));
    let kept_b = (0..).zip(positions_b).filter(|&(index, _)| !diff.is_added(index));
    kept_a.zip(kept_b).map(|((_, a), (_, b))| (a, b)).collect()
}

/// How many steps are final. Where a side goes on past its window, the last steps wait to be aligned with what follows.
/// At least a quarter of one such window is always settled, so no call is aligned more than a few times.
pub fn settled(steps: &[Step], goes_on: [bool; 2], is_exact: impl Fn(usize, usize) -> bool) -> usize {
    let steps_to_reach = |quarters: usize| {
        let on_side = |side: usize| {
            let own = || steps.iter().enumerate().filter(move |(_, step)| step.has(side));
            own().nth(own().count() * quarters / 4).map(|(at, _)| at + 1)
        };
        (0..2).filter(|&side| goes_on[side]).filter_map(on_side).min()
    };
    let (Some(least), Some(most)) = (steps_to_reach(1), steps_to_reach(3)) else { return steps.len() };
    (least..=most).rev().find(|&end| matches!(steps[end - 1], Step::Both(a, b) if is_exact(a, b))).unwrap_or(most)
}
