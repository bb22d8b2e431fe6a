//! Presence as a thread's id, with the time of its creation, since an id is soon given to another thread.

use std::os::windows::io::AsRawHandle;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, FILETIME, HANDLE, WAIT_TIMEOUT};
use windows_sys::Win32::System::Threading::*;

use super::own;

/// A place for one thread to be present in. Zeroed memory holds an empty one.
#[repr(C)]
#[derive(Default)]
pub struct Presence {
    owner: AtomicU32,
    created: AtomicU64,
}

fn creation_time(thread: HANDLE) -> u64 {
    let [mut created, mut ended, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: the call writes only to these.
    unsafe { GetThreadTimes(thread, &mut created, &mut ended, &mut kernel, &mut user) };
    u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime)
}

impl Presence {
    /// Makes this thread present.
    ///
    /// # Safety
    /// Nobody is present, and the memory stays mapped until this thread has left or died.
    pub unsafe fn enter(&self) {
        // SAFETY: neither takes an argument.
        let (thread, id) = unsafe { (GetCurrentThread(), GetCurrentThreadId()) };
        self.created.store(creation_time(thread), SeqCst);
        self.owner.store(id, SeqCst);
    }

    /// # Safety
    /// This thread has entered.
    pub unsafe fn leave(&self) {
        self.owner.store(0, SeqCst);
    }

    pub fn is_there(&self) -> bool {
        let id = self.owner.load(SeqCst);
        // SAFETY: Windows checks the id, and the handle is then ours.
        unsafe {
            match own(OpenThread(THREAD_SYNCHRONIZE | THREAD_QUERY_LIMITED_INFORMATION, 0, id)) {
                Ok(thread) => {
                    WaitForSingleObject(thread.as_raw_handle(), 0) == WAIT_TIMEOUT
                        && creation_time(thread.as_raw_handle()) == self.created.load(SeqCst)
                }
                // A program that has lowered its own rights may not look, but the thread exists.
                Err(error) => id != 0 && error.raw_os_error() == Some(ERROR_ACCESS_DENIED as i32),
            }
        }
    }
}
