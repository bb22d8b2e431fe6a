//! Chooses the frames that get a digest by default: the first few, and then as many as cost a hundredth of the run.

use std::time::{Duration, Instant};

const FIRST_FRAMES: u32 = 8;
/// Large frames are slow to read, so fewer of them count as the first.
const FIRST_PIXELS: u64 = 4 << 20;
/// The run takes this many times as long as its digests.
const SHARE: u32 = 100;

pub struct Sampling {
    began: Instant,
    frames: u32,
    pixels: u64,
    spent: Duration,
    latest: Duration,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { began: Instant::now(), frames: 0, pixels: 0, spent: Duration::ZERO, latest: Duration::ZERO }
    }
}

impl Sampling {
    pub fn is_due(&self) -> bool {
        self.frames < FIRST_FRAMES && self.pixels < FIRST_PIXELS
            || (self.spent + self.latest) * SHARE <= self.began.elapsed()
    }

    /// The time includes the wait for the GPU, as the program would otherwise have gone on meanwhile.
    pub fn taken(&mut self, pixels: u64, time: Duration) {
        self.frames = self.frames.saturating_add(1);
        self.pixels += pixels;
        (self.spent, self.latest) = (self.spent + time, time);
    }
}
