//! Spaces checkpoints so that they slow a replay by little, and so that those of a whole capture fit in the cache.

use std::time::{Duration, Instant};

use anyhow::Result;
use glreel_inspect::{Inspector, snapshot::under_way};
use glreel_state_model::Object;
use glreel_stream::FrameNumber;
use serde::{Deserialize, Serialize};

const GAP_VARIABLE: &str = "GLREEL_CHECKPOINT_MS";
const SHORTEST_GAP: Duration = Duration::from_millis(150);
/// Between two checkpoints, the replay runs for this many times as long as one takes.
const COST_FACTOR: u32 = 4;
/// The same for a look that finds a query or the like under way, which it may be at every frame.
const LOOK_FACTOR: u32 = 50;
/// About how fast contents are read back, compressed and hashed.
const BYTES_PER_SECOND: f64 = 400e6;

/// What the latest checkpoint took.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Cost {
    pub time: Duration,
    pub bytes: u64,
    /// About how many bytes of images and buffers it had to read.
    pub contents: f64,
}

pub struct Pace {
    /// The gap that the user has set, which holds whatever a checkpoint costs.
    stated: Option<Duration>,
    /// How many frames of the capture there are for each byte that it may have in the cache.
    frames_per_byte: f64,
    cost: Cost,
    since: Instant,
    earliest: FrameNumber,
    next_look: Instant,
}

impl Pace {
    pub fn new(frames: u64, cache_bytes: u64) -> Result<Self> {
        let stated = super::cache::number_in(GAP_VARIABLE)?.map(Duration::from_millis);
        // Half of the cache is left for other captures.
        let frames_per_byte = 2.0 * frames as f64 / cache_bytes as f64;
        let (cost, now) = (Cost::default(), Instant::now());
        Ok(Self { stated, frames_per_byte, cost, since: now, earliest: FrameNumber(0), next_look: now })
    }

    /// Starts the next gap at the end of a frame that has a checkpoint.
    pub fn begin_gap(&mut self, frame: FrameNumber, cost: Cost) {
        let frames = (cost.bytes as f64 * self.frames_per_byte) as u64;
        (self.cost, self.since, self.earliest) = (cost, Instant::now(), FrameNumber(frame.0.saturating_add(frames)));
    }

    /// Starts a longer gap, after a checkpoint that came to nothing. The next is likely to fail too.
    pub fn back_off(&mut self, frame: FrameNumber, time: Duration) {
        self.begin_gap(frame, Cost { time: time.max(self.cost.time * 2), bytes: 0, ..self.cost });
    }

    fn has_passed(&self, cost: Duration) -> bool {
        self.since.elapsed() >= self.stated.unwrap_or((cost * COST_FACTOR).max(SHORTEST_GAP))
    }

    /// Whether to take a checkpoint at the start of this frame.
    pub fn is_due(&mut self, frame: FrameNumber, inspector: Inspector) -> bool {
        let now = Instant::now();
        if frame < self.earliest || now < self.next_look || !self.has_passed(self.cost.time) {
            return false;
        }
        if !under_way::is_at_rest(inspector.model) {
            self.next_look = now + if self.stated.is_some() { Duration::ZERO } else { now.elapsed() * LOOK_FACTOR };
            return false;
        }
        // Contents can grow a lot between two checkpoints, so their size is looked at before one is begun.
        let contents = contents(inspector).max(self.cost.contents);
        self.cost.time += Duration::from_secs_f64(((contents - self.cost.contents) / BYTES_PER_SECOND).min(1e6));
        self.cost.contents = contents;
        self.has_passed(self.cost.time)
    }
}

pub fn contents(inspector: Inspector) -> f64 {
    let area = |size: [Option<u32>; 2]| size.map(|side| f64::from(side.unwrap_or(0))).iter().product::<f64>();
    let texels: f64 = inspector.inventory().images.iter().map(|image| area([image.width, image.height])).sum();
    let buffers: f64 = inspector.model.all_objects().filter_map(Object::buffer).map(|it| it.size as f64).sum();
    4.0 * texels + buffers
}
