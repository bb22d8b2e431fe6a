//! Futexes, `membarrier` and `errno`.

use std::sync::atomic::AtomicU32;

use rustix::thread::{MembarrierCommand, Timespec, futex, membarrier};

/// Sleeps for some microseconds, in a way that no sandbox forbids.
pub fn pause() {
    sleep(20_000);
}

/// The same for about a millisecond.
pub fn doze() {
    sleep(1_000_000);
}

fn sleep(nanoseconds: i32) {
    // Every program with a GL driver waits on futexes. This is no cancellation point either.
    let timeout = Timespec { tv_sec: 0, tv_nsec: nanoseconds.into() };
    let _ = futex::wait(&AtomicU32::new(0), futex::Flags::PRIVATE, 0, Some(&timeout));
}

/// Prepares for [`barrier`], and gives false if the system has none. A sandbox may kill a process for either.
pub fn enable_barriers() -> bool {
    membarrier(MembarrierCommand::RegisterPrivateExpedited).is_ok()
}

/// Runs a full memory barrier on every thread of this process. False if the system refused.
pub fn barrier() -> bool {
    membarrier(MembarrierCommand::PrivateExpedited).is_ok()
}

/// The thread's last error code, which is put back when this is dropped.
pub struct SavedError {
    location: *mut libc::c_int,
    value: libc::c_int,
}

impl SavedError {
    #[inline(always)]
    pub fn save() -> Self {
        // SAFETY: the location is the calling thread's own.
        unsafe {
            let location = libc::__errno_location();
            Self { location, value: *location }
        }
    }
}

impl Drop for SavedError {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the pointer keeps `self` on the thread that the location belongs to.
        unsafe { *self.location = self.value };
    }
}
