//! Probes of memory, and the C library's allocator.

use std::ops::Range;

/// ARM systems have pages of up to 64 KiB.
pub fn page_size() -> u64 {
    // SAFETY: the call takes only a number.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

/// How many bytes from the start of a page on are sure to be readable. The kernel reads the signal set before it rejects
/// the invalid request, and every sandbox allows this call.
pub fn readable_from(page: usize) -> u64 {
    // SAFETY: the request is invalid, so nothing changes; `errno` is the thread's own.
    unsafe {
        libc::syscall(libc::SYS_rt_sigprocmask, -1, page, 0usize, 8usize);
        if *libc::__errno_location() == libc::EFAULT { 0 } else { crate::memory::PAGE }
    }
}

/// The number of bytes before the first zero, or of all of them. A memory checker sees no read past the zero.
#[inline]
pub fn string_len(bytes: &[u8]) -> usize {
    // SAFETY: the length is the slice's.
    unsafe { libc::strnlen(bytes.as_ptr().cast(), bytes.len()) }
}

/// Has the allocator keep large freed blocks. Drivers allocate and free such blocks for every frame, and faulting their
/// pages in again can take a third of a replay's time.
pub fn keep_freed() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these calls only set numbers.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 32 << 20);
    }
}

fn advise(range: Range<u64>, advice: i32) {
    let (start, end) = (range.start.next_multiple_of(page_size()), range.end / page_size() * page_size());
    // SAFETY: neither piece of advice changes what the memory holds.
    unsafe { libc::madvise(start as *mut _, end.saturating_sub(start) as usize, advice) };
}

/// Asks for fewer faults in memory of our own that will be used densely. A sandbox may kill a process for this.
pub fn prefer_large_pages(range: Range<u64>) {
    advise(range, libc::MADV_HUGEPAGE);
}

/// Takes all the faults at once of memory that is about to be written. A sandbox may kill a process for this.
pub fn prepare_to_write(range: Range<u64>) {
    advise(range, libc::MADV_POPULATE_WRITE);
}
