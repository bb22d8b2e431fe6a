//! What the index shows that a replay will lack, or will need.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use glreel_gl_api::{Cmd, Traits};
use glreel_stream::event::Event;
use glreel_stream::{CallNumber, Process};
use serde::Serialize;

use crate::text::Inert;
use crate::text::counted;

/// How many legacy functions the line of text names. JSON has them all.
const LEGACY_NAMED: usize = 3;

/// It displays as one inert line.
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

/// It reads only the index.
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
    seen.into_iter()
        .map(|((function, reason, advice), (first_call, count))| Warning::Gap {
            function,
            count,
            first_call,
            reason,
            advice,
        })
        .collect()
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
