//! The little that is kept per thread. It has no destructor, so GL calls from other destructors are still recorded.

use std::cell::Cell;
use std::ptr::null;
use std::sync::Arc;

use crate::context::Shared;
use crate::gl::debug_output::Message;
use crate::memory;

/// What a window-system hook fills a part of its stack frame with.
type Mark = [u64; 256];
const MARK: Mark = [0x6C65_6572_6C67_A55A; _];

pub struct Thread {
    /// Within a hook. What the driver calls from there is only forwarded.
    pub busy: Cell<bool>,
    /// Recording has stopped, and `busy` stays set.
    pub only_forwards: Cell<bool>,
    /// Within GL calls of our own.
    pub is_quiet: Cell<bool>,
    /// The debug messages that the hook is yet to deliver, or null.
    pub messages: Cell<*mut Vec<Message>>,
    /// The address of the mark of the window-system hook that made it busy, or 0.
    mark: Cell<u64>,
    /// In the capture, plus one; 0 until the thread's first record.
    pub number: Cell<u32>,
    /// Holds a count of the `Arc`.
    context: Cell<*const Shared>,
}

// In a library, `thread_local!` costs a call of `__tls_get_addr` in every hook. This one is loaded at start-up, so it
// may use the initial-exec model, which stable Rust offers only through assembly.
std::arch::global_asm!(
    ".pushsection .tbss,\"awT\",@nobits",
    ".balign {align}",
    ".globl glreel_thread",
    ".hidden glreel_thread",
    "glreel_thread: .zero {size}",
    ".popsection",
    align = const align_of::<Thread>(),
    size = const size_of::<Thread>(),
);

#[inline(always)]
pub fn this() -> &'static Thread {
    let thread: *const Thread;
    // SAFETY: this is the ABI's way to a thread's own copy, and zeros are a valid `Thread`. It is never dropped, and
    // is not `Sync`, so the reference stays on this thread.
    unsafe {
        std::arch::asm!(
            "mov {0}, qword ptr fs:[0]",
            "add {0}, qword ptr [rip + glreel_thread@GOTTPOFF]",
            out(reg) thread,
            options(pure, nomem, nostack),
        );
        &*thread
    }
}

impl Thread {
    #[inline(always)]
    pub fn context(&self) -> Option<&Shared> {
        // SAFETY: the thread's own count keeps it alive until `set_context`.
        unsafe { self.context.get().as_ref() }
    }

    /// No reference from [`Self::context`] may be in use.
    pub fn set_context(&self, context: Option<Arc<Shared>>) {
        let previous = self.context.replace(context.map_or(null(), Arc::into_raw));
        if !previous.is_null() {
            // SAFETY: it came from `into_raw` above.
            drop(unsafe { Arc::from_raw(previous) });
        }
    }

    /// After a fork, where the parent's contexts are no longer ours to record or to free.
    pub fn forget(&self) {
        self.number.set(0);
        self.context.set(null());
    }

    /// Whether a hook is running, and has not been left by a `longjmp` or an exception, as an X error handler may do.
    #[inline(always)]
    pub fn is_in_hook(&self) -> bool {
        self.busy.get() && (self.mark.get() == 0 || self.has_mark())
    }

    /// The stack grows down, so a frame that is still there lies above this one, and is as it was.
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
