//! A long stretch of zeroed memory at a fixed address, of which only the pieces that are asked for are mapped.

use std::{io, ops::Range};

use crate::sys::sparse::Addresses;

/// How much is mapped at a time. It is a multiple of any page size.
const PIECE: usize = 256 << 10;

/// On Linux, the pieces that are not mapped do not count under `ulimit -v`.
pub struct Sparse {
    addresses: Addresses,
    is_mapped: Vec<bool>,
}

impl Sparse {
    pub const LEN: usize = 1 << 30;

    pub fn new() -> io::Result<Self> {
        Ok(Self { addresses: Addresses::new()?, is_mapped: vec![false; Self::LEN / PIECE] })
    }

    pub fn address(&self) -> u64 {
        self.addresses.start() as u64
    }

    fn pieces(range: &Range<usize>) -> Option<Range<usize>> {
        (range.start <= range.end && range.end <= Self::LEN).then(|| range.start / PIECE..range.end.div_ceil(PIECE))
    }

    /// Maps what a range lacks, and gives its bytes.
    pub fn map(&mut self, range: Range<usize>) -> io::Result<&mut [u8]> {
        let pieces = Self::pieces(&range).ok_or(io::ErrorKind::InvalidInput)?;
        let mut offset = pieces.start * PIECE;
        for run in self.is_mapped[pieces].chunk_by_mut(|one, next| one == next) {
            if !run[0] {
                self.addresses.map(offset, run.len() * PIECE)?;
                run.fill(true);
            }
            offset += run.len() * PIECE;
        }
        // SAFETY: the range is mapped, and stays so for as long as this lives.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.addresses.start().add(range.start), range.len()) })
    }

    /// The bytes of a range, if all of it is mapped.
    pub fn get(&self, range: Range<usize>) -> Option<&[u8]> {
        let is_whole = !self.is_mapped[Self::pieces(&range)?].contains(&false);
        // SAFETY: as in `map`.
        is_whole.then(|| unsafe { std::slice::from_raw_parts(self.addresses.start().add(range.start), range.len()) })
    }
}

#[test]
fn only_what_is_asked_for_is_mapped_and_it_keeps_its_bytes() {
    for _ in 0..2 {
        let (mut one, mut other) = (Sparse::new().unwrap(), Sparse::new().unwrap());
        assert_eq!(one.map(PIECE - 1..PIECE + 1).unwrap(), [0, 0]);
        one.map(PIECE - 1..PIECE + 1).unwrap().fill(7);
        other.map(Sparse::LEN - 1..Sparse::LEN).unwrap().fill(9);
        assert_eq!([one.get(PIECE..2 * PIECE + 1), other.get(0..1)], [None, None]);
        assert_eq!(one.map(0..4 * PIECE).unwrap()[PIECE - 2..PIECE + 2], [0, 7, 7, 0]);
        assert!(other.map(Sparse::LEN..Sparse::LEN + 1).is_err());
    }
}
