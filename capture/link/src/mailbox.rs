//! What the two ends of a ring tell each other beside the records, mostly about the frames that the user wants. The
//! writer looks only where a frame ends.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::*};

/// This bit is set in every answer, so that zeroed memory holds none.
const PRESENT: u64 = 1 << 63;
const RENUMBERED: u64 = 1 << 62;

/// The frame that a trigger chose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Answer {
    pub frame: u64,
    /// Whether frames turned out to end at other calls than was thought, which voids the earlier answers.
    pub renumbered: bool,
}

#[repr(C)]
#[derive(Default)]
pub struct Mailbox {
    answer: AtomicU64,
    /// A surface, or 0.
    last_frame: AtomicU32,
    /// The bits that follow.
    flags: AtomicU32,
}

const TRIGGERED: u32 = 1;
const COMPLETE: u32 = 2;
const ALLOWS_UNUSUAL_CALLS: u32 = 4;

impl Mailbox {
    /// The reader says this at the handover, if the writer's sandbox allows page tracking and barriers.
    pub fn allow_unusual_calls(&self) {
        self.flags.fetch_or(ALLOWS_UNUSUAL_CALLS, Release);
    }

    pub fn allows_unusual_calls(&self) -> bool {
        self.flags.load(Acquire) & ALLOWS_UNUSUAL_CALLS != 0
    }

    /// Says that this surface's front buffer is one more frame, should the process end now.
    pub fn leave_last_frame(&self, surface: u32) {
        self.last_frame.store(surface, Release);
    }

    pub fn withdraw_last_frame(&self, surface: u32) {
        let _ = self.last_frame.compare_exchange(surface, 0, AcqRel, Relaxed);
    }

    pub fn last_frame(&self) -> Option<u32> {
        Some(self.last_frame.load(Acquire)).filter(|&surface| surface != 0)
    }

    pub fn trigger(&self) {
        self.flags.fetch_or(TRIGGERED, Release);
    }

    /// Answers a trigger, if there is one. The trigger is left waiting while the previous answer is unread.
    pub fn answer_with(&self, Answer { frame, renumbered }: Answer) -> bool {
        let asked = self.answer.load(Acquire) == 0 && self.flags.fetch_and(!TRIGGERED, Acquire) & TRIGGERED != 0;
        if asked {
            self.answer.store(PRESENT | if renumbered { RENUMBERED } else { 0 } | frame, Release);
        }
        asked
    }

    pub fn take_answer(&self) -> Option<Answer> {
        let word = self.answer.swap(0, AcqRel);
        (word != 0).then_some(Answer { frame: word % RENUMBERED, renumbered: word & RENUMBERED != 0 })
    }

    /// The writer says this once the last wanted frame has been published.
    pub fn complete(&self) {
        self.flags.fetch_or(COMPLETE, Release);
    }

    pub fn is_complete(&self) -> bool {
        self.flags.load(Acquire) & COMPLETE != 0
    }
}

#[test]
fn a_trigger_is_answered_once_and_waits_for_the_previous_answer_to_be_read() {
    let (mailbox, answer) = (Mailbox::default(), |frame| Answer { frame, renumbered: frame > 0 });
    assert!(!mailbox.answer_with(answer(0)));
    mailbox.trigger();
    assert!(mailbox.answer_with(answer(0)));
    mailbox.trigger();
    assert!(!mailbox.answer_with(answer(1)));
    assert_eq!(mailbox.take_answer(), Some(answer(0)));
    assert!(mailbox.answer_with(answer(2)));
    assert_eq!([mailbox.take_answer(), mailbox.take_answer()], [Some(answer(2)), None]);
}
