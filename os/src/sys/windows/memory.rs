//! Probes of memory.

use std::{ops::Range, ptr::null_mut};

use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetCurrentThreadStackLimits};
use windows_sys::{Win32::System::Diagnostics::Debug::WriteProcessMemory, Win32::System::Memory::*};

use crate::memory::PAGE;

/// Windows has one size on all of its processors.
pub fn page_size() -> u64 {
    PAGE
}

/// How many bytes from the start of a page on are sure to be readable. This raises no exception, which a program's
/// handlers would see, and leaves guard pages as they are.
pub fn readable_from(page: usize) -> u64 {
    let (mut low, mut high, mut byte, mut region) = (0, 0, 0u8, MEMORY_BASIC_INFORMATION::default());
    // SAFETY: each call writes only to the locals that it is given.
    unsafe {
        // Most small arguments lie in a caller's stack frame, which saves a system call.
        GetCurrentThreadStackLimits(&mut low, &mut high);
        let here = &raw const byte as usize & !(PAGE as usize - 1);
        if (low..high).contains(&here) && (here..high).contains(&page) {
            return (high - page) as u64;
        }
        if VirtualQuery(page as _, &mut region, size_of_val(&region)) != 0 && region.State == MEM_COMMIT {
            let is_closed = region.Protect & (PAGE_NOACCESS | PAGE_GUARD | PAGE_EXECUTE) != 0;
            return if is_closed { 0 } else { region.RegionSize as u64 };
        }
        // A driver may map memory that is none of Windows's own, as under Wine. This fails for a source that cannot be read.
        let is_read = WriteProcessMemory(GetCurrentProcess(), (&raw mut byte).cast(), page as _, 1, null_mut()) != 0;
        if is_read { PAGE } else { 0 }
    }
}

/// The number of bytes before the first zero, or of all of them.
#[inline]
pub fn string_len(bytes: &[u8]) -> usize {
    bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len())
}

/// Windows's heap has no such setting.
pub fn keep_freed() {}

/// Large pages need a privilege here.
pub fn prefer_large_pages(_: Range<u64>) {}

pub fn prepare_to_write(_: Range<u64>) {}
