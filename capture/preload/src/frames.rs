//! Counts frames for `capture --frames` and its like: to take digests of just those, and to stop after the last.
//!
//! A reader sees the whole run before it chooses what ends a frame. Here the choice has to rest on the run so far.

use std::time::{Duration, Instant};

use glreel_gl_api::Cmd;
use glreel_link::mailbox::{Answer, Mailbox};
use glreel_link::options::{Choice, Demand, Options};
use glreel_stream::{FrameEnd, FrameNumber};

use crate::{process::Process, sync::lock};

/// A program with no window may finish or read back as it loads, and swap only later. So it is recorded for this long
/// past what would be its last wanted frame.
const TIME_TO_SWAP: Duration = Duration::from_secs(2);

const GUESSES: [FrameEnd; 3] = [FrameEnd::SWAP, FrameEnd::READ_PIXELS.or(FrameEnd::FINISH), FrameEnd::FLUSH];

pub struct Frames {
    /// What may yet prove to end a frame, best first, with how many frames each has ended.
    counts: Vec<(FrameEnd, u64)>,
    expects_swaps: bool,
    /// The first frame that the latest trigger chose, and what ends it.
    triggered: Option<(FrameEnd, u64)>,
    /// `counts` as they were at the first GL error.
    at_error: Vec<(FrameEnd, u64)>,
    passed_last: Option<(FrameEnd, Instant)>,
}

impl Frames {
    pub fn new(options: &Options) -> Self {
        let ends = options.frame_end.as_ref().map_or(&GUESSES[..], std::slice::from_ref);
        let counts = ends.iter().map(|&end| (end, 0)).collect();
        Self { counts, expects_swaps: false, triggered: None, at_error: Vec::new(), passed_last: None }
    }

    /// Notes that the process has made a double-buffered window.
    pub fn expect_swaps(&mut self) {
        self.expects_swaps = true;
    }

    fn is_wanted(&self, choice: &Choice) -> bool {
        self.counts.iter().any(|&(end, frame)| match choice {
            Choice::Frames(frames) => frames.contains(FrameNumber(frame)),
            Choice::OnDemand(demand) => {
                let follows = |first: u64| (first..first + u64::from(demand.per_trigger)).contains(&frame);
                self.triggered.is_some_and(|it| it.0 == end && follows(it.1)) || self.at_error.contains(&(end, frame))
            }
        })
    }

    /// Counts a call. If it ends a frame by the best guess, gives that guess and the number of the next frame.
    fn count(&mut self, is_at: impl Fn(FrameEnd) -> bool) -> Option<(FrameEnd, u64)> {
        let at = self.counts.iter().position(|&(end, _)| is_at(end))?;
        self.counts.truncate(at + 1);
        self.counts[at].1 += 1;
        Some(self.counts[at])
    }

    fn has_passed(&mut self, last: FrameNumber, (end, next): (FrameEnd, u64)) -> bool {
        if next <= last.0 || self.counts.len() == 1 {
            return next > last.0;
        }
        self.passed_last.take_if(|(earlier, _)| *earlier != end);
        !self.expects_swaps && self.passed_last.get_or_insert((end, Instant::now())).1.elapsed() >= TIME_TO_SWAP
    }

    fn answer_trigger(&mut self, process: &Process, (end, frame): (FrameEnd, u64)) {
        let renumbered = self.triggered.is_some_and(|(earlier, _)| earlier != end);
        process.output.with_mailbox(|mailbox| {
            if renumbered {
                mailbox.trigger();
            }
            if mailbox.answer_with(Answer { frame, renumbered }) {
                self.triggered = Some((end, frame));
            }
        });
    }
}

/// Takes the digest of a picture of this size, if the user wants one of this frame, or if a sample is due.
pub fn take_digest<T>(process: &Process, [width, height]: [u32; 2], take: impl FnOnce() -> Option<T>) -> Option<T> {
    if wants_digests(process) {
        return take();
    }
    (process.settings.options.samples && lock(&process.sampling).is_due()).then_some(())?;
    let (began, digest) = (Instant::now(), take());
    lock(&process.sampling).taken(u64::from(width) * u64::from(height), began.elapsed());
    digest
}

/// Whether the process has swapped, or has a window that it can swap.
pub fn has_swaps(process: &Process) -> bool {
    process.has_swapped.load(std::sync::atomic::Ordering::Relaxed) || lock(&process.frames).expects_swaps
}

/// Whether the user wants digests of all that the frame under way shows and reads back.
pub fn wants_digests(process: &Process) -> bool {
    let Options { digests, choice, .. } = &process.settings.options;
    *digests || choice.as_ref().is_some_and(|choice| lock(&process.frames).is_wanted(choice))
}

fn recorded(process: &Process, is_at: impl Fn(FrameEnd) -> bool) {
    let Some(choice) = &process.settings.options.choice else { return };
    let mut frames = lock(&process.frames);
    let Some(next) = frames.count(is_at) else { return };
    match choice {
        Choice::Frames(wanted) if frames.has_passed(wanted.last(), next) => process.output.complete(),
        Choice::Frames(_) => process.output.stop_if_closed(),
        Choice::OnDemand(Demand { per_trigger: 1.., .. }) => frames.answer_trigger(process, next),
        Choice::OnDemand(_) => match frames.at_error.iter().find(|(end, _)| *end == next.0).copied() {
            Some((_, failed)) if frames.has_passed(FrameNumber(failed), next) => process.output.complete(),
            _ => process.output.stop_if_closed(),
        },
    }
}

/// Takes note of a call that has raised an error, before that call is counted.
#[cold]
pub fn failed(process: &Process) {
    if process.settings.options.demand().is_some_and(|demand| demand.on_error) {
        let Frames { counts, at_error, .. } = &mut *lock(&process.frames);
        if at_error.is_empty() {
            at_error.clone_from(counts);
        }
    }
}

/// Takes the text of a marker or debug message, by which a program can be its own trigger.
pub fn marked(process: &Process, text: &[u8]) {
    if text == glreel_link::MARKER.as_bytes() {
        process.output.with_mailbox(Mailbox::trigger);
    }
}

/// Counts a swap that was recorded.
pub fn swapped(process: &Process) {
    recorded(process, |end| end.includes(FrameEnd::SWAP));
}

/// Counts a call that was recorded, whether or not it succeeded.
pub fn called(process: &Process, cmd: Cmd) {
    if GUESSES.iter().any(|end| end.is_at(cmd)) {
        recorded(process, |end| end.is_at(cmd));
    }
}
