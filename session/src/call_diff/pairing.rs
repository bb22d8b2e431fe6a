//! Learns which object of A is which object of B. Each has at most one partner, so using another object is a change.

use rustc_hash::FxHashMap;

use super::align::{Step, align};
use super::entry::{Entry, mix};
use super::names::Id;

/// A call that one side makes more often may have been aligned with the wrong one of its kind, so it counts for little.
const DOUBTFUL: f64 = 1e-6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    AllCalls,
    /// The order of a cut's set-up is not the program's, so there only a call that each side makes once tells anything.
    UniqueCalls,
}

#[derive(Default)]
pub struct Pairing {
    /// For each side, the serial of each object's partner.
    partners: [FxHashMap<u64, u64>; 2],
    /// Pairs of objects that have only been created, among others like them. Their first use will tell more.
    guesses: Vec<[u64; 2]>,
}

struct Votes {
    weight: f64,
    /// Of equal weights, the pair that was seen first wins.
    order: usize,
    is_guess: bool,
}

impl Pairing {
    pub fn are_partners(&self, a: Id, b: Id) -> bool {
        a.is_none() && b.is_none() || self.partners[0].get(&a.serial) == Some(&b.serial)
    }

    fn is_single(&self, side: usize, id: Id) -> bool {
        !id.is_none() && !self.partners[side].contains_key(&id.serial)
    }

    /// Aligns the calls without their objects. Each two calls that meet then vote for pairing the objects that they
    /// have. A rare call, such as the upload of a picture, has more weight than a frequent one, such as a bind.
    pub fn learn(&mut self, windows: [&[Entry]; 2], evidence: Evidence) {
        let has_singles =
            |side: usize| windows[side].iter().flat_map(Entry::objects).any(|id| self.is_single(side, id));
        if !has_singles(0) || !has_singles(1) {
            return;
        }
        let mut counts = FxHashMap::<u64, [u32; 2]>::default();
        for (side, window) in windows.iter().enumerate() {
            window.iter().for_each(|entry| counts.entry(entry.content).or_default()[side] += 1);
        }
        let content = |side: usize, at: usize| windows[side][at].content;
        let function = |side: usize, at: usize| windows[side][at].function;
        let mut votes = FxHashMap::<[u64; 2], Votes>::default();
        for step in align(windows.map(<[_]>::len), &[&content, &function]) {
            let Step::Both(a, b) = step else { continue };
            let (a, b) = (&windows[0][a], &windows[1][b]);
            let [in_a, in_b] = counts[&a.content];
            let is_sure = a.content == b.content && in_a == in_b;
            if evidence == Evidence::UniqueCalls && !(is_sure && in_a == 1 && a.size > 0 && !a.creates) {
                continue;
            }
            let is_guess = a.creates && !is_sure;
            let trust = if is_guess {
                DOUBTFUL * DOUBTFUL
            } else if is_sure {
                1.0
            } else {
                DOUBTFUL
            };
            let arguments = a.arguments.iter().zip(&b.arguments);
            let named = arguments.flat_map(|(a, b)| a.value.objects().iter().zip(b.value.objects()));
            for (&a, &b) in named.chain(a.subject.iter().zip(&b.subject)) {
                if a.namespace == b.namespace && self.is_single(0, a) && self.is_single(1, b) {
                    let first = Votes { weight: 0.0, order: votes.len(), is_guess: true };
                    let votes = votes.entry([a.serial, b.serial]).or_insert(first);
                    votes.weight += trust / f64::from(in_a.max(in_b));
                    votes.is_guess &= is_guess;
                }
            }
        }
        self.elect(votes.into_iter().collect());
    }

    fn elect(&mut self, mut votes: Vec<([u64; 2], Votes)>) {
        votes.sort_unstable_by(|(_, one), (_, other)| {
            other.weight.total_cmp(&one.weight).then(one.order.cmp(&other.order))
        });
        for ([a, b], votes) in votes {
            if !self.partners[0].contains_key(&a) && !self.partners[1].contains_key(&b) {
                self.partners[0].insert(a, b);
                self.partners[1].insert(b, a);
                self.guesses.extend(votes.is_guess.then_some([a, b]));
            }
        }
    }

    pub fn forget_guesses(&mut self) {
        for [a, b] in self.guesses.drain(..) {
            self.partners[0].remove(&a);
            self.partners[1].remove(&b);
        }
    }

    /// A hash of each entry, which is the same on both sides if the calls are, and their objects are partners.
    pub fn keys(&self, [a, b]: [&[Entry]; 2]) -> [Vec<u64>; 2] {
        let as_in_a =
            |id: Id| if id.is_none() { 0 } else { self.partners[1].get(&id.serial).copied().unwrap_or(!id.serial) };
        [
            a.iter().map(|entry| entry.objects().map(|id| id.serial).fold(entry.content, mix)).collect(),
            b.iter().map(|entry| entry.objects().map(as_in_a).fold(entry.content, mix)).collect(),
        ]
    }
}
