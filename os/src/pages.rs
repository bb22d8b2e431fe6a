//! Has the kernel track which pages of this process are written, with no signal or exception that a program could see.
//!
//! A sandbox may kill a process for this. See `sandbox`.

pub use crate::sys::pages::{Trackable, Tracker};

#[test]
fn only_written_pages_are_reported_and_only_once() {
    let (page, memory) = (crate::memory::page_size(), Trackable::new(64 << 20).unwrap());
    let all = memory.start()..memory.start() + 600 * page;
    // Under an old or confined kernel, capture compares bytes, which the integration tests cover.
    let Ok(tracker) = Tracker::new() else { return };
    assert!(tracker.track(&all));
    // SAFETY: each byte is within the memory.
    (0..600).step_by(2).for_each(|at| unsafe { ((all.start + at * page + 7) as *mut u8).write_volatile(2) });
    for expected in [(0..600).step_by(2).collect(), Vec::new()] {
        let mut pages = Vec::new();
        assert!(
            tracker.scan(&all, &mut |run| pages.extend((run.start - all.start) / page..(run.end - all.start) / page))
        );
        assert_eq!(pages, expected);
    }
}
