//! Waits, barriers and the last error.

use std::os::windows::io::AsRawHandle;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use windows_sys::Win32::Foundation::{GetLastError, SetLastError};
use windows_sys::Win32::System::Diagnostics::Debug::{CONTEXT, GetThreadContext};
use windows_sys::Win32::System::Threading::*;

/// `CONTEXT_CONTROL`, which has a bit for the processor.
const CONTROL_REGISTERS: u32 = if cfg!(target_arch = "x86") { 0x1_0001 } else { 0x10_0001 };

/// The thread that has enabled barriers.
static SERVED: AtomicU32 = AtomicU32::new(0);

/// Lets other threads run. It sleeps only if none is ready, as the shortest sleep may take 16 ms.
pub fn pause() {
    let _error = SavedError::save();
    // SAFETY: neither takes a pointer.
    unsafe {
        if SwitchToThread() == 0 {
            Sleep(1);
        }
    }
}

/// Sleeps for about a millisecond, or a tick of the system's timer.
pub fn doze() {
    let _error = SavedError::save();
    // SAFETY: it takes no pointer.
    unsafe { Sleep(1) };
}

/// Prepares for [`barrier`]. Only one thread of a process may do this.
pub fn enable_barriers() -> bool {
    // SAFETY: it takes no arguments.
    SERVED.store(unsafe { GetCurrentThreadId() }, SeqCst);
    true
}

/// Runs a full memory barrier on the thread that has enabled them, by stopping it for a moment. False if Windows refused.
/// `FlushProcessWriteBuffers` would be quicker, but does nothing in many versions of Wine.
pub fn barrier() -> bool {
    #[repr(align(16))]
    struct Aligned(CONTEXT);
    let (_error, mut context) = (SavedError::save(), Aligned(CONTEXT::default()));
    let access = THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_LIMITED_INFORMATION | THREAD_SYNCHRONIZE;
    // SAFETY: Windows checks the id, and nothing that the thread may hold is needed while it is stopped.
    unsafe {
        let Ok(thread) = super::own(OpenThread(access, 0, SERVED.load(SeqCst))) else { return true };
        let thread = thread.as_raw_handle();
        if GetProcessIdOfThread(thread) != GetCurrentProcessId() || GetThreadId(thread) == GetCurrentThreadId() {
            return true;
        }
        // A suspension is only requested, and has happened once the thread's registers can be had.
        context.0.ContextFlags = CONTROL_REGISTERS;
        let is_suspended = SuspendThread(thread) != u32::MAX;
        let has_stopped = is_suspended && GetThreadContext(thread, &mut context.0) != 0;
        if is_suspended {
            ResumeThread(thread);
        }
        has_stopped || WaitForSingleObject(thread, 0) == 0
    }
}

/// The thread's last error code, which is put back when this is dropped.
pub struct SavedError(u32);

impl SavedError {
    #[inline(always)]
    pub fn save() -> Self {
        // SAFETY: it takes no arguments.
        Self(unsafe { GetLastError() })
    }
}

impl Drop for SavedError {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: it takes only a number.
        unsafe { SetLastError(self.0) };
    }
}
