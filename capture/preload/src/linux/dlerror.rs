//! Keeps the program's unread `dlerror` message across our own look-ups, each of which makes glibc forget it.

use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::{ptr::null_mut, sync::atomic::AtomicPtr};

use super::dl;

thread_local! {
    /// From `strdup`, and freed only when it is replaced, as the program may still hold it.
    static KEPT: Cell<*mut c_char> = const { Cell::new(null_mut()) };
    static UNREAD: Cell<bool> = const { Cell::new(false) };
}

/// Finding the real `dlerror` is a look-up too, so it is done before there is a message to lose.
#[used]
#[unsafe(link_section = ".init_array")]
static FIND_EARLY: extern "C" fn() = {
    extern "C" fn find() {
        real();
    }
    find
};

fn real() -> *mut c_void {
    static CACHE: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    dl::original(&CACHE, c"dlerror")
}

/// Takes glibc's message, or null.
pub fn take() -> *mut c_char {
    // SAFETY: that is its signature.
    unsafe { std::mem::transmute::<*mut c_void, extern "C" fn() -> *mut c_char>(real())() }
}

/// Runs look-ups of our own.
pub fn preserving<T>(work: impl FnOnce() -> T) -> T {
    let message = take();
    if !message.is_null() {
        // SAFETY: the message is terminated, and what it replaces is null or came from `strdup`.
        unsafe { libc::free(KEPT.replace(libc::strdup(message)).cast()) };
    }
    let unread = UNREAD.get() || !message.is_null();
    let result = work();
    UNREAD.set(unread);
    result
}

/// Forgets the kept message before the program's own call to the loader, which would have cleared it.
pub fn supersede() {
    real();
    UNREAD.set(false);
}

#[unsafe(no_mangle)]
extern "C" fn dlerror() -> *mut c_char {
    let message = take();
    if UNREAD.replace(false) && message.is_null() { KEPT.get() } else { message }
}
