//! Tracks written pages with userfaultfd's asynchronous write protection, read through the `PAGEMAP_SCAN` ioctl
//! (Linux 6.7). Unlike `mprotect` this raises no signal, and `read(2)` into a page still works.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::{fs::File, io, ops::Range};

// From linux/userfaultfd.h and linux/fs.h. Each ioctl's argument is a struct of 64-bit fields.
const UFFD_USER_MODE_ONLY: i32 = 1;
const UFFD_API: u64 = 0xAA;
const UFFD_FEATURE_WP_UNPOPULATED: u64 = 1 << 13;
const UFFD_FEATURE_WP_ASYNC: u64 = 1 << 15;
const UFFDIO_API: u64 = 0xC018_AA3F;
const UFFDIO_REGISTER: u64 = 0xC020_AA00;
const UFFDIO_REGISTER_MODE_WP: u64 = 2;
const UFFDIO_WRITEPROTECT: u64 = 0xC018_AA06;
const UFFDIO_WRITEPROTECT_MODE_WP: u64 = 1;
const PAGEMAP_SCAN: u64 = 0xC060_6610;
const PM_SCAN_WP_MATCHING: u64 = 1;
const PM_SCAN_CHECK_WPASYNC: u64 = 2;
const PAGE_IS_WRITTEN: u64 = 2;

/// Zeroed pages that a [`Tracker`] can track.
pub struct Trackable(memmap2::MmapMut);

impl Trackable {
    pub fn new(len: usize) -> io::Result<Self> {
        memmap2::MmapMut::map_anon(len).map(Self)
    }

    pub fn start(&self) -> u64 {
        self.0.as_ptr() as u64
    }
}

pub struct Tracker {
    faults: OwnedFd,
    pagemap: File,
}

fn ioctl<const N: usize>(file: &impl AsRawFd, request: u64, argument: &mut [u64; N]) -> io::Result<usize> {
    assert_eq!(request >> 16 & 0x3FFF, size_of_val(argument) as u64);
    // SAFETY: the argument has the size that the request states, and any pointer in it is the caller's own.
    usize::try_from(unsafe { libc::ioctl(file.as_raw_fd(), request as libc::Ioctl, argument.as_mut_ptr()) })
        .map_err(|_| io::Error::last_os_error())
}

impl Tracker {
    pub const MECHANISM: &str = "userfaultfd";

    pub fn new() -> io::Result<Self> {
        // SAFETY: the call takes only flags.
        let faults = match unsafe { libc::syscall(libc::SYS_userfaultfd, libc::O_CLOEXEC | UFFD_USER_MODE_ONLY) } {
            ..0 => return Err(io::Error::last_os_error()),
            // SAFETY: the descriptor is new.
            descriptor => unsafe { OwnedFd::from_raw_fd(descriptor as _) },
        };
        ioctl(&faults, UFFDIO_API, &mut [UFFD_API, UFFD_FEATURE_WP_ASYNC | UFFD_FEATURE_WP_UNPOPULATED, 0])?;
        Ok(Self { faults, pagemap: File::open("/proc/self/pagemap")? })
    }

    /// Tracks anonymous memory until it is unmapped, and gives false where the kernel refuses. Some kernels accept device
    /// memory too, and then report no writes.
    pub fn track(&self, pages: &Range<u64>) -> bool {
        let (start, len) = (pages.start, pages.end - pages.start);
        let tracked = ioctl(&self.faults, UFFDIO_REGISTER, &mut [start, len, UFFDIO_REGISTER_MODE_WP, 0]).is_ok();
        let protect =
            || ioctl(&self.faults, UFFDIO_WRITEPROTECT, &mut [start, len, UFFDIO_WRITEPROTECT_MODE_WP]).is_ok();
        tracked && protect()
    }

    /// Gives the runs of pages that were written, having protected them again. False if the scan failed.
    pub fn scan(&self, pages: &Range<u64>, written: &mut impl FnMut(Range<u64>)) -> bool {
        let mut runs = [[0u64; 3]; 64];
        let mut start = pages.start;
        while start < pages.end {
            let (flags, out, room) =
                (PM_SCAN_WP_MATCHING | PM_SCAN_CHECK_WPASYNC, runs.as_mut_ptr() as u64, runs.len() as u64);
            let mut argument = [96, flags, start, pages.end, 0, out, room, 0, 0, PAGE_IS_WRITTEN, 0, PAGE_IS_WRITTEN];
            let Ok(found) = ioctl(&self.pagemap, PAGEMAP_SCAN, &mut argument) else { return false };
            runs.iter().take(found).for_each(|&[start, end, _]| written(start..end));
            // The kernel says here where its walk stopped.
            start = argument[4];
        }
        true
    }
}
