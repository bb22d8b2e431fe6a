//! Ordinary memory that the program writes to in place of a persistent mapping, and a copy that shows what has changed.

use std::ops::Range;

use glreel_gl_api::buffers::Mapping;
use glreel_os::memory::{page_size, prefer_large_pages, prepare_to_write};
use glreel_os::pages::{Trackable, Tracker};
use memmap2::MmapMut;

use crate::memory::{self, PAGE};
use crate::{process::Process, unusual_calls};

/// Comparing this much costs no more than asking the kernel which pages were written.
pub const SMALL: u64 = 16 << 10;
/// From this size on, page faults are most of what a shadow costs.
const LARGE: u64 = 4 << 20;
/// The kernel tells of so many bytes in the time that it takes to compare one.
const SCAN_SPEED_UP: u64 = 64;

/// How finely changes are told apart, and the longest unchanged stretch that a run of them may span.
#[derive(Clone, Copy)]
struct Granularity {
    step: usize,
    gap: usize,
}

/// For memory that only one side writes, where fewer and longer records are better.
const COARSE: Granularity = Granularity { step: 64, gap: 256 };
/// For memory that both sides write, where neither may put stale bytes over the other's.
const EXACT: Granularity = Granularity { step: 4, gap: 0 };

pub struct Shadow {
    /// The driver's own mapping.
    pub mapping: Mapping,
    /// What the program writes to. Pinned memory is the program's own, and needs none.
    memory: Option<Trackable>,
    /// What the driver and the capture hold, but for the GPU's writes that are yet to be copied back.
    known: MmapMut,
    tracker: Option<&'static Tracker>,
    is_recorded: bool,
}

/// The runs in which two slices of one length differ.
fn differences(old: &[u8], new: &[u8], Granularity { step, gap }: Granularity) -> Vec<Range<usize>> {
    const BLOCK: usize = 1024;
    let mut runs = Vec::<Range<usize>>::new();
    let blocks = (0..).step_by(BLOCK).zip(old.chunks(BLOCK).zip(new.chunks(BLOCK)));
    for (start, (old, new)) in blocks.filter(|(_, (old, new))| old != new) {
        let pieces = (start..).step_by(step).zip(old.chunks(step).zip(new.chunks(step)));
        // New data nearly always differs at once, which saves calling the C library.
        for (at, (piece, _)) in pieces.filter(|(_, (old, new))| old[0] != new[0] || old != new) {
            match runs.last_mut().filter(|run| at - run.end <= gap) {
                Some(run) => run.end = at + piece.len(),
                None => runs.push(at..at + piece.len()),
            }
        }
    }
    runs
}

impl Shadow {
    /// `None` if there is no memory for it. Storage that `is_undefined` is zeroed, as it will be in a replay.
    ///
    /// # Safety
    /// The mapping can be written, and stays open for as long as the shadow is used.
    pub unsafe fn of_mapping(process: &'static Process, mapping: Mapping, is_undefined: bool) -> Option<Self> {
        let len = mapping.len as usize;
        // The program may count on the alignment of the driver's pointer.
        let memory = Trackable::new((mapping.address % PAGE) as usize + len).ok()?;
        let pages =
            memory.start()..(memory.start() + mapping.address % PAGE + mapping.len).next_multiple_of(page_size());
        let known = MmapMut::map_anon(len).ok()?;
        if mapping.len >= LARGE {
            unusual_calls::if_allowed(|| {
                prefer_large_pages(known.as_ptr() as u64..known.as_ptr() as u64 + mapping.len);
                if is_undefined {
                    prepare_to_write(mapping.address..mapping.address + mapping.len);
                }
            });
        }
        let mut shadow = Self { mapping, memory: Some(memory), known, tracker: None, is_recorded: is_undefined };
        // SAFETY: all three are this long.
        unsafe {
            if is_undefined {
                std::ptr::write_bytes(mapping.address as *mut u8, 0, len);
            } else {
                shadow.known.copy_from_slice(memory::slice(mapping.address, mapping.len));
                std::ptr::copy_nonoverlapping(shadow.known.as_ptr(), shadow.address() as *mut u8, len);
            }
        }
        if mapping.len > SMALL && !process.settings.compares_maps {
            let tracker = || process.page_tracker.get_or_init(|| Tracker::new().ok()).as_ref();
            shadow.tracker = unusual_calls::if_allowed(|| tracker().filter(|tracker| tracker.track(&pages))).flatten();
        }
        Some(shadow)
    }

    /// # Safety
    /// The memory can be read for as long as the shadow is used.
    pub unsafe fn of_pinned(mapping: Mapping) -> Option<Self> {
        let mut known = MmapMut::map_anon(mapping.len as usize).ok()?;
        // SAFETY: passed on from the caller.
        known.copy_from_slice(unsafe { memory::slice(mapping.address, mapping.len) });
        Some(Self { mapping, memory: None, known, tracker: None, is_recorded: true })
    }

    pub fn is_pinned(&self) -> bool {
        self.memory.is_none()
    }

    /// Where the program writes.
    pub fn address(&self) -> u64 {
        self.memory.as_ref().map_or(self.mapping.address, |memory| memory.start() + self.mapping.address % PAGE)
    }

    /// The offsets in the buffer that are mapped.
    pub fn range(&self) -> Range<u64> {
        self.mapping.offset..self.mapping.offset + self.mapping.len
    }

    /// The part of a range of the buffer that is mapped, as positions in the mapping.
    fn within(&self, range: Range<u64>) -> Range<usize> {
        let position = |offset: u64| offset.saturating_sub(self.mapping.offset).min(self.mapping.len) as usize;
        position(range.start)..position(range.end.max(range.start))
    }

    /// A range of the buffer as of the latest flush, if all of it is mapped.
    pub fn contents(&self, range: Range<u64>) -> Option<&[u8]> {
        Some(&self.known[self.within(range.clone())]).filter(|bytes| bytes.len() as u64 == range.end - range.start)
    }

    /// The offset and the bytes that the mapping began with, once, unless a replay has them anyway.
    pub fn take_first_contents(&mut self) -> Option<(u64, &[u8])> {
        (!std::mem::replace(&mut self.is_recorded, true)).then_some((self.mapping.offset, &self.known))
    }

    /// The range from an offset on that can be flushed in the time that it takes to compare `budget` bytes, and how
    /// much of the budget that takes.
    pub fn affordable(&self, start: u64, budget: u64) -> (Range<u64>, u64) {
        let speed = if self.tracker.is_some() { SCAN_SPEED_UP } else { 1 };
        let start = start.clamp(self.mapping.offset, self.range().end);
        let len = (self.range().end - start).min(budget * speed);
        (start..start + len, len.div_ceil(speed))
    }

    /// The parts that may have changed. Together they hold all that has, and may reach a little further.
    fn possibly_written(&mut self, part: Range<usize>) -> Vec<Range<usize>> {
        let (address, len) = (self.address(), self.mapping.len);
        if let Some(tracker) = self.tracker.filter(|_| part.len() as u64 > SMALL) {
            let page = page_size();
            let pages = (address + part.start as u64) / page * page..(address + part.end as u64).next_multiple_of(page);
            let (mut written, position) = (Vec::new(), |at: u64| at.saturating_sub(address).min(len) as usize);
            let mut note = |run: Range<u64>| written.push(position(run.start)..position(run.end));
            if unusual_calls::if_allowed(|| tracker.scan(&pages, &mut note)) == Some(true) {
                return written;
            }
            // The program has closed our descriptors, or has entered a sandbox.
            self.tracker = None;
        }
        vec![part]
    }

    /// Copies what the program has written in a range of the buffer to the driver, and gives each run with its offset.
    /// `is_shared` says that the GPU may be writing to the buffer too.
    pub fn flush(&mut self, range: Range<u64>, is_shared: bool, mut written: impl FnMut(u64, &[u8])) {
        for part in self.possibly_written(self.within(range)) {
            // SAFETY: the part is within the program's memory.
            let now = unsafe { memory::slice(self.address() + part.start as u64, part.len() as u64) };
            for run in differences(&self.known[part.clone()], now, if is_shared { EXACT } else { COARSE }) {
                let at = part.start + run.start;
                // Another thread may be writing, so the driver and the capture both get this one reading.
                let known = &mut self.known[at..at + run.len()];
                known.copy_from_slice(&now[run]);
                if self.memory.is_some() {
                    // SAFETY: the run is within the mapping, which is open.
                    unsafe { (self.mapping.address as *mut u8).add(at).copy_from(known.as_ptr(), known.len()) };
                }
                written(self.mapping.offset + at as u64, known);
            }
        }
    }

    /// Gives the program what the GPU has written in a range of the buffer, and keeps its own later writes.
    pub fn copy_back(&mut self, range: Range<u64>) {
        const PIECE: usize = 64 << 10;
        let (part, address, mut device) = (self.within(range), self.address(), Vec::new());
        for start in part.clone().step_by(PIECE) {
            let len = PIECE.min(part.end - start);
            device.clear();
            // SAFETY: the piece is within the mapping, which is open. It is read once, as that is slow.
            device.extend_from_slice(unsafe { memory::slice(self.mapping.address + start as u64, len as u64) });
            let known = &mut self.known[start..start + len];
            for run in differences(known, &device, EXACT) {
                for at in run.clone().step_by(EXACT.step).filter(|_| self.memory.is_some()) {
                    let (word, own) = (at..run.end.min(at + EXACT.step), address + (start + at) as u64);
                    // SAFETY: the word is within the shadow.
                    unsafe {
                        if memory::slice(own, word.len() as u64) == &known[word.clone()] {
                            (own as *mut u8).copy_from(device[at..].as_ptr(), word.len());
                        }
                    }
                }
                known[run.clone()].copy_from_slice(&device[run]);
            }
        }
    }
}
