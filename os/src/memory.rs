//! The memory of this process: what can be read without a fault, and hints for speed.

use std::ops::Range;

use crate::sys::memory::readable_from;
pub use crate::sys::memory::{keep_freed, page_size, prefer_large_pages, prepare_to_write, string_len};

/// The smallest page of any system, and so a step over which no protection changes.
pub const PAGE: u64 = 4096;

/// How many bytes from `address` on can be read, up to `len`. No sandbox forbids this, but it may change the thread's
/// last error.
pub fn readable(address: u64, len: u64) -> u64 {
    let (mut at, end) = (address, address.saturating_add(len));
    while at < end && at >= PAGE {
        match usize::try_from(at / PAGE * PAGE).map_or(0, readable_from) {
            0 => break,
            len => at = (at / PAGE * PAGE).saturating_add(len),
        }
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

/// Tells the processor that this core will soon write to the cache line `AHEAD` bytes past an address.
#[inline(always)]
pub fn prefetch_for_write<const AHEAD: usize>(_address: *mut u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch changes nothing, and cannot fault.
    unsafe {
        std::arch::asm!("prefetchw [{} + {}]", in(reg) _address, const AHEAD, options(nostack, preserves_flags, readonly));
    }
}

#[test]
fn only_mapped_memory_is_readable() {
    let bytes = vec![1u8; 3 * PAGE as usize];
    assert_eq!(readable(bytes.as_ptr() as u64, 3 * PAGE), 3 * PAGE);
    assert_eq!([readable(8, 8), readable(PAGE, 8), readable(u64::MAX - 8, 16)], [0; 3]);
}
