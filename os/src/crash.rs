//! Finds the cause of a crash as it happens.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

pub use crate::sys::crash::{MEMORY_ADVICE, STACK_ADVICE, exit, on_crash};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A library that the executable has loaded.
    Library,
    Executable,
    /// Either may have filled the stack.
    Stack,
    Memory,
}

#[derive(Clone, Copy, Debug)]
pub struct Crash {
    pub cause: Cause,
    /// The system's name for the fault, such as SIGSEGV.
    pub fault: &'static str,
}

thread_local! {
    pub(crate) static RAN_OUT_OF_MEMORY: Cell<bool> = const { Cell::new(false) };
}

/// A global allocator that tells a failed allocation from a failed assertion, since both end in the same signal.
pub struct Allocator;

#[inline(always)]
fn watch(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        RAN_OUT_OF_MEMORY.set(true);
    }
    memory
}

// SAFETY: each method passes its caller's promises on to the system's allocator.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        watch(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        watch(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        watch(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}
