//! Keeps large data whole that a program uploads again and again, so that only its changed blocks are copied.

use crate::wire::BLOCK_BYTES;

const BUDGET: usize = 64 << 20;
/// Smaller data stays in the processor's cache, and is joined anew in no time.
const LEAST_BLOCKS: usize = 4;
/// Data gives up its room once so many uploads have passed it by. A cycle that is too large then keeps a part of itself.
const PATIENCE: u64 = 256;
/// The number of a block that is yet to be copied.
const MISSING: u64 = u64::MAX;

#[derive(Default)]
pub struct Joined {
    /// The block that each part of `bytes` holds.
    pub numbers: Vec<u64>,
    pub bytes: Vec<u8>,
    last_use: u64,
}

#[derive(Default)]
pub struct Repeats {
    kept: Vec<Joined>,
    clock: u64,
    /// Blocks are numbered as they are first used, so any below this is a repeat.
    unseen: u64,
}

impl Repeats {
    /// What has most of these blocks in their places, or else new room for them. `None` if they are not worth keeping.
    pub fn take(&mut self, numbers: &[u64], len: usize) -> Option<Joined> {
        let repeated = numbers.iter().filter(|&&number| number < self.unseen).count();
        self.unseen = numbers.iter().fold(self.unseen, |unseen, number| unseen.max(number + 1));
        self.clock += 1;
        if 2 * repeated <= numbers.len() {
            return None;
        }
        let in_place = |kept: &Joined| kept.numbers.iter().zip(numbers).filter(|(has, wants)| has == wants).count();
        let is_alike = |kept: &Joined| kept.bytes.len() == len && 2 * in_place(kept) > numbers.len();
        if let Some(at) = self.kept.iter().position(is_alike) {
            return Some(self.kept.swap_remove(at));
        }
        self.kept.retain(|kept| self.clock - kept.last_use < PATIENCE);
        let held: usize = self.kept.iter().map(|kept| kept.bytes.len()).sum();
        (held + len <= BUDGET).then(|| Joined {
            numbers: vec![MISSING; numbers.len()],
            bytes: vec![0; len],
            last_use: 0,
        })
    }

    pub fn put_back(&mut self, joined: Joined) {
        self.kept.push(Joined { last_use: self.clock, ..joined });
    }

    /// The data that was put back last.
    pub fn latest(&self) -> &[u8] {
        self.kept.last().map_or(&[], |kept| &kept.bytes)
    }

    pub fn suits(len: usize) -> bool {
        (LEAST_BLOCKS * BLOCK_BYTES..=BUDGET / 4).contains(&len)
    }
}
