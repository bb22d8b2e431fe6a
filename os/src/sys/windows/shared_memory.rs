//! Shared memory as a section of the paging file.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null;

use windows_sys::{Win32::Foundation::INVALID_HANDLE_VALUE, Win32::System::Memory::*};

use super::{check, own};

const ATTEMPTS: u32 = 64;

/// What a process needs to map the memory, or to hand it over. A mapping outlives this.
pub struct SharedMemory(pub(super) OwnedHandle);

impl SharedMemory {
    /// Zeroed memory of less than 4 GiB.
    pub fn new(_label: &str, len: usize) -> io::Result<Self> {
        // SAFETY: the section has no name.
        unsafe { own(CreateFileMappingW(INVALID_HANDLE_VALUE, null(), PAGE_READWRITE, 0, len as u32, null())) }
            .map(Self)
    }
}

struct View(MEMORY_MAPPED_VIEW_ADDRESS);

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: the view is ours.
        unsafe { UnmapViewOfFile(self.0) };
    }
}

/// A header, and then a body that is mapped twice in a row, so that bytes which wrap around its end are one slice.
pub struct MirroredMapping([View; 2]);

// SAFETY: the mapping belongs to no thread, and gives out only a raw pointer.
unsafe impl Send for MirroredMapping {}

impl MirroredMapping {
    /// Both lengths are multiples of 64 KiB, which suits every system. Fails if the memory is shorter than their sum.
    pub fn new(SharedMemory(section): &SharedMemory, header: usize, body: usize) -> io::Result<Self> {
        // SAFETY: the reservation is ours to free, and a view is refused where anything else has come to lie.
        let attempt = || unsafe {
            let start = VirtualAlloc(null(), header + 2 * body, MEM_RESERVE, PAGE_NOACCESS);
            check(VirtualFree(start, 0, MEM_RELEASE))?;
            let view = |at: usize, offset: usize, len: usize| {
                let view =
                    MapViewOfFileEx(section.as_raw_handle(), FILE_MAP_WRITE, 0, offset as u32, len, start.add(at));
                check((!view.Value.is_null()).into()).map(|()| View(view))
            };
            Ok(Self([view(0, 0, header + body)?, view(header + body, header, body)?]))
        };
        // Another thread may take the addresses once they are free.
        (1..ATTEMPTS).find_map(|_| attempt().ok()).map_or_else(attempt, Ok)
    }

    #[inline(always)]
    pub fn start(&self) -> *mut u8 {
        self.0[0].0.Value.cast()
    }
}
