//! The little that is kept per thread. It has no destructor, so GL calls from other destructors are still recorded.

use std::cell::Cell;
use std::ptr::null;
use std::sync::Arc;

use crate::context::Shared;

pub struct Thread {
    /// Within a hook. What the driver or a debug callback calls from there is only forwarded. It stays set
    /// once recording has stopped.
    pub busy: Cell<bool>,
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

    pub fn while_busy<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.busy.replace(true);
        let result = work();
        self.busy.set(before);
        result
    }
}
