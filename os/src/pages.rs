//! Has the kernel track which pages of this process are written, with no signal or exception that a program could see.
//!
//! A sandbox may kill a process for this. See `sandbox`.

pub use crate::sys::pages::Tracker;

#[test]
fn only_written_pages_are_reported_and_only_once() {
    let mut memory = vec![1u8; 201 * 4096];
    let first = memory.as_ptr().align_offset(4096);
    let start = memory[first..].as_ptr() as u64;
    // Under an old or confined kernel, capture compares bytes, which the integration tests cover.
    let Ok(tracker) = Tracker::new() else { return };
    assert!(tracker.track(&(start..start + 200 * 4096)));
    (0..200).step_by(2).for_each(|page| memory[first + page * 4096 + 7] = 2);
    std::hint::black_box(&mut memory);
    for expected in [(0..200).step_by(2).collect(), Vec::new()] {
        let mut pages = Vec::new();
        assert!(tracker.scan(&(start..start + 200 * 4096), &mut |run| {
            pages.extend((run.start - start) / 4096..(run.end - start) / 4096)
        }));
        assert_eq!(pages, expected);
    }
}
