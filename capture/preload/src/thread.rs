//! The little that is kept per thread. It has no destructor, so GL calls from other destructors are still recorded.

use std::cell::Cell;

use glreel_os::memory;

use crate::{debug_callback::DebugMessage, platform::tls::zeroed_thread_local};

/// What a window-system hook fills a part of its stack frame with.
type Mark = [u64; 256];
const MARK: Mark = [0x6C65_6572_6C67_A55A; _];

pub struct Thread {
    /// Whether a hook is running. What the driver calls from there is only forwarded.
    pub busy: Cell<bool>,
    /// Recording has stopped, and `busy` stays set.
    pub only_forwards: Cell<bool>,
    /// Whether GL calls of our own are running, whose debug messages the program must not see.
    pub is_quiet: Cell<bool>,
    /// Whether the driver has told of an error since it was last asked for one.
    pub has_heard_error: Cell<bool>,
    /// The debug messages that the hook is yet to deliver, or null.
    pub messages: Cell<*mut Vec<DebugMessage>>,
    /// The address of the mark of the window-system hook that made the thread busy, or 0.
    mark: Cell<u64>,
    /// Whether the thread has ever ended a frame, and whether the collector wants a pause after the latest.
    pub ends_frames: Cell<bool>,
    pub is_pause_due: Cell<bool>,
    /// Whether the thread is counted among those in a hook of the window system.
    pub is_in_window_system: Cell<bool>,
    /// The thread's number in the capture, plus one. It is 0 until the thread's first record.
    pub number: Cell<u32>,
}

zeroed_thread_local!(pub fn this() -> Thread, in "glreel_thread");

impl Thread {
    /// Whether a hook is running, and has not been left by a `longjmp` or an exception, as an X error handler may do.
    #[inline(always)]
    pub fn is_in_hook(&self) -> bool {
        self.busy.get() && (self.mark.get() == 0 || self.has_mark())
    }

    /// The stack grows down, so a frame that is still there lies above this one, and still holds the mark.
    #[cold]
    #[inline(never)]
    fn has_mark(&self) -> bool {
        let (mark, len) = (self.mark.get(), size_of::<Mark>() as u64);
        let is_above = (std::hint::black_box(&raw const mark) as u64) < mark;
        // SAFETY: the memory can be read, and is aligned as the mark was.
        let is_there = is_above && memory::readable(mark, len) == len && unsafe { *(mark as *const Mark) } == MARK;
        if !is_there {
            self.mark.set(0);
            self.busy.set(false);
        }
        is_there
    }

    /// Runs a window-system hook, and leaves the thread busy.
    #[inline(never)]
    pub fn enter_marked<T>(&self, hook: impl FnOnce() -> T) -> T {
        let mark = MARK;
        self.busy.set(true);
        self.mark.set(std::hint::black_box(&raw const mark) as u64);
        let result = hook();
        self.mark.set(0);
        std::hint::black_box(&mark);
        result
    }

    pub fn while_busy<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.busy.replace(true);
        let result = work();
        self.busy.set(before);
        result
    }
}
