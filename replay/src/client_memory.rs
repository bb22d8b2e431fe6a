//! A mirror of the parts of the captured address space that GL keeps pointers into: client arrays, and selection and
//! feedback buffers. Pointer calls then replay as they are, whatever vertex arrays and attribute stacks do with them.
//!
//! Each window of captured addresses has a region of its own, long enough for any array that starts in the window.
//! A region is mapped only where it is written, or where a draw may read it.

use std::collections::{BTreeMap, btree_map::Entry};
use std::{io, ops::Range};

use glreel_gl_api::vertices::{CLIENT_WINDOW as WINDOW, MAX_CLIENT_REACH};
use glreel_os::{memory::PAGE, sparse::Sparse};

use crate::skip::{Skip, malformed, too_large};
use crate::{diagnostics::Kind, limits::MAX_CLIENT_REGIONS};

const REGION: u64 = WINDOW + MAX_CLIENT_REACH;
const _: () = assert!(REGION == Sparse::LEN as u64);

#[derive(Default)]
pub struct ClientMemory {
    /// By the captured address of their start.
    regions: BTreeMap<u64, Sparse>,
    /// The captured address of each region, by its live one.
    starts: BTreeMap<u64, u64>,
    /// The live addresses that the latest draw from client arrays read.
    spans: Vec<Range<u64>>,
}

fn unavailable(error: io::Error) -> Skip {
    too_large(format!("the memory for its client array cannot be had ({error})"))
}

pub fn unrecorded() -> Skip {
    Skip::because(Kind::Gap, "it reads client memory that was not recorded")
}

/// Maps a range of a region and a page more, since a driver may fetch a whole vector for a shorter last element.
fn map_for_driver(region: &mut Sparse, offsets: Range<u64>) -> Result<(), Skip> {
    region.map(offsets.start as usize..(offsets.end + PAGE).min(REGION) as usize).map(drop).map_err(unavailable)
}

impl ClientMemory {
    /// The live address of a captured one, from which at least `len` bytes are mirrored.
    pub fn mirror(&mut self, address: u64, len: u64) -> Result<u64, Skip> {
        let (start, offset) = (address / WINDOW * WINDOW, address % WINDOW);
        if len > MAX_CLIENT_REACH {
            return Err(too_large(format!("its array is past the limit of {} MiB", MAX_CLIENT_REACH >> 20)));
        }
        let region = match self.regions.entry(start) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(_) if self.starts.len() == MAX_CLIENT_REGIONS => {
                return Err(too_large(format!("client arrays lie in more than {MAX_CLIENT_REGIONS} parts of memory")));
            }
            Entry::Vacant(new) => {
                let region = new.insert(Sparse::new().map_err(unavailable)?);
                self.starts.insert(region.address(), start);
                region
            }
        };
        map_for_driver(region, offset..offset + len)?;
        Ok(region.address() + offset)
    }

    /// The captured start of the region that has a live address, and the offset in that region.
    fn locate(&self, live: u64) -> Option<(u64, u64)> {
        let (base, &start) = self.starts.range(..=live).next_back()?;
        Some((start, live - base)).filter(|&(_, offset)| offset < REGION)
    }

    /// The first captured address of each window that something has pointed into.
    pub fn windows(&self) -> impl Iterator<Item = u64> {
        self.regions.keys().copied()
    }

    /// The captured address that one in the mirror stands for.
    pub fn captured_address(&self, live: u64) -> Option<u64> {
        self.locate(live).map(|(start, offset)| start.wrapping_add(offset))
    }

    /// What the mirror holds of an array that starts at a captured address.
    pub fn read(&self, array: u64, offset: u64, len: u64) -> Option<&[u8]> {
        let from = (array % WINDOW).checked_add(offset)?;
        self.regions.get(&(array / WINDOW * WINDOW))?.get(from as usize..from.checked_add(len)? as usize)
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Skip> {
        let end = address.checked_add(bytes.len() as u64).ok_or_else(|| malformed("it is past the end of memory"))?;
        for (&start, region) in self.regions.range_mut(address.saturating_sub(REGION - 1)..end) {
            let (from, to) = (address.max(start), end.min(start.saturating_add(REGION)));
            let part = &bytes[(from - address) as usize..(to - address) as usize];
            region.map((from - start) as usize..(to - start) as usize).map_err(unavailable)?.copy_from_slice(part);
        }
        Ok(())
    }

    /// The eight bytes at a live address, if that is in the mirror.
    pub fn word_mut(&mut self, live: u64) -> Option<&mut [u8; 8]> {
        let (start, offset) = self.locate(live)?;
        self.regions.get_mut(&start)?.map(offset as usize..offset as usize + 8).ok()?.first_chunk_mut()
    }

    /// Notes the live addresses that a draw reads, each after the address of its array. It fails if any is outside the
    /// mirror.
    pub fn will_read(&mut self, arrays: impl Iterator<Item = (u64, Range<u64>)>) -> Result<(), Skip> {
        self.spans.clear();
        for (array, span) in arrays {
            let (start, first) = self.locate(span.start).ok_or_else(unrecorded)?;
            let len = span.end.checked_sub(span.start).filter(|&len| len <= REGION - first).ok_or_else(unrecorded)?;
            // A driver may touch the elements before the first that it needs, as the program had those too.
            let lead = span.start.saturating_sub(array).min(first);
            map_for_driver(self.regions.get_mut(&start).ok_or_else(unrecorded)?, first - lead..first + len)?;
            self.spans.push(span);
        }
        Ok(())
    }

    /// Gives the client memory that the latest draw read, once.
    pub fn take_read(&mut self, mut each: impl FnMut(u64, &[u8])) {
        let mut spans = std::mem::take(&mut self.spans);
        glreel_gl_api::vertices::join(&mut spans);
        for span in spans {
            if let Some((start, offset)) = self.locate(span.start)
                && let Some(bytes) = self.read(start, offset, span.end - span.start)
            {
                each(start.wrapping_add(offset), bytes);
            }
        }
    }
}
