//! Catches the exceptions that nothing else handles. An abort raises none, so it is told only by its exit status.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{io::Write, ptr::null, sync::OnceLock};

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Diagnostics::Debug::{EXCEPTION_POINTERS, SetUnhandledExceptionFilter};
use windows_sys::Win32::System::LibraryLoader::GetModuleHandleW;
use windows_sys::Win32::System::Memory::{MEMORY_BASIC_INFORMATION, VirtualQuery};

use crate::crash::{Cause, Crash};

/// The next steps after [`Cause::Stack`] and [`Cause::Memory`].
pub const STACK_ADVICE: &str = "try another driver";
pub const MEMORY_ADVICE: &str = "free some, or enlarge the paging file";

const FAULTS: [(NTSTATUS, &str); 4] = [
    (EXCEPTION_ACCESS_VIOLATION, "an access violation"),
    (EXCEPTION_IN_PAGE_ERROR, "an in-page error"),
    (EXCEPTION_ILLEGAL_INSTRUCTION, "an illegal instruction"),
    (EXCEPTION_INT_DIVIDE_BY_ZERO, "a division by zero"),
];

static HANDLER: OnceLock<fn(Crash)> = OnceLock::new();
static HAS_CRASHED: AtomicBool = AtomicBool::new(false);

/// Calls `handler` on the first thread that crashes, and then ends the process, with no dialog that would keep a parent
/// waiting. The handler must take no lock and allocate nothing. Only the first call of this function counts.
pub fn on_crash(handler: fn(Crash)) {
    HANDLER.get_or_init(|| handler);
    // SAFETY: the filter has the signature that it needs.
    unsafe { SetUnhandledExceptionFilter(Some(filter)) };
}

/// For a handler: writes to stderr, and ends the process at once.
pub fn exit(message: &[&str], status: i32) -> ! {
    message.iter().for_each(|piece| _ = std::io::stderr().write_all(piece.as_bytes()));
    super::process::exit_at_once(status)
}

unsafe extern "system" fn filter(exception: *const EXCEPTION_POINTERS) -> i32 {
    let mut region = MEMORY_BASIC_INFORMATION::default();
    // SAFETY: Windows passes a record, and the query writes only to `region`.
    let (code, is_own_code) = unsafe {
        let record = &*(*exception).ExceptionRecord;
        VirtualQuery(record.ExceptionAddress, &mut region, size_of_val(&region));
        (record.ExceptionCode, region.AllocationBase == GetModuleHandleW(null()))
    };
    let cause = match code {
        EXCEPTION_STACK_OVERFLOW => Cause::Stack,
        STATUS_NO_MEMORY => Cause::Memory,
        _ if is_own_code => Cause::Executable,
        _ => Cause::Library,
    };
    // A driver's threads tend to crash together. The first ends the process for all.
    while HAS_CRASHED.swap(true, Relaxed) {
        super::threads::pause();
    }
    let fault = FAULTS.iter().find(|known| known.0 == code).map_or("an exception", |known| known.1);
    HANDLER.get().into_iter().for_each(|handler| handler(Crash { cause, fault }));
    super::process::exit_at_once(code)
}
