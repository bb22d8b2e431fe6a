//! A mirror of the parts of the captured address space that GL keeps pointers into: client arrays, and selection and
//! feedback buffers. Pointer calls then replay as they are, whatever vertex arrays and attribute stacks do with them.
//!
//! Each window of captured addresses has a region of its own, long enough for any array that starts in the window.
//! Regions are only reserved, so they cost just the pages that are written.

use std::ops::Range;

use glreel_gl_api::vertices::{CLIENT_WINDOW as WINDOW, MAX_CLIENT_REACH};
use memmap2::MmapMut;

use crate::limits::MAX_CLIENT_REGIONS;
use crate::skip::{Skip, malformed, too_large};

const REGION: u64 = WINDOW + MAX_CLIENT_REACH;

#[derive(Default)]
pub struct ClientMemory {
    /// Each region comes after the captured address of its start.
    regions: Vec<(u64, MmapMut)>,
    /// The live addresses that the latest draw from client arrays read.
    spans: Vec<Range<u64>>,
}

impl ClientMemory {
    /// The live address of a captured one, from which at least `len` bytes are mirrored.
    pub fn mirror(&mut self, address: u64, len: u64) -> Result<u64, Skip> {
        let start = address / WINDOW * WINDOW;
        if len > MAX_CLIENT_REACH {
            return Err(too_large(format!("its array is past the limit of {} MiB", MAX_CLIENT_REACH >> 20)));
        }
        let known = self.regions.iter().position(|region| region.0 == start);
        if known.is_none() {
            if self.regions.len() == MAX_CLIENT_REGIONS {
                return Err(too_large(format!("client arrays lie in more than {MAX_CLIENT_REGIONS} parts of memory")));
            }
            let unavailable =
                |error| too_large(format!("1 GiB of address space for its array cannot be reserved ({error})"));
            self.regions.push((start, glreel_os::memory::sparse(REGION as usize).map_err(unavailable)?));
        }
        let at = known.unwrap_or(self.regions.len() - 1);
        Ok(self.regions[at].1.as_mut_ptr() as u64 + address % WINDOW)
    }

    /// The first captured address of each window that something has pointed into.
    pub fn windows(&self) -> impl Iterator<Item = u64> {
        self.regions.iter().map(|region| region.0)
    }

    /// The captured address that one in the mirror stands for.
    pub fn captured_address(&self, live: u64) -> Option<u64> {
        self.regions.iter().find_map(|(start, region)| {
            live.checked_sub(region.as_ptr() as u64)
                .filter(|&offset| offset < REGION)
                .map(|offset| start.wrapping_add(offset))
        })
    }

    /// What the mirror holds of an array that starts at a captured address.
    pub fn read(&self, array: u64, offset: u64, len: u64) -> Option<&[u8]> {
        let (start, region) = self.regions.iter().find(|region| region.0 == array / WINDOW * WINDOW)?;
        region.get((array - start).checked_add(offset)? as usize..)?.get(..len as usize)
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Skip> {
        let end = address.checked_add(bytes.len() as u64).ok_or_else(|| malformed("it is past the end of memory"))?;
        for (start, region) in &mut self.regions {
            let (from, to) = (address.max(*start), end.min(start.saturating_add(REGION)));
            if from < to {
                let part = &bytes[(from - address) as usize..(to - address) as usize];
                region[(from - *start) as usize..][..part.len()].copy_from_slice(part);
            }
        }
        Ok(())
    }

    /// The eight bytes at a live address, if that is in the mirror.
    pub fn word_mut(&mut self, live: u64) -> Option<&mut [u8; 8]> {
        self.regions.iter_mut().find_map(|(_, region)| {
            let offset = live.checked_sub(region.as_ptr() as u64)?;
            region.get_mut(offset as usize..)?.first_chunk_mut()
        })
    }

    /// Notes the live addresses that a draw reads. `None` if any is outside the mirror.
    pub fn will_read(&mut self, spans: impl Iterator<Item = Range<u64>>) -> Option<()> {
        self.spans.clear();
        self.spans.extend(spans);
        self.spans.iter().try_for_each(|span| self.locate(span).map(drop))
    }

    /// The captured address and the bytes of a range in the mirror.
    fn locate(&self, live: &Range<u64>) -> Option<(u64, &[u8])> {
        self.regions.iter().find_map(|(start, region)| {
            let offset = live.start.checked_sub(region.as_ptr() as u64)?;
            Some((
                start.wrapping_add(offset),
                region.get(offset as usize..)?.get(..live.end.checked_sub(live.start)? as usize)?,
            ))
        })
    }

    /// Gives the client memory that the latest draw read, once.
    pub fn take_read(&mut self, mut each: impl FnMut(u64, &[u8])) {
        let mut spans = std::mem::take(&mut self.spans);
        glreel_gl_api::vertices::join(&mut spans);
        spans.iter().filter_map(|span| self.locate(span)).for_each(|(address, bytes)| each(address, bytes));
    }
}
