//! The open takes of one process. Carries out the plan on them, and delivers the frames that they hold.

use std::io;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use glreel_link::frame_counter::{Ended, FrameCounter};
use glreel_link::mailbox::NEVER;
use glreel_stream::event::{Event, SurfaceKind};
use glreel_stream::{Call, CallNumber, Ending, FrameEnd, Record};

use super::news::{Delivery, News, Piece};
use super::plan::{Choice, Due, Plan, Start};
use super::take::{Heading, Take};

/// A program may finish or read back as it loads, and swap only later. So frames that end in another way than a swap are
/// held back for this long.
const TIME_TO_SWAP: Duration = Duration::from_secs(2);

pub struct Takes {
    pub plan: Plan,
    /// One for each of the plan's starts.
    open: Vec<Take>,
    heading: Heading,
    news: Sender<News>,
    /// The pieces that are yet to be delivered, and when the latest was made.
    held: Vec<Piece>,
    held_since: Instant,
    /// Whether the process has made a double-buffered window.
    expects_swaps: bool,
}

impl Takes {
    pub fn new(choice: Choice, frame_end: Option<FrameEnd>, heading: Heading, news: Sender<News>) -> io::Result<Self> {
        let (plan, held_since) = (Plan::new(choice), Instant::now());
        let mut takes =
            Self { plan, open: Vec::new(), heading, news, held: Vec::new(), held_since, expects_swaps: false };
        if takes.plan.starts_with_process() {
            takes.open.push(Take::new(&takes.heading, frame_end)?);
            takes.plan.starts.push(Start { frame: 0, is_at_edge: true, time: held_since, pause: Duration::ZERO });
        }
        Ok(takes)
    }

    fn tell(&self, news: News) {
        let _ = self.news.send(news);
    }

    pub fn is_complete(&self) -> bool {
        self.plan.is_over() && self.held.is_empty()
    }

    pub fn next_pause(&self, counter: &FrameCounter) -> u64 {
        self.plan.next_pause(counter.frame()).min(NEVER - u64::from(!self.held.is_empty()))
    }

    /// A take whose set-up is yet to be written.
    pub fn begin(&self, counter: &FrameCounter, call: CallNumber) -> io::Result<Take> {
        let frame_end = Some(counter.end()).filter(|_| counter.is_settled() || counter.frame() > 0);
        let mut take = Take::new(&self.heading, frame_end)?;
        take.begin_set_up(call, counter.frame());
        Ok(take)
    }

    pub fn add(&mut self, mut take: Take, frame: u64, is_at_edge: bool) {
        take.end_set_up();
        self.plan.starts.push(Start { frame, is_at_edge, time: Instant::now(), pause: take.pause });
        self.open.push(take);
    }

    #[inline(always)]
    pub fn copy(&mut self, record: &Record, uses_counts: bool, lists_accumulate: bool) {
        self.open.iter_mut().for_each(|take| take.copy(record, uses_counts, lists_accumulate));
    }

    pub fn note(&mut self, event: &Event) {
        self.expects_swaps |=
            matches!(event, Event::SurfaceCreated { kind: SurfaceKind::Window, format, .. } if format.double_buffered);
    }

    #[cold]
    pub fn failed(&mut self, call: &Call, frame: u64) {
        if self.plan.error(frame) {
            self.tell(News::FirstError { cmd: call.cmd, call: call.place.call, frame });
        }
    }

    fn retain(&mut self, kept: &[bool]) {
        let [mut of_starts, mut of_takes] = [kept.iter(), kept.iter()];
        self.plan.starts.retain(|_| of_starts.next() == Some(&true));
        self.open.retain(|_| of_takes.next() == Some(&true));
    }

    /// Turns frames that are due into pieces. `goes_on` tells which takes are of use after that.
    fn hold(&mut self, all: Vec<Due>, goes_on: &[bool], ending: Ending) {
        for (at, Due { frames, takes }) in all.iter().enumerate() {
            let recording = |&take: &usize| {
                let is_last = !goes_on[take] && !all[at + 1..].iter().any(|later| later.takes.contains(&take));
                let Start { frame, is_at_edge, .. } = self.plan.starts[take];
                self.open[take].recording(is_at_edge && frame == frames.start, ending, is_last)
            };
            let mut recordings = Vec::from_iter(takes.iter().map(recording));
            recordings.sort_by_key(|recording| !recording.shortfalls.is_empty());
            let mut recordings = recordings.into_iter();
            match recordings.next() {
                Some(recording) => {
                    self.held.push(Piece { frames: frames.clone(), recording, spare: recordings.next() })
                }
                None => self.tell(News::Missed(
                    frames.clone(),
                    "they were numbered otherwise when they began; give --frame-end",
                )),
            }
            self.held_since = Instant::now();
        }
        self.retain(goes_on);
    }

    pub fn frame_ended(&mut self, Ended { is_renumbered }: Ended, counter: &FrameCounter) {
        if is_renumbered {
            let is_void = self.plan.makes_one_file() || self.plan.takes_triggers();
            let had_triggered = is_void && !std::mem::take(&mut self.held).is_empty();
            let kept = self.plan.renumber(had_triggered);
            self.retain(&kept);
        }
        let due = self.plan.take_due(counter.frame());
        if !due.is_empty() || !self.open.is_empty() {
            self.hold(due, &self.plan.uses(counter.frame(), !counter.is_settled()), Ending::default());
            self.release_held(counter);
        }
    }

    /// Follows a pause, in which a take may have been added.
    pub fn paused(&mut self, counter: &FrameCounter, is_at_edge: bool) {
        if is_at_edge {
            self.plan.answer_trigger(counter.frame()).into_iter().for_each(|frame| self.tell(News::Keeping(frame)));
            for frames in self.plan.take_missed(counter.frame()) {
                self.tell(News::Missed(
                    frames,
                    "a display list or a primitive was open when they began; capture the whole run",
                ));
            }
        }
        self.retain(&self.plan.uses(counter.frame(), !counter.is_settled()));
    }

    fn deliver(&mut self, frame_end: FrameEnd) {
        let mut pieces = std::mem::take(&mut self.held);
        while !pieces.is_empty() {
            let rest = pieces.split_off(if self.plan.makes_one_file() { pieces.len() } else { 1 });
            self.tell(News::Delivery(Delivery { pieces: std::mem::replace(&mut pieces, rest), frame_end }));
        }
    }

    /// Delivers what is whole, unless its frames may yet be numbered afresh.
    pub fn release_held(&mut self, counter: &FrameCounter) {
        let has_waited = || self.held_since.elapsed() >= TIME_TO_SWAP;
        let is_sure = counter.is_settled()
            || if self.plan.takes_triggers() {
                !self.expects_swaps || has_waited()
            } else {
                !self.expects_swaps && has_waited()
            };
        if !self.held.is_empty() && is_sure && (self.plan.is_over() || !self.plan.makes_one_file()) {
            self.deliver(counter.end());
        }
    }

    /// Follows the end of the process. Whether the rest is wanted is known only once every process has ended.
    pub fn close(&mut self, counter: &FrameCounter) {
        if self.plan.takes_triggers() {
            self.deliver(counter.end());
        }
    }

    pub fn finish(mut self, counter: &FrameCounter, ending: Ending) {
        let has_failed = ending.signal.is_some() || ending.status.is_some_and(|status| status != 0);
        let (due, lacks_frames) = self.plan.take_rest(counter.frame(), has_failed);
        self.hold(due, &vec![false; self.open.len()], ending);
        if lacks_frames {
            self.tell(News::EndedEarly(counter.frame()));
        }
        self.deliver(counter.end());
    }
}
