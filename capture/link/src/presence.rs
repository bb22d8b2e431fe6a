//! Shows through shared memory whether a thread is still there. It takes no system call to look, which a sandbox
//! could refuse.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The part of a robust futex that names its owner, from linux/futex.h.
const FUTEX_TID_MASK: u32 = 0x3FFF_FFFF;

/// A robust mutex, whose owner the kernel clears when that dies. Zeroed memory holds one with nobody present.
#[repr(transparent)]
pub(crate) struct Presence(UnsafeCell<libc::pthread_mutex_t>);

impl Presence {
    /// # Safety
    /// It is called once, and the same thread calls [`Self::leave`] before the memory is unmapped.
    pub unsafe fn enter(&self) {
        let mut attributes = MaybeUninit::uninit();
        // SAFETY: the attributes are initialised first, and nobody else locks the mutex. Where an emulator has no
        // robust futexes it stays a plain one, which still shows an orderly leaving.
        unsafe {
            libc::pthread_mutexattr_init(attributes.as_mut_ptr());
            libc::pthread_mutexattr_setpshared(attributes.as_mut_ptr(), libc::PTHREAD_PROCESS_SHARED);
            libc::pthread_mutexattr_setrobust(attributes.as_mut_ptr(), libc::PTHREAD_MUTEX_ROBUST);
            libc::pthread_mutex_init(self.0.get(), attributes.as_ptr());
            libc::pthread_mutex_trylock(self.0.get());
        }
    }

    /// # Safety
    /// This thread has entered.
    pub unsafe fn leave(&self) {
        // SAFETY: this thread holds the mutex.
        unsafe { libc::pthread_mutex_unlock(self.0.get()) };
    }

    pub fn is_there(&self) -> bool {
        // SAFETY: glibc's mutex starts with its futex, which is only changed atomically.
        unsafe { AtomicU32::from_ptr(self.0.get().cast()) }.load(Relaxed) & FUTEX_TID_MASK != 0
    }
}
