//! Memory in which a side shows what it is doing, so that this is known even after it has crashed or hung.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::AtomicU64;

#[repr(C)]
pub struct Signs {
    /// Grows for as long as the side gets anywhere.
    pub beats: AtomicU64,
    /// One more than the number of the call that it is at; 0 before the first.
    pub call: AtomicU64,
    /// Whether that is in a cut's set-up.
    pub set_up: AtomicU64,
}

pub struct Pulse(*mut libc::c_void);

const SIZE: usize = size_of::<Signs>();

impl Pulse {
    pub fn map(file: &File) -> io::Result<Self> {
        file.set_len(SIZE as u64)?;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the kernel chooses the address, so no memory in use is replaced.
        let address = unsafe { libc::mmap(std::ptr::null_mut(), SIZE, access, libc::MAP_SHARED, file.as_raw_fd(), 0) };
        if address == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(Self(address)) }
    }

    pub fn signs(&self) -> &Signs {
        // SAFETY: the mapping is aligned, large enough and lives as long as `self`. Any bits make an atomic.
        unsafe { &*self.0.cast() }
    }
}

impl Drop for Pulse {
    fn drop(&mut self) {
        // SAFETY: no borrow of the signs outlives `self`.
        unsafe { libc::munmap(self.0, SIZE) };
    }
}
