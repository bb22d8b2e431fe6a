//! Counts frames while a program runs. A reader sees the whole run before it chooses what ends a frame. Here the choice
//! has to rest on the run so far, and frames are numbered afresh when a better kind of end turns up.

use glreel_stream::FrameEnd;

pub struct FrameCounter {
    /// What may yet prove to end a frame, best first. The last is the present choice.
    ends: Vec<FrameEnd>,
    frame: u64,
}

/// A frame has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ended {
    /// Whether it ended in a new way, and so was frame 0.
    pub is_renumbered: bool,
}

impl FrameCounter {
    pub fn new(stated: Option<FrameEnd>) -> Self {
        Self { ends: stated.map_or(FrameEnd::DEFAULTS.to_vec(), |end| vec![end]), frame: 0 }
    }

    /// The frame that is under way.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    pub fn end(&self) -> FrameEnd {
        self.ends[self.ends.len() - 1]
    }

    /// Whether the frames will never be numbered afresh.
    pub fn is_settled(&self) -> bool {
        self.ends.len() == 1
    }

    /// Counts a call, of which `is_at` tells whether it is of some kind of end.
    pub fn count(&mut self, is_at: impl Fn(FrameEnd) -> bool) -> Option<Ended> {
        let kept = self.ends.iter().position(|&end| is_at(end))? + 1;
        let is_renumbered = kept < self.ends.len();
        self.ends.truncate(kept);
        self.frame = if is_renumbered { 1 } else { self.frame + 1 };
        Some(Ended { is_renumbered })
    }
}

#[test]
fn a_swap_voids_the_frames_that_a_loader_finished() {
    let mut counter = FrameCounter::new(None);
    let mut count = |kind| (counter.count(|end| end.includes(kind)).map(|ended| ended.is_renumbered), counter.frame());
    let kinds = [FrameEnd::FINISH, FrameEnd::FLUSH, FrameEnd::READ_PIXELS, FrameEnd::SWAP, FrameEnd::FINISH];
    assert_eq!(kinds.map(&mut count), [(Some(true), 1), (None, 1), (Some(false), 2), (Some(true), 1), (None, 1)]);
    assert!(counter.is_settled());
}
