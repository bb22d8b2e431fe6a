//! Shared memory as a `memfd`.

use std::{io, os::fd::OwnedFd};

use rustix::fs::{Mode, fchmod, fstat, ftruncate};
use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap, mmap_anonymous, munmap};

use super::files::{in_memory, size_limit_allows};

/// What a process needs to map the memory, or to hand it over. A mapping outlives this.
pub struct SharedMemory(pub(super) OwnedFd);

impl SharedMemory {
    /// Zeroed memory. `label` shows only in debugging tools.
    pub fn new(label: &str, len: usize) -> io::Result<Self> {
        if !size_limit_allows(len) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let file = in_memory(label)?;
        ftruncate(&file, len as u64)?;
        Ok(Self(file.into()))
    }

    /// Takes memory from another process, and keeps other users out of it. The sender's sandbox may kill for doing that.
    pub(super) fn received(file: OwnedFd) -> io::Result<Self> {
        fchmod(&file, Mode::RUSR | Mode::WUSR)?;
        Ok(Self(file))
    }
}

/// A header, and then a body that is mapped twice in a row, so that bytes which wrap around its end are one slice.
/// A forked child does not inherit the mapping.
pub struct MirroredMapping {
    start: *mut u8,
    span: usize,
}

// SAFETY: the mapping belongs to no thread, and gives out only a raw pointer.
unsafe impl Send for MirroredMapping {}

impl MirroredMapping {
    /// Both lengths are multiples of 64 KiB, which suits every system. Fails unless the memory's length is their sum.
    pub fn new(SharedMemory(file): &SharedMemory, header: usize, body: usize) -> io::Result<Self> {
        if usize::try_from(fstat(file)?.st_size) != Ok(header + body) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED | MapFlags::FIXED);
        let span = header + 2 * body;
        // SAFETY: the fixed mappings replace parts of the reservation that is made first.
        unsafe {
            let start = mmap_anonymous(std::ptr::null_mut(), span, ProtFlags::empty(), MapFlags::PRIVATE)?;
            let mapping = Self { start: start.cast(), span };
            mmap(start, header + body, access, flags, file, 0)?;
            mmap(start.add(header + body), body, access, flags, file, header as u64)?;
            madvise(start, span, Advice::LinuxDontFork)?;
            Ok(mapping)
        }
    }

    #[inline(always)]
    pub fn start(&self) -> *mut u8 {
        self.start
    }
}

impl Drop for MirroredMapping {
    fn drop(&mut self) {
        // SAFETY: `new` mapped exactly this span.
        let _ = unsafe { munmap(self.start.cast(), self.span) };
    }
}

#[test]
fn received_memory_is_private() {
    let memory = SharedMemory::received(SharedMemory::new("test", 1).unwrap().0).unwrap();
    assert_eq!(fstat(&memory.0).unwrap().st_mode & 0o777, 0o600);
}
