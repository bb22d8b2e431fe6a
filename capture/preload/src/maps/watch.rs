//! Finds the parts of a persistent mapping that were written: through the kernel, or by comparing with a copy.

use std::ops::Range;

use glreel_gl_api::buffers::Mapping;
use glreel_link::pages::Tracker;

use crate::memory::{self, PAGE};
use crate::process::Process;

/// Differences are found and recorded in pieces of this size.
const PIECE: usize = 256;

pub struct Watch {
    pub mapping: Mapping,
    /// The whole pages that the kernel tracks. A page at either end may also hold another buffer, so it is compared.
    tracked: Option<(&'static Tracker, Range<u64>)>,
    compared: Vec<Copy>,
}

struct Copy {
    address: u64,
    bytes: Vec<u8>,
}

impl Copy {
    fn of(range: Range<u64>) -> Self {
        // SAFETY: the range is within a mapping that has not ended.
        Self { address: range.start, bytes: unsafe { memory::slice(range.start, range.end - range.start) }.to_vec() }
    }

    fn update(&mut self, changed: &mut impl FnMut(Range<u64>)) {
        // SAFETY: the range is within a mapping that has not ended.
        let now = unsafe { memory::slice(self.address, self.bytes.len() as u64) };
        let mut run = self.address..self.address;
        for (at, (then, now)) in (self.address..)
            .step_by(PAGE as usize)
            .zip(self.bytes.chunks_mut(PAGE as usize).zip(now.chunks(PAGE as usize)))
        {
            if then == now {
                continue;
            }
            for (at, (then, now)) in (at..).step_by(PIECE).zip(then.chunks_mut(PIECE).zip(now.chunks(PIECE))) {
                if then != now {
                    then.copy_from_slice(now);
                    if at != run.end {
                        changed(std::mem::replace(&mut run, at..at));
                    }
                    run.end += now.len() as u64;
                }
            }
        }
        changed(run);
    }
}

impl Watch {
    pub fn new(process: &'static Process, mapping: Mapping) -> Self {
        let (start, end) = (mapping.address, mapping.address + mapping.len);
        let pages = start.next_multiple_of(PAGE)..end / PAGE * PAGE;
        let wanted = !process.settings.compare_maps && !pages.is_empty();
        match wanted
            .then(|| process.page_tracker.get_or_init(|| Tracker::new().ok()).as_ref())
            .flatten()
            .filter(|tracker| tracker.track(&pages))
        {
            Some(tracker) => {
                let compared = vec![Copy::of(start..pages.start), Copy::of(pages.end..end)];
                Self { mapping, tracked: Some((tracker, pages)), compared }
            }
            None => Self { mapping, tracked: None, compared: vec![Copy::of(start..end)] },
        }
    }

    /// These offsets in the mapping are recorded as they are now, so a later comparison has to start from that.
    pub fn note_recorded(&mut self, part: &Range<u64>) {
        for copy in &mut self.compared {
            let start = copy.address.max(self.mapping.address + part.start);
            let end = (copy.address + copy.bytes.len() as u64).min(self.mapping.address + part.end);
            if start < end {
                // SAFETY: the range is within a mapping that has not ended.
                let now = unsafe { memory::slice(start, end - start) };
                copy.bytes[(start - copy.address) as usize..][..now.len()].copy_from_slice(now);
            }
        }
    }

    /// Gives each range that was written since the last time, as offsets in the mapping.
    pub fn take_writes(&mut self, mut written: impl FnMut(Range<u64>)) {
        let start = self.mapping.address;
        let mut changed = |range: Range<u64>| {
            if !range.is_empty() {
                written(range.start - start..range.end - start);
            }
        };
        // The scan fails if the program closed our descriptors. Then nothing is known, and all of it is recorded.
        if let Some((_, pages)) = self.tracked.take_if(|(tracker, pages)| !tracker.scan(pages, &mut changed)) {
            self.compared.push(Copy::of(pages.clone()));
            changed(pages);
        }
        self.compared.iter_mut().for_each(|copy| copy.update(&mut changed));
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Some((tracker, pages)) = &self.tracked {
            tracker.untrack(pages);
        }
    }
}
