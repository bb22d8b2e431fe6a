//! No sandbox on Windows kills a process for tracking pages or for a barrier.

use std::io;

pub fn check_page_tracking() -> io::Result<()> {
    super::pages::Trackable::new(1).map(drop)
}

pub struct UnusualCalls;

impl UnusualCalls {
    pub fn probe() -> Self {
        Self
    }

    pub fn are_safe_for(&self, _process_id: u32) -> bool {
        true
    }
}
