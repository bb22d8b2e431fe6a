//! apitrace's way to name calls: `30`, `10-90`, `10-`, `*`, any of them with `/STEP` or `/KIND`, a bare kind, or `@FILE`.

use std::str::FromStr;

use glreel_gl_api::{Cmd, Traits};
use glreel_stream::Record;
use serde::{Deserialize, Serialize};

use super::player::is_swap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallSet(Vec<Range>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Range {
    first: u64,
    last: u64,
    step: u64,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Kind {
    Any,
    Frame,
    /// Swaps, and binds of a framebuffer.
    RenderTarget,
    Draw,
}

const ALL: Range = Range { first: 0, last: u64::MAX, step: 1, kind: Kind::Any };

impl Kind {
    fn named(name: &str) -> Option<Self> {
        match name {
            "frame" => Some(Self::Frame),
            "rendertarget" | "fbo" => Some(Self::RenderTarget),
            "render" | "draw" => Some(Self::Draw),
            _ => None,
        }
    }

    fn holds(self, record: &Record) -> bool {
        let cmd = if let Record::Call(call) = record { Some(call.cmd) } else { None };
        let binds_framebuffer = |cmd: Cmd| {
            matches!(cmd.canonical(), Cmd::glBindFramebuffer | Cmd::glBindFramebufferEXT | Cmd::glBindFramebufferOES)
        };
        match self {
            Self::Any => true,
            Self::Frame => is_swap(record),
            Self::RenderTarget => is_swap(record) || cmd.is_some_and(binds_framebuffer),
            Self::Draw => cmd.is_some_and(|cmd| cmd.is(Traits::APITRACE_DRAW)),
        }
    }
}

impl Range {
    fn parse(text: &str) -> Option<Self> {
        if let Some(kind) = Kind::named(text) {
            return Some(Self { kind, ..ALL });
        }
        let (span, divisor) = text.split_once('/').unwrap_or((text, "1"));
        let (first, last) = match span.split_once('-') {
            None if span == "*" => (ALL.first, ALL.last),
            None => (span.parse().ok()?, span.parse().ok()?),
            Some((first, "")) => (first.parse().ok()?, ALL.last),
            Some((first, last)) => (first.parse().ok()?, last.parse().ok()?),
        };
        let range = match Kind::named(divisor) {
            Some(kind) => Self { first, last, step: 1, kind },
            None => Self { first, last, step: divisor.parse().ok()?, kind: Kind::Any },
        };
        (first <= last && range.step > 0).then_some(range)
    }
}

fn ranges(text: &str) -> Result<Vec<Range>, String> {
    let range = |word| {
        Range::parse(word).ok_or_else(|| match word {
            "-1" => "piglit passes that when `apitrace dump` finds no swap in the trace".to_owned(),
            _ => format!("{word:?} is none of N, A-B, A- and *, with or without /STEP, /frame, /fbo or /draw"),
        })
    };
    text.split(',').flat_map(str::split_whitespace).map(range).collect()
}

impl FromStr for CallSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut all = Vec::new();
        for part in text.split(',') {
            all.extend(match part.strip_prefix('@') {
                Some(path) => {
                    let text = std::fs::read_to_string(path).map_err(|error| format!("cannot read {path}: {error}"))?;
                    ranges(text.trim_start_matches('\u{feff}'))?
                }
                None => ranges(part)?,
            });
        }
        if all.is_empty() { Err("it names no call".to_owned()) } else { Ok(Self(all)) }
    }
}

impl CallSet {
    pub fn frames() -> Self {
        Self(vec![Range { kind: Kind::Frame, ..ALL }])
    }

    pub fn union(sets: &[Self]) -> Option<Self> {
        (!sets.is_empty()).then(|| Self(sets.iter().flat_map(|set| set.0.iter().copied()).collect()))
    }

    pub fn contains(&self, record: &Record) -> bool {
        let call = record.place().call.0;
        self.0.iter().any(|&Range { first, last, step, kind }| {
            (first..=last).contains(&call) && (call - first).is_multiple_of(step) && kind.holds(record)
        })
    }

    pub fn last(&self) -> u64 {
        self.0.iter().map(|range| range.last).max().unwrap_or_default()
    }
}
