//! Lends zeros to upload from.

use std::cell::RefCell;

use glreel_inspect::limits;

thread_local! {
    /// The zeros are never written, so that their pages take no memory.
    static ZEROS: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// The address of so many zeros. The address is good until the next call on this thread.
pub fn zeros(len: u64) -> Option<u64> {
    ZEROS.with_borrow_mut(|zeros| {
        if (zeros.len() as u64) < len {
            *zeros = limits::zeroed(len.checked_next_power_of_two()?).or_else(|_| limits::zeroed(len)).ok()?;
        }
        Some(zeros.as_ptr() as u64)
    })
}
