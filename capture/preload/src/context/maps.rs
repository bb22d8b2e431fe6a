//! What is kept about mapped buffers.

pub mod attachments;
pub mod shadow;

use std::{collections::BTreeMap, ops::Range};

use glreel_gl_api::vertices::{ArraySet, Bounds, Indices};
use glreel_gl_api::{buffers::Mapping, enums::GL_MAP_PERSISTENT_BIT};
use glreel_stream::{MemoryKind, event::ContextId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::notes::Notes;
use attachments::{Attached, IndexedPoints};
use shadow::Shadow;

/// How many bytes one sweep compares at most, which takes about half a millisecond.
const SWEPT_BYTES: u64 = 4 << 20;

/// The buffers of a share group that are mapped for writing, by name.
#[derive(Default)]
pub struct Maps {
    pub ordinary: FxHashMap<u32, Mapping>,
    pub shadows: BTreeMap<u32, Shadow>,
    /// The persistent mappings that the program was given as they are, while no frame was being kept.
    pub unwatched: FxHashMap<u32, Mapping>,
    pub attached: Attached,
    pub index_bounds: IndexBounds,
    /// What each context's calls may have written to shadowed buffers, and is yet to be copied back.
    pub gpu_writes: FxHashMap<ContextId, FxHashMap<u32, Range<u64>>>,
    /// The buffer and offset at which the next sweep starts.
    swept: (u32, u64),
    pub has_pinned: bool,
}

/// What one context adds to the [`Maps`] of its share group.
#[derive(Default)]
pub struct ContextMaps {
    pub indexed: IndexedPoints,
    pub arrays: Option<ArraySet>,
    /// Buffers that have just been given storage with no data, which a replay zeroes.
    pub undefined: FxHashSet<u32>,
    /// The buffer bound for `GL_AMD_pinned_memory`, which no query gives.
    pub pinned_buffer: u32,
}

/// The bounds of the indices in buffers that have no shadow, as asking the driver for those may wait for the GPU.
#[derive(Default)]
pub struct IndexBounds(pub FxHashMap<u32, FxHashMap<Indices, Bounds>>);

impl IndexBounds {
    /// Forgets a buffer whose contents may change.
    pub fn forget(&mut self, buffer: u32) {
        self.0.remove(&buffer);
    }
}

impl Maps {
    pub fn may_be_written_by_gpu(&self, buffer: u32) -> bool {
        self.gpu_writes.values().any(|writes| writes.contains_key(&buffer))
    }

    /// Gives the driver and the capture what the program has written to a range of a buffer, if that is shadowed.
    pub fn flush(&mut self, notes: &mut Notes, buffer: u32, range: Range<u64>) {
        let is_shared = self.may_be_written_by_gpu(buffer);
        if let Some(shadow) = self.shadows.get_mut(&buffer) {
            shadow.flush(range, is_shared, |offset, bytes| notes.memory(MemoryKind::Buffer(buffer), offset, bytes));
        }
    }

    /// Flushes what no call has read yet, so that a dump shows it. Large maps that the kernel does not watch take turns.
    pub fn sweep(&mut self, notes: &mut Notes) {
        let ((first, mut offset), mut budget) = (self.swept, SWEPT_BYTES);
        let mut next = Some(first);
        for _ in 0..self.shadows.len() + usize::from(offset != 0) {
            let later = next.and_then(|next| self.shadows.range(next..).next());
            let Some((&buffer, shadow)) = later.or(self.shadows.first_key_value()) else { return };
            let start = if Some(buffer) == next { offset } else { 0 };
            let (range, cost) = shadow.affordable(start, budget);
            let is_done = range.end == shadow.range().end;
            self.flush(notes, buffer, range.clone());
            (next, offset) = if is_done { (buffer.checked_add(1), 0) } else { (Some(buffer), range.end) };
            (self.swept, budget) = ((next.unwrap_or(0), offset), budget.saturating_sub(cost));
            if budget == 0 {
                return;
            }
        }
    }

    /// Begins to compare the unwatched mappings in place, as with pinned memory. False if there is no memory for that.
    pub fn watch_all(&mut self) -> bool {
        let mut is_whole = true;
        for (buffer, mapping) in std::mem::take(&mut self.unwatched) {
            // SAFETY: the mapping is forgotten before it ends.
            let shadow = unsafe { Shadow::of_pinned(mapping) };
            (is_whole, self.has_pinned) = (is_whole && shadow.is_some(), true);
            self.shadows.extend(shadow.map(|shadow| (buffer, shadow)));
        }
        is_whole
    }

    /// Undoes [`Self::watch_all`].
    pub fn stop_watching(&mut self) {
        let is_direct = |shadow: &&Shadow| shadow.is_pinned() && shadow.mapping.has(GL_MAP_PERSISTENT_BIT);
        let direct = self.shadows.iter().filter(|(_, shadow)| is_direct(shadow));
        for (buffer, mapping) in Vec::from_iter(direct.map(|(&buffer, shadow)| (buffer, shadow.mapping))) {
            self.forget(buffer);
            self.unwatched.insert(buffer, mapping);
        }
    }

    pub fn forget(&mut self, buffer: u32) {
        self.shadows.remove(&buffer);
        self.unwatched.remove(&buffer);
        self.gpu_writes.values_mut().for_each(|writes| _ = writes.remove(&buffer));
        if self.shadows.is_empty() {
            // Writes to buffers are followed only while there is a shadow.
            self.index_bounds = IndexBounds::default();
        }
    }
}
