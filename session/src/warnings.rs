//! Tells how a replay, or the state model, may differ from the captured run.

use std::fmt::{self, Display, Formatter};
use std::{cmp::Reverse, collections::BTreeMap};

use glreel_gl_api::{Cmd, Traits};
use glreel_replay::{Diagnostic, Note};
use glreel_state_model::{Doubt, Model};
use glreel_stream::{CallNumber, Process, event::Event};
use serde::Serialize;

use crate::{console::note, text::Inert, text::counted};

/// How many legacy functions the line of text names. JSON has them all.
const LEGACY_NAMED: usize = 3;

/// A warning displays as one inert line.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Warning<'a> {
    /// Capture noticed something that it could not record.
    Gap {
        function: &'a str,
        count: u64,
        first_call: CallNumber,
        reason: &'a str,
        advice: &'a str,
    },
    /// A binding changed with no recorded call. `function` is where that was first seen.
    EscapedCall {
        binding: &'a str,
        function: &'a str,
        count: u64,
        first_call: CallNumber,
        repaired: bool,
    },
    UnrecordedCall(Calls<'a>),
    UnknownCall(Calls<'a>),
    /// The functions that are called most come first.
    LegacyCalls {
        count: u64,
        functions: Vec<Calls<'a>>,
    },
}

#[derive(Serialize)]
pub struct Calls<'a> {
    function: &'a str,
    count: u64,
}

/// Gives what the index shows that a replay will lack, or will need. It reads no record.
pub fn gather(process: &Process) -> Vec<Warning<'_>> {
    let (mut warnings, mut legacy) = (gaps(process), Vec::new());
    warnings.extend(escapes(process));
    for (function, count) in process.unknown_command_counts() {
        warnings.push(Warning::UnknownCall(Calls { function, count }));
    }
    for (function, count) in process.program_command_counts() {
        let Some(cmd) = Cmd::by_name(function) else { continue };
        if cmd.is(Traits::UNRECORDED) {
            warnings.push(Warning::UnrecordedCall(Calls { function, count }));
        }
        if cmd.is(Traits::LEGACY) {
            legacy.push(Calls { function, count });
        }
    }
    if !legacy.is_empty() {
        legacy.sort_by_key(|calls| Reverse(calls.count));
        let count = legacy.iter().map(|calls| calls.count).fold(0, u64::saturating_add);
        warnings.push(Warning::LegacyCalls { count, functions: legacy });
    }
    warnings
}

/// The gaps in order of first appearance, with repeats counted.
fn gaps(process: &Process) -> Vec<Warning<'_>> {
    let mut seen = BTreeMap::new();
    for landmark in process.landmarks() {
        if let Event::Gap { function, reason, advice } | Event::Inherited { function, reason, advice, .. } =
            &landmark.event
        {
            seen.entry((function, reason, advice)).or_insert((landmark.call, 0)).1 += 1;
        }
    }
    let mut seen = Vec::from_iter(seen);
    seen.sort_by_key(|&(_, (first_call, _))| first_call);
    let mut gaps = Vec::new();
    for ((function, reason, advice), (first_call, count)) in seen {
        gaps.push(Warning::Gap { function, count, first_call, reason, advice });
    }
    gaps
}

/// A warning for each binding, in order of first appearance.
fn escapes(process: &Process) -> Vec<Warning<'_>> {
    let (mut escapes, mut positions) = (Vec::new(), BTreeMap::new());
    for landmark in process.landmarks() {
        let Event::Escaped { ref function, ref binding, repaired, .. } = landmark.event else { continue };
        let position = *positions.entry(binding).or_insert(escapes.len());
        match escapes.get_mut(position) {
            Some(Warning::EscapedCall { count, .. }) => *count += 1,
            _ => {
                escapes.push(Warning::EscapedCall { binding, function, count: 1, first_call: landmark.call, repaired })
            }
        }
    }
    escapes
}

impl Display for Calls<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} ({})", Inert(self.function), counted(self.count, "call"))
    }
}

impl Display for Warning<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Gap { function, count, first_call, reason, advice } => {
                let repeats = if *count > 1 { format!("{count} times, first ") } else { String::new() };
                let separator = if advice.is_empty() { "" } else { "; " };
                Inert(format_args!("{function} ({repeats}at call {first_call}): {reason}{separator}{advice}")).fmt(out)
            }
            Self::EscapedCall { binding, function, count, first_call, repaired } => {
                let next = if *repaired {
                    "the missing binds were recorded"
                } else {
                    "the replay may be wrong, so capture again with --reconcile"
                };
                let (binding, function, times) = (Inert(binding), Inert(function), counted(*count, "time"));
                write!(
                    out,
                    "a call that sets {binding} escaped the capture (seen {times}, first before call {first_call}, {function}); {next}"
                )
            }
            Self::UnrecordedCall(calls) => write!(out, "{calls}: not recorded well enough to replay"),
            Self::UnknownCall(calls) => write!(out, "{calls}: unknown to this release; upgrade glreel to replay it"),
            Self::LegacyCalls { count, functions } => {
                let named: Vec<_> = functions.iter().take(LEGACY_NAMED).map(|calls| calls.function).collect();
                write!(out, "{}, which a core profile lacks: {}", counted(*count, "legacy call"), named.join(", "))?;
                match functions.len() - named.len() {
                    0 => Ok(()),
                    more => write!(out, " and {}", counted(more as u64, "more function")),
                }
            }
        }
    }
}

/// The note for a capture that [`glreel_replay::draws_only_offscreen`].
pub const ONLY_OFFSCREEN: &str = "the window is never drawn to, so the framebuffer that was stands for each frame";

pub fn tell_diagnostics(process: &Process, diagnostics: &[Diagnostic]) {
    let legacy = gather(process).into_iter().filter(|warning| matches!(warning, Warning::LegacyCalls { .. }));
    legacy.for_each(|warning| note(format_args!("note: {warning}")));
    diagnostics.iter().for_each(|diagnostic| note(format_args!("warning: {diagnostic}")));
}

pub fn tell_notes(notes: &[Note]) {
    for Note { function, text, count, first_call, frame, .. } in notes {
        let repeats = if *count > 1 { format!("{count} times, first ") } else { String::new() };
        let mut lines = text.lines();
        let heading = lines.next().unwrap_or_default();
        note(format_args!("note: {function} ({repeats}at call {first_call}, frame {frame}): {heading}"));
        lines.for_each(|line| note(format_args!("  {line}")));
    }
}

pub fn tell_lone_frames([a, b]: [u64; 2]) {
    note(format_args!("note: each side has one frame, so frame {a} of A is compared with frame {b} of B"));
}

/// A report on the tracked state gives this note. It is no finding, as it holds for every trace.
pub fn tell_if_imported(process: &Process) {
    if process.is_imported() {
        note("note: apitrace records no GL errors, so a call counts as a success unless the program checked it");
    }
}

#[derive(Serialize)]
pub struct ModelDoubt {
    first_call: CallNumber,
    reason: &'static str,
}

pub fn doubts(model: &Model) -> Vec<ModelDoubt> {
    let reason = |doubt| match doubt {
        Doubt::UnknownCommand => "this release does not know the command",
        Doubt::UnknownContext => "a context was created twice, or used while it did not exist",
        Doubt::ErrorInList => "a display list raised an error, and the capture does not tell which of its calls did",
        Doubt::EndlessList => "display lists call one another for longer than the limit of 1,048,576 calls",
        Doubt::HugeRange => "a range of names is too large to list: the limit is 131,072 objects",
        Doubt::HugeProgram => "a program has more uniforms than the limit of 131,072",
        Doubt::RejectedRange => "a multi-bind rejected a range by a limit that the capture does not tell",
    };
    model.doubts().map(|(doubt, first_call)| ModelDoubt { first_call, reason: reason(doubt) }).collect()
}

pub fn tell_doubts(doubts: &[ModelDoubt]) {
    doubts.iter().for_each(|doubt| note(format_args!("warning: {doubt}")));
}

impl Display for ModelDoubt {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "the tracked state may be wrong from call {}: {}", self.first_call, self.reason)
    }
}
