//! Decides when to take a snapshot, and which frames go into which file. It knows no GL: a take is only where it starts.
//!
//! A snapshot is taken just before the wanted frames. Where those lie in the past, as for `--last`, takes roll: each
//! starts with a new snapshot, and the one before is dropped once the new one reaches back far enough.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use glreel_link::{mailbox::NEVER, pause::Mode};
use glreel_stream::FrameSet;

/// So many frames before a wanted one, a snapshot is taken ahead of anything that begins and may not end in time.
pub const LEAD_IN: u64 = 16;
/// A trigger waits for a moment at which nothing is under way, for [`LEAD_IN`] frames or this long.
const PATIENCE: Duration = Duration::from_millis(500);
/// Rolling takes last this many times as long as their snapshots, and at least the time below. Frames have to be cut
/// out of such a take, which takes about as long again.
const ROLL_FACTOR: u32 = 25;
const SHORTEST_ROLL: Duration = Duration::from_millis(400);

/// A transform feedback or a selection that begins long before the wanted frames may last until then. So a snapshot is
/// taken ahead of the first few, and its take is kept for as long as they do last.
const PRECAUTIONS: u8 = 3;

/// The frames that the user wants.
#[derive(Clone, Debug)]
pub enum Choice {
    /// They go into one file, and recording stops after the last.
    Frames(FrameSet),
    /// Each occasion gives a file.
    OnDemand {
        /// How many whole frames follow each trigger, or 0 if there are no triggers.
        per_trigger: u64,
        /// Whether the frame of the first GL error is wanted. With no triggers, recording stops after it.
        on_error: bool,
        /// How many frames are wanted before each of those, and before a failure of the program.
        last: u64,
    },
}

impl Choice {
    pub fn takes_triggers(&self) -> bool {
        matches!(self, Self::OnDemand { per_trigger: 1.., .. })
    }
}

/// Where a take starts.
#[derive(Clone, Copy, Debug)]
pub struct Start {
    pub frame: u64,
    /// Whether it has the frame from its first call.
    pub is_at_edge: bool,
    pub time: Instant,
    pub pause: Duration,
}

impl Start {
    fn first_whole(&self) -> u64 {
        self.frame + u64::from(!self.is_at_edge)
    }
}

/// How much a snapshot is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    None,
    /// It is worth taking only if nothing is under way.
    IfAtRest,
    Now,
}

/// Frames whose file is due, with the positions of the takes that have them, newest first.
#[derive(Debug, PartialEq, Eq)]
pub struct Due {
    pub frames: Range<u64>,
    pub takes: Vec<usize>,
}

pub struct Plan {
    choice: Choice,
    /// The runs of [`Choice::Frames`] that are still far off.
    later: VecDeque<Range<u64>>,
    wanted: Vec<Range<u64>>,
    /// The frame and time of a trigger that is yet to choose its frames.
    trigger: Option<(u64, Instant)>,
    awaits_error: bool,
    /// How many whole frames have to be at hand at any time, if takes roll.
    history: Option<u64>,
    precautions: u8,
    /// Whether a transform feedback or a selection was under way when the latest frame ended.
    pub is_feeding: bool,
    /// The takes that are open, oldest first.
    pub starts: Vec<Start>,
}

impl Plan {
    pub fn new(choice: Choice) -> Self {
        let (awaits_error, history) = match &choice {
            Choice::Frames(frames) => (false, (frames.runs().last().is_some_and(|run| run.0.0 == NEVER)).then_some(1)),
            &Choice::OnDemand { on_error, last, .. } => (on_error, (on_error || last > 0).then_some(last)),
        };
        let (later, wanted, trigger, starts) = Default::default();
        let mut plan = Self {
            choice,
            later,
            wanted,
            trigger,
            awaits_error,
            history,
            precautions: PRECAUTIONS,
            is_feeding: false,
            starts,
        };
        plan.list_runs();
        plan.open_runs(0);
        plan
    }

    fn list_runs(&mut self) {
        if let Choice::Frames(frames) = &self.choice {
            let numbered = frames.runs().into_iter().filter(|(first, _)| first.0 != NEVER);
            self.later = numbered.map(|(first, last)| first.0..last.0.saturating_add(1)).collect();
        }
    }

    fn open_runs(&mut self, frame: u64) {
        let near = self.later.iter().take_while(|run| run.start <= frame + LEAD_IN).count();
        self.wanted.extend(self.later.drain(..near));
    }

    pub fn takes_triggers(&self) -> bool {
        self.choice.takes_triggers()
    }

    pub fn makes_one_file(&self) -> bool {
        matches!(self.choice, Choice::Frames(_))
    }

    /// Whether the process is recorded from its start, which needs no snapshot.
    pub fn starts_with_process(&self) -> bool {
        self.history.is_some() || !self.wanted.is_empty()
    }

    /// Whether no frame that is yet to come is wanted.
    pub fn is_over(&self) -> bool {
        !self.choice.takes_triggers() && self.later.is_empty() && self.wanted.is_empty() && self.history.is_none()
    }

    pub fn trigger(&mut self, frame: u64) {
        if self.choice.takes_triggers() {
            self.trigger.get_or_insert((frame, Instant::now()));
        }
    }

    pub fn is_triggered(&self) -> bool {
        self.trigger.is_some()
    }

    /// The first of the frames from so many before this one that any take has.
    fn reach_back(&self, frame: u64) -> u64 {
        let oldest = self.starts.first().map_or(frame, Start::first_whole);
        frame.saturating_sub(self.history.unwrap_or(0)).max(oldest).min(frame)
    }

    /// Takes note of a call that failed, and tells whether it was the one awaited.
    pub fn error(&mut self, frame: u64) -> bool {
        let Choice::OnDemand { per_trigger, last, .. } = self.choice else { return false };
        if self.awaits_error {
            self.wanted.push(self.reach_back(frame)..frame + 1);
            self.history = (per_trigger > 0 && last > 0).then_some(last);
        }
        std::mem::take(&mut self.awaits_error)
    }

    fn covering(&self, first: u64) -> impl Iterator<Item = usize> {
        (0..self.starts.len()).rev().filter(move |&at| self.starts[at].first_whole() <= first)
    }

    fn is_covered(&self, first: u64) -> bool {
        self.covering(first).next().is_some()
    }

    /// By how many of its own lengths the newest rolling take is overdue, plus one. It is 0 until a new one is due.
    fn roll_urgency(&self, frame: u64) -> u128 {
        let Some(history) = self.history else { return 0 };
        self.starts.last().map_or(u128::MAX, |newest| {
            let length = (newest.pause * ROLL_FACTOR).max(SHORTEST_ROLL);
            if frame > newest.frame + history { newest.time.elapsed().as_micros() / length.as_micros() } else { 0 }
        })
    }

    fn trigger_need(&self, frame: u64, is_at_edge: bool) -> Need {
        let Some((since, time)) = self.trigger.filter(|_| self.history.unwrap_or(0) == 0) else { return Need::None };
        let has_waited = frame > since + LEAD_IN || frame > since + 1 && time.elapsed() > PATIENCE;
        match (self.is_covered(frame + u64::from(!is_at_edge)), is_at_edge) {
            (false, true) if has_waited => Need::Now,
            (true, false) => Need::None,
            _ => Need::IfAtRest,
        }
    }

    /// Whether the plan has any use for [`Self::is_feeding`].
    pub fn minds_feeding(&self) -> bool {
        !self.later.is_empty() && !self.starts.is_empty()
    }

    fn is_wary(&self) -> bool {
        !self.later.is_empty() && self.starts.is_empty() && self.precautions > 0
    }

    /// For a pause within a frame, or at the edge before it.
    pub fn need(&mut self, frame: u64, is_at_edge: bool) -> Need {
        self.open_runs(frame);
        if self.is_wary() && !is_at_edge {
            (self.precautions, self.is_feeding) = (self.precautions - 1, true);
            return Need::IfAtRest;
        }
        let of_run = |run: &Range<u64>| match (self.is_covered(run.start), is_at_edge && run.start == frame) {
            (false, true) => Need::Now,
            // A file that starts with its frames needs no replay, and so is there at once.
            (true, true) if self.makes_one_file() => Need::IfAtRest,
            (false, false) if !is_at_edge && run.start > frame => Need::IfAtRest,
            _ => Need::None,
        };
        let rolling = match self.roll_urgency(frame) {
            0 => Need::None,
            3.. if is_at_edge => Need::Now,
            _ => Need::IfAtRest,
        };
        self.wanted
            .iter()
            .map(of_run)
            .chain([rolling, self.trigger_need(frame, is_at_edge)])
            .max()
            .unwrap_or(Need::None)
    }

    /// Follows the pause at the edge before a frame, and gives the frame if a trigger has now chosen it.
    pub fn answer_trigger(&mut self, frame: u64) -> Option<u64> {
        let Choice::OnDemand { per_trigger, .. } = self.choice else { return None };
        self.trigger.filter(|_| self.is_covered(frame))?;
        self.trigger = None;
        self.wanted.push(self.reach_back(frame)..frame + per_trigger);
        Some(frame)
    }

    /// Takes away the runs that have begun with no take to hold them.
    pub fn take_missed(&mut self, frame: u64) -> Vec<Range<u64>> {
        let oldest = self.starts.first().map_or(NEVER, Start::first_whole);
        self.wanted.extract_if(.., |run| run.start <= frame && run.start < oldest).collect()
    }

    fn due(&self, frames: Range<u64>) -> Due {
        Due { takes: self.covering(frames.start).take(2).collect(), frames }
    }

    /// Takes away the runs that are whole once this frame begins.
    pub fn take_due(&mut self, frame: u64) -> Vec<Due> {
        let whole = Vec::from_iter(self.wanted.extract_if(.., |run| run.end <= frame));
        whole.into_iter().map(|frames| self.due(frames)).collect()
    }

    /// Takes away all that is wanted of a process that has ended within this frame. It also tells whether that lacks frames.
    pub fn take_rest(&mut self, frame: u64, has_failed: bool) -> (Vec<Due>, bool) {
        let lacks = |run: &Range<u64>| run.end != NEVER || run.start >= frame;
        let lacks_frames = self.wanted.iter().chain(&self.later).any(lacks);
        // The frame of an error is worth having even if it never ended.
        let end = if self.makes_one_file() { frame } else { frame + 1 };
        let mut runs = Vec::from_iter(self.wanted.drain(..).map(|run| run.start..run.end.min(end)));
        let is_numbered =
            |frame| matches!(&self.choice, Choice::Frames(set) if set.contains(glreel_stream::FrameNumber(frame)));
        if self.history > Some(0) && (has_failed || self.makes_one_file()) && frame > 0 && !is_numbered(frame - 1) {
            runs.push(self.reach_back(frame)..frame);
        }
        (self.later, self.history) = Default::default();
        (runs.into_iter().filter(|run| !run.is_empty()).map(|frames| self.due(frames)).collect(), lacks_frames)
    }

    /// Whether each take is still of use. With `may_renumber`, frame 0 may yet prove to be all of the run so far.
    pub fn uses(&self, frame: u64, may_renumber: bool) -> Vec<bool> {
        let mut used = vec![false; self.starts.len()];
        let firsts = self.wanted.iter().map(|run| run.start).chain(self.trigger.map(|_| frame + 1));
        firsts.flat_map(|first| self.covering(first).take(2)).for_each(|at| used[at] = true);
        if let Some(history) = self.history {
            used[self.covering(frame.saturating_sub(history)).next().unwrap_or(0)..].fill(true);
        }
        if let Some(newest) = used.last_mut() {
            *newest |= self.is_feeding && !self.later.is_empty();
        }
        if may_renumber && matches!(&self.choice, Choice::Frames(set) if set.first().0 == 0) {
            self.covering(0).for_each(|at| used[at] = true);
        }
        used
    }

    /// Starts again, as frame 0 has just ended in a new way. Only a take that began in frame 0 is numbered rightly.
    pub fn renumber(&mut self, had_triggered: bool) -> Vec<bool> {
        let had_wanted = !std::mem::take(&mut self.wanted).is_empty();
        self.list_runs();
        self.open_runs(1);
        if self.choice.takes_triggers() && (had_wanted || had_triggered || self.trigger.is_some()) {
            self.trigger = Some((0, Instant::now()));
        } else if had_wanted && !self.makes_one_file() {
            self.wanted.push(0..1);
        }
        self.starts.iter().map(|start| start.frame == 0).collect()
    }

    /// How the library is to record this frame.
    pub fn mode(&self, frame: u64) -> Mode {
        let mut mode = Mode::CHOOSING;
        mode.set(Mode::WAITING, self.starts.is_empty());
        mode.set(Mode::WARY, self.is_wary());
        mode.set(Mode::AWAITS_ERROR, self.awaits_error);
        // Any frame may prove to be among the last.
        mode.set(Mode::DIGESTS, self.history > Some(0) || self.wanted.iter().any(|run| run.contains(&frame)));
        let is_uncovered = self.wanted.iter().any(|run| !self.is_covered(run.start));
        mode.set(
            Mode::ARMED,
            is_uncovered || self.roll_urgency(frame) > 0 || self.trigger.is_some() && !self.is_covered(frame + 1),
        );
        mode
    }

    /// The frame before which the program has to pause next.
    pub fn next_pause(&self, frame: u64) -> u64 {
        if self.trigger.is_some() || self.roll_urgency(frame) > 0 {
            return 0;
        }
        let edges = self.wanted.iter().map(|run| if run.start > frame { run.start } else { run.end });
        let opening = self.later.front().map(|run| run.start.saturating_sub(LEAD_IN));
        // Any number but the last makes the program pause when its frames are numbered afresh.
        let is_idle = self.starts.is_empty() && !self.makes_one_file();
        edges.chain(opening).min().unwrap_or(NEVER).min(NEVER - u64::from(!is_idle))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a program that is always at rest, and gives each file's frames with where its takes start.
    fn files(choice: Choice, frames: u64, trigger_at: u64) -> Vec<(Range<u64>, Vec<u64>)> {
        let start = |frame| Start { frame, is_at_edge: true, time: Instant::now(), pause: Duration::from_secs(60) };
        let (mut plan, mut files) = (Plan::new(choice), Vec::new());
        let mut keep = |plan: &Plan, due: Vec<Due>| {
            files.extend(
                due.into_iter().map(|it| (it.frames, it.takes.iter().map(|&at| plan.starts[at].frame).collect())),
            );
        };
        plan.starts.extend(plan.starts_with_process().then(|| start(0)));
        for frame in 1..=frames {
            if frame == trigger_at {
                plan.trigger(frame - 1);
            }
            let (pauses, due) = (frame >= plan.next_pause(frame - 1), plan.take_due(frame));
            keep(&plan, due);
            if pauses {
                if plan.need(frame, true) != Need::None {
                    plan.starts.push(start(frame));
                }
                plan.answer_trigger(frame);
                assert_eq!(plan.take_missed(frame), []);
            }
            let mut used = plan.uses(frame, false).into_iter();
            plan.starts.retain(|_| used.next().unwrap());
        }
        let (due, _) = plan.take_rest(frames, true);
        keep(&plan, due);
        files
    }

    #[test]
    fn only_early_frames_have_the_whole_run_as_a_spare() {
        let frames = |text: &str| files(Choice::Frames(text.parse().unwrap()), 100, 0);
        assert_eq!(frames("0,3,50-52"), [(0..1, vec![0]), (3..4, vec![3, 0]), (50..53, vec![50])]);
        assert_eq!(frames("98-last"), [(98..100, vec![98])]);
        assert_eq!(frames("last"), [(99..100, vec![0])]);
    }

    #[test]
    fn a_trigger_reaches_back_only_if_asked_to() {
        let on_demand = |last| files(Choice::OnDemand { per_trigger: 2, on_error: false, last }, 100, 40);
        assert_eq!(on_demand(0), [(40..42, vec![40])]);
        assert_eq!(on_demand(5), [(35..42, vec![0]), (95..100, vec![0])]);
    }
}
