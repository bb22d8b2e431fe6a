//! Compares the calls of two captures, with no driver.
//!
//! Each [`side`] turns its records into [`entry`]s, which hold no address and no name's number. A window of one frame's
//! entries is aligned twice: first without its objects, so that [`pairing`] can learn which object of A is which of B,
//! and then with them.

mod align;
mod arguments;
mod change;
mod client_arrays;
mod entry;
mod events;
mod names;
mod pairing;
mod polls;
mod side;

use anyhow::Result;
use glreel_stream::FrameSet;
use serde::Serialize;

use crate::{Capture, console::Progress, console::note, text::counted};
use align::{Step, align};
pub use change::{Change, Difference, Kind, Line, Site};
use pairing::{Evidence, Pairing};
use side::{Section, Side};

/// What a whole comparison found.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Totals {
    pub same: u64,
    pub added: u64,
    pub removed: u64,
    pub changed: u64,
}

impl Totals {
    pub fn is_equal(&self) -> bool {
        self.added + self.removed + self.changed == 0
    }
}

pub struct CallDiff {
    sides: [Side; 2],
    pairing: Pairing,
    totals: Totals,
    progress: Option<Progress>,
}

impl CallDiff {
    /// Refuses frames that either capture lacks, and notes what the comparison will be unable to see.
    pub fn new(captures: [&Capture; 2], frames: Option<&FrameSet>) -> Result<Self> {
        let has_trace = captures.iter().any(|capture| capture.process().is_ok_and(|it| it.is_imported()));
        let [a, b] = captures.map(|capture| Side::new(capture, frames, !has_trace));
        let mut sides = [a?, b?];
        if let [Some(a), Some(b)] = sides.each_ref().map(Side::frames)
            && !have_frame_in_common(&a, &b)
        {
            let (a, b) = (a.first(), b.first());
            note(format_args!("no frame number is on both sides, so frame {a} is compared with frame {b}"));
            sides.iter_mut().for_each(Side::count_from_first_frame);
        }
        captures.into_iter().try_for_each(tell_blind_spots)?;
        let progress = Some(Progress::new("comparing", sides.iter().map(Side::total).fold(0, u64::saturating_add)));
        Ok(Self { sides, pairing: Pairing::default(), totals: Totals::default(), progress })
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// A bar would garble what is printed to the same terminal.
    pub fn hide_progress(&mut self) {
        self.progress = None;
    }

    /// The changes in the next window of calls, which may be none. It gives `None` after the last window.
    pub fn next_changes(&mut self) -> Result<Option<Vec<Change>>> {
        let sections = [self.sides[0].section()?, self.sides[1].section()?];
        let Some(section) = sections.into_iter().flatten().min() else {
            self.hide_progress();
            return Ok(None);
        };
        let takes_part = sections.map(|own| own == Some(section));
        let is_compared = self.sides.iter().zip(takes_part).any(|(side, takes_part)| takes_part && side.is_compared());
        let goes_on = [self.sides[0].fill(section)?, self.sides[1].fill(section)?];
        if let Some(progress) = &self.progress {
            progress.set(self.sides.iter().map(Side::position).fold(0, u64::saturating_add));
        }
        if self.sides.iter_mut().fold(false, |any, side| side.take_restart() | any) {
            self.pairing = Pairing::default();
        }
        if !is_compared && takes_part != [true; 2] {
            self.sides.iter_mut().for_each(|side| side.consume(usize::MAX));
            return Ok(Some(Vec::new()));
        }
        Ok(Some(self.compare_windows(section, goes_on, is_compared)))
    }

    /// Calls that are not compared still tell which objects belong together.
    fn compare_windows(&mut self, section: Section, goes_on: [bool; 2], is_compared: bool) -> Vec<Change> {
        let windows @ [a, b] = self.sides.each_ref().map(Side::window);
        self.pairing.learn(windows, if section.is_set_up() { Evidence::UniqueCalls } else { Evidence::AllCalls });
        let exact = self.pairing.keys(windows);
        let content = |side: usize, at: usize| windows[side][at].content;
        let topic = |side: usize, at: usize| windows[side][at].topic;
        let function = |side: usize, at: usize| windows[side][at].function;
        let mut steps = align([a.len(), b.len()], &[&|side, at| exact[side][at], &content, &topic, &function]);
        let is_exact = |a: usize, b: usize| exact[0][a] == exact[1][b];
        steps.truncate(align::settled(&steps, goes_on, is_exact));

        let mut changes = Vec::new();
        for &step in steps.iter().filter(|_| is_compared) {
            let change = match step {
                Step::Both(at_a, at_b) if is_exact(at_a, at_b) => None,
                Step::Both(at_a, at_b) => Change::between(&a[at_a], &b[at_b], &self.pairing),
                Step::Removed(at) => Some(Change::removed(&a[at])),
                Step::Added(at) => Some(Change::added(&b[at])),
            };
            *match change.as_ref().map(|change| change.kind) {
                None => &mut self.totals.same,
                Some(Kind::Added) => &mut self.totals.added,
                Some(Kind::Removed) => &mut self.totals.removed,
                Some(Kind::Changed) => &mut self.totals.changed,
            } += 1;
            changes.extend(change.map(|change| Change { frame: self.sides[0].frame_of(section), ..change }));
        }
        self.pairing.forget_guesses();
        for (number, side) in self.sides.iter_mut().enumerate() {
            side.consume(steps.iter().filter(|step| step.has(number)).count());
        }
        changes
    }
}

fn have_frame_in_common(a: &FrameSet, b: &FrameSet) -> bool {
    let starts_within = |one: &FrameSet, other: &FrameSet| one.runs().iter().any(|run| other.contains(run.0));
    starts_within(a, b) || starts_within(b, a)
}

fn tell_blind_spots(capture: &Capture) -> Result<()> {
    let (file, process) = (capture.path().display(), capture.process()?);
    if process.is_cut() {
        note(format_args!(
            "{file}: it is a cut, and the set-up that restores the state before its frames is not compared"
        ));
    }
    let gaps = process.landmarks().filter(|it| matches!(it.event, glreel_stream::event::Event::Gap { .. })).count();
    if gaps > 0 {
        let gaps = counted(gaps as u64, "gap");
        note(format_args!("{file}: warning: it has {gaps}, which `glreel info` lists; what it lacks is not compared"));
    }
    let unknown = process.unknown_command_counts();
    if let Some(function) = unknown.keys().next() {
        let more = crate::text::and_more(unknown.len());
        note(format_args!(
            "{file}: warning: this release does not know {function}{more}, so compares no arguments there"
        ));
    }
    Ok(())
}
