//! What the two ends of a ring tell each other beside the records. The writer looks only where a frame ends.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::*};

use crate::pause::Mode;

/// A frame number that no program reaches.
pub const NEVER: u64 = u64::MAX;

#[repr(C)]
#[derive(Default)]
pub struct Mailbox {
    pause_at: AtomicU64,
    /// A surface, or 0.
    last_frame: AtomicU32,
    /// The first [`Mode`] is in the lowest byte.
    flags: AtomicU32,
}

const ALLOWS_UNUSUAL_CALLS: u32 = 1 << 8;

impl Mailbox {
    /// The reader says this at the handover, if the writer's sandbox allows page tracking and barriers.
    pub fn allow_unusual_calls(&self) {
        self.flags.fetch_or(ALLOWS_UNUSUAL_CALLS, Release);
    }

    pub fn allows_unusual_calls(&self) -> bool {
        self.flags.load(Acquire) & ALLOWS_UNUSUAL_CALLS != 0
    }

    /// The reader says this at the handover too. Any later mode comes at the end of a pause.
    pub fn start_in(&self, mode: Mode) {
        self.flags.fetch_or(mode.bits().into(), Release);
    }

    pub fn first_mode(&self) -> Mode {
        Mode::from_bits_retain(self.flags.load(Acquire) as u8)
    }

    /// Says that this surface's front buffer is one more frame, should the process end now.
    pub fn leave_last_frame(&self, surface: u32) {
        self.last_frame.store(surface, Release);
    }

    pub fn withdraw_last_frame(&self, surface: u32) {
        let _ = self.last_frame.compare_exchange(surface, 0, AcqRel, Relaxed);
    }

    pub fn last_frame(&self) -> Option<u32> {
        Some(self.last_frame.load(Acquire)).filter(|&surface| surface != 0)
    }

    /// Has the writer pause before this frame begins, or before the next if that one has begun. Either end may say so.
    pub fn pause_before(&self, frame: u64) {
        self.pause_at.store(frame, Release);
    }

    pub fn next_pause(&self) -> u64 {
        self.pause_at.load(Acquire)
    }
}
