//! Addresses that are reserved. Windows charges only for the parts that are then committed.

use std::{io, ptr};

use windows_sys::Win32::System::Memory::*;

use super::check;
use crate::sparse::Sparse;

pub struct Addresses(usize);

impl Addresses {
    pub fn new() -> io::Result<Self> {
        // SAFETY: Windows chooses addresses that are free.
        let start = unsafe { VirtualAlloc(ptr::null(), Sparse::LEN, MEM_RESERVE, PAGE_NOACCESS) };
        check((!start.is_null()).into()).map(|()| Self(start.expose_provenance()))
    }

    pub fn start(&self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.0)
    }

    pub fn map(&mut self, offset: usize, len: usize) -> io::Result<()> {
        // SAFETY: the range lies within the reservation, and committing changes no contents.
        let mapped = unsafe { VirtualAlloc(self.start().wrapping_add(offset).cast(), len, MEM_COMMIT, PAGE_READWRITE) };
        check((!mapped.is_null()).into())
    }
}

impl Drop for Addresses {
    fn drop(&mut self) {
        // SAFETY: the reservation is this value's own, and nothing borrows it any more.
        unsafe { VirtualFree(self.start().cast(), 0, MEM_RELEASE) };
    }
}
