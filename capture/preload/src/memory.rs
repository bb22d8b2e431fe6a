//! Reads the program's memory without faulting where GL would have read nothing.

use std::ops::Range;

pub const PAGE: u64 = 4096;

/// The kernel reads the signal set before it rejects the invalid request, and every sandbox allows this call.
fn page_is_readable(address: u64) -> bool {
    let page = address / PAGE * PAGE;
    // SAFETY: the request is invalid, so nothing changes; `errno` is the thread's own.
    page != 0
        && unsafe {
            libc::syscall(libc::SYS_rt_sigprocmask, -1, page, 0, 8);
            *libc::__errno_location() != libc::EFAULT
        }
}

/// How many bytes from `address` on can be read, up to `len`.
pub fn readable(address: u64, len: u64) -> u64 {
    let (mut at, end) = (address, address.saturating_add(len));
    while at < end && page_is_readable(at) {
        at = (at / PAGE + 1) * PAGE;
    }
    at.min(end) - address
}

/// The parts of a range that can be read.
pub fn readable_runs(mut range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    std::iter::from_fn(move || {
        while !range.is_empty() {
            let run = range.start..range.start + readable(range.start, range.end - range.start);
            range.start = (run.end / PAGE + 1).saturating_mul(PAGE);
            if !run.is_empty() {
                return Some(run);
            }
        }
        None
    })
}

/// # Safety
/// The range can be read while the slice is in use.
#[inline(always)]
pub unsafe fn slice<'a>(address: u64, len: u64) -> &'a [u8] {
    // SAFETY: passed on to the caller.
    if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(address as *const u8, len as usize) } }
}

/// The bytes that an argument leads to, if they can all be read. `call` holds the arguments of the hooked call in
/// progress, and so bounds how long they may be used: a program may free them as soon as it returns.
pub fn checked(_call: &[u64], address: u64, len: u64) -> Option<&[u8]> {
    // SAFETY: the pages are readable, and a program may not free or change an argument during its call.
    (readable(address, len) == len).then(|| unsafe { slice(address, len) })
}

/// The same for a string, without its zero. It ends at `limit` bytes if not before.
pub fn terminated(call: &[u64], address: u64, limit: u64) -> Option<&[u8]> {
    let mut len = 0;
    while len < limit {
        let piece = checked(call, address + len, (PAGE - (address + len) % PAGE).min(limit - len))?;
        // SAFETY: `piece` is readable. This stops at the zero, as the bytes after it are not the argument's.
        let found = unsafe { libc::strnlen(piece.as_ptr().cast(), piece.len()) };
        len += found as u64;
        if found < piece.len() {
            break;
        }
    }
    // SAFETY: each piece was checked.
    Some(unsafe { slice(address, len) })
}
