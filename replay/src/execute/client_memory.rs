//! A mirror of the parts of the captured address space that GL keeps pointers into: client arrays, and selection and
//! feedback buffers. Pointer calls then replay as they are, whatever vertex arrays and attribute stacks do with them.
//!
//! Each window of captured addresses has a region of its own, long enough for any array that starts in the window.
//! Regions are only reserved, so they cost just the pages that are written.

use std::ops::Range;

use glreel_gl_api::vertices::{CLIENT_WINDOW as WINDOW, MAX_CLIENT_REACH, Reach};
use glreel_gl_api::{Args, Cmd};
use memmap2::{MmapMut, MmapOptions};

use super::{Skip, malformed};
use crate::Kind;
use crate::context::Context;
use crate::egl::GL;

const REGION: u64 = WINDOW + MAX_CLIENT_REACH;
const MAX_REGIONS: usize = 1024;

#[derive(Default)]
pub struct ClientMemory {
    /// Each with the captured address of its start.
    regions: Vec<(u64, MmapMut)>,
    /// The live addresses that the latest draw from client arrays read.
    spans: Vec<Range<u64>>,
}

impl ClientMemory {
    /// The live address of a captured one, from which at least `len` bytes are mirrored.
    pub(super) fn mirror(&mut self, address: u64, len: u64) -> Result<u64, Skip> {
        let start = address / WINDOW * WINDOW;
        if len > MAX_CLIENT_REACH || self.regions.len() == MAX_REGIONS {
            return Err(malformed("its array is too large"));
        }
        let known = self.regions.iter().position(|region| region.0 == start);
        if known.is_none() {
            let unavailable = |error| {
                Skip::Because(
                    Kind::Unsupported,
                    format!("1 GiB of address space for its array cannot be reserved ({error})"),
                )
            };
            self.regions.push((
                start,
                MmapOptions::new().len(REGION as usize).no_reserve_swap().map_anon().map_err(unavailable)?,
            ));
        }
        let at = known.unwrap_or(self.regions.len() - 1);
        Ok(self.regions[at].1.as_mut_ptr() as u64 + address % WINDOW)
    }

    /// The captured address that one in the mirror stands for.
    pub fn captured_address(&self, live: u64) -> Option<u64> {
        self.regions.iter().find_map(|(start, region)| {
            live.checked_sub(region.as_ptr() as u64).filter(|&offset| offset < REGION).map(|offset| start + offset)
        })
    }

    /// What the mirror holds of an array that starts at a captured address.
    pub(crate) fn read(&self, array: u64, offset: u64, len: u64) -> Option<&[u8]> {
        let (start, region) = self.regions.iter().find(|region| region.0 == array / WINDOW * WINDOW)?;
        region.get((array - start).checked_add(offset)? as usize..)?.get(..len as usize)
    }

    pub(super) fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Skip> {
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

    /// Refuses a draw that would read a client array outside the mirror.
    pub(super) fn check_reach(&mut self, context: &mut Context, args: Args) -> Result<(), Skip> {
        let state = &mut context.state;
        if state.client_arrays.is_empty() {
            return Ok(());
        }
        if !state.primitives.inside {
            state.client_arrays.query(&GL, &state.caps, &mut state.enabled_arrays);
        }
        if state.enabled_arrays.is_empty() || args.cmd == Cmd::glBegin {
            return Ok(());
        }
        // SAFETY: the call's pointers have been checked.
        let reach = unsafe { Reach::of(&GL, &state.caps, args) };
        self.spans.clear();
        self.spans
            .extend(reach.iter().flat_map(|reach| state.enabled_arrays.iter().filter_map(|array| array.span(reach))));
        if reach.is_some() && self.spans.iter().all(|span| self.locate(span).is_some()) {
            return Ok(());
        }
        Err(Skip::Because(Kind::Gap, "it reads client memory that was not recorded, so it was skipped".to_owned()))
    }

    /// The captured address and the bytes of a range in the mirror.
    fn locate(&self, live: &Range<u64>) -> Option<(u64, &[u8])> {
        self.regions.iter().find_map(|(start, region)| {
            let offset = live.start.checked_sub(region.as_ptr() as u64)?;
            Some((start + offset, region.get(offset as usize..)?.get(..live.end.checked_sub(live.start)? as usize)?))
        })
    }

    /// Gives the client memory that the latest draw read, once.
    pub fn take_read(&mut self, mut each: impl FnMut(u64, &[u8])) {
        let mut spans = std::mem::take(&mut self.spans);
        glreel_gl_api::vertices::join(&mut spans);
        spans.iter().filter_map(|span| self.locate(span)).for_each(|(address, bytes)| each(address, bytes));
    }
}
