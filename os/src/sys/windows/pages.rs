//! Tracks written pages with `MEM_WRITE_WATCH`, which has to be asked for as the memory is allocated.

use std::ptr::{null, null_mut};
use std::{io, ops::Range};

use windows_sys::Win32::System::Memory::*;

use super::check;

const MEM_WRITE_WATCH: u32 = 0x20_0000;
const WRITE_WATCH_FLAG_RESET: u32 = 1;

/// Zeroed pages that a [`Tracker`] can track.
pub struct Trackable(usize);

impl Trackable {
    pub fn new(len: usize) -> io::Result<Self> {
        // SAFETY: the call only allocates.
        let start =
            unsafe { VirtualAlloc(null(), len.max(1), MEM_COMMIT | MEM_RESERVE | MEM_WRITE_WATCH, PAGE_READWRITE) };
        check((!start.is_null()).into()).map(|()| Self(start as usize))
    }

    pub fn start(&self) -> u64 {
        self.0 as u64
    }
}

impl Drop for Trackable {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it.
        unsafe { VirtualFree(self.0 as _, 0, MEM_RELEASE) };
    }
}

pub struct Tracker;

impl Tracker {
    pub const MECHANISM: &str = "write watches";

    pub fn new() -> io::Result<Self> {
        Ok(Self)
    }

    /// Tracks the pages of a [`Trackable`] from now on, and gives false where Windows refuses.
    pub fn track(&self, pages: &Range<u64>) -> bool {
        // SAFETY: Windows checks the range.
        unsafe { ResetWriteWatch(pages.start as _, (pages.end - pages.start) as usize) == 0 }
    }

    /// Gives the runs of pages that were written, and watches them again. False if the scan failed.
    pub fn scan(&self, pages: &Range<u64>, written: &mut impl FnMut(Range<u64>)) -> bool {
        let (mut found, mut start) = ([null_mut(); 256], pages.start);
        while start < pages.end {
            let (mut count, mut step, len) = (found.len(), 0, (pages.end - start) as usize);
            // SAFETY: the count is the array's.
            if unsafe {
                GetWriteWatch(WRITE_WATCH_FLAG_RESET, start as _, len, found.as_mut_ptr(), &mut count, &mut step)
            } != 0
            {
                return false;
            }
            for run in found[..count].chunk_by(|&page, &next| page.wrapping_byte_add(step as usize) == next) {
                start = run[0] as u64 + run.len() as u64 * u64::from(step);
                written(run[0] as u64..start);
            }
            if count < found.len() {
                break;
            }
        }
        true
    }
}
