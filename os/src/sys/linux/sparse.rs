//! Addresses that are set aside with no mapping, since even one that cannot be accessed counts under `ulimit -v`.
//!
//! They start two fifths of the way up to the stack. In each of its layouts, the kernel fills the address space from
//! places that are far from there. If anything else does lie there, mapping fails and leaves it alone.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, ptr};

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};

use crate::sparse::Sparse;

/// How many stretches have been handed out, and the starts of those that have come back.
fn stretches() -> MutexGuard<'static, (usize, Vec<usize>)> {
    static STRETCHES: Mutex<(usize, Vec<usize>)> = Mutex::new((0, Vec::new()));
    STRETCHES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Addresses {
    start: usize,
    /// The address and length of each mapping.
    mappings: Vec<(usize, usize)>,
}

impl Addresses {
    pub fn new() -> io::Result<Self> {
        let (count, returned) = &mut *stretches();
        let start = returned.pop().unwrap_or_else(|| {
            // SAFETY: the call takes only a number. The random bytes lie on the first thread's stack.
            let stack = unsafe { libc::getauxval(libc::AT_RANDOM) } as usize;
            *count += 1;
            (stack / 5 * 2 / Sparse::LEN + *count) * Sparse::LEN
        });
        Ok(Self { start, mappings: Vec::new() })
    }

    pub fn start(&self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.start)
    }

    pub fn map(&mut self, offset: usize, len: usize) -> io::Result<()> {
        let (wanted, access) = (self.start + offset, ProtFlags::READ | ProtFlags::WRITE);
        let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
        // SAFETY: the address is only a hint, so no mapping is replaced.
        let mapped = unsafe { mmap_anonymous(ptr::without_provenance_mut(wanted), len, access, flags) }?;
        if mapped.expose_provenance() != wanted {
            // SAFETY: it has just been mapped.
            unsafe { munmap(mapped, len) }?;
            return Err(io::ErrorKind::AddrInUse.into());
        }
        self.mappings.push((wanted, len));
        Ok(())
    }
}

impl Drop for Addresses {
    fn drop(&mut self) {
        for &(address, len) in &self.mappings {
            // SAFETY: the mapping is this value's own, and nothing borrows it any more.
            let _ = unsafe { munmap(ptr::with_exposed_provenance_mut(address), len) };
        }
        stretches().1.push(self.start);
    }
}
