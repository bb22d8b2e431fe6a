//! Waits for other threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

use glreel_os::threads::pause;

/// A panic was already reported, and is no reason to stop recording.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Spins at first, and then sleeps between attempts.
#[cold]
pub fn wait_until(is_done: impl Fn() -> bool) {
    for attempt in 0u64.. {
        match attempt {
            _ if is_done() => return,
            ..300 => std::hint::spin_loop(),
            _ => pause(),
        }
    }
}
