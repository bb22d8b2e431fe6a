//! Keeps our own work from showing in the program.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::process;

/// Runs our own work, leaving `errno` alone. A panic becomes a gap in the capture, and `None`.
pub fn shielded<T>(work: impl FnOnce() -> T) -> Option<T> {
    // SAFETY: the location is the calling thread's own.
    let (errno, before) = unsafe { (libc::__errno_location(), *libc::__errno_location()) };
    let result = catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        if let Some(process) = process::current() {
            let reason = format!("the capture library failed: {}", message.unwrap_or("a panic"));
            process.gap("glreel", &reason, "please report this as a bug in glreel");
        }
    });
    // SAFETY: as above.
    unsafe { *errno = before };
    result.ok()
}

/// A panic was already reported, and is no reason to stop recording.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
