//! A finding, and a list of them in which repeats are counted.

use glreel_gl_api::Cmd;
use glreel_stream::{CallNumber, FrameNumber, Place};
use rustc_hash::FxHashMap;
use serde::Serialize;

/// Text from a file can vary without end, so past this many findings a new one counts under the last of its kind.
const MAX_DISTINCT: usize = 4096;

/// The gravest kind comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    DamagedFile,
    IncompleteFile,
    EscapedCall,
    Gap,
    UnrecordedCall,
    UnknownCall,
    NoContext,
    DeletedName,
    ForeignName,
    CompileFailed,
    LinkFailed,
    NoProgram,
    IncompleteFramebuffer,
    GlError,
    UnknownUniform,
    Leak,
    LegacyCall,
}

/// A finding about the file has no function and no place.
#[derive(Clone, Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub function: Option<String>,
    pub count: u64,
    pub first_call: Option<CallNumber>,
    /// Like the reason, it is that of the first call.
    pub frame: Option<FrameNumber>,
    pub reason: String,
    pub advice: String,
}

impl Finding {
    pub fn is_like(&self, other: &Self) -> bool {
        (self.kind, &self.reason, &self.advice) == (other.kind, &other.reason, &other.advice)
    }
}

/// What tells findings of one kind apart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    /// A command and a detail, such as the error. It costs no allocation, as every call of a program may be a finding.
    Command(Cmd, u32),
    /// A function and a detail.
    Text(String, String),
}

#[derive(Clone, Default)]
pub struct Findings {
    pub all: Vec<Finding>,
    positions: FxHashMap<(Kind, Key), usize>,
}

impl Findings {
    /// `explain` gives the reason and the advice, and is only called the first time.
    pub fn add<R: Into<String>, A: Into<String>>(
        &mut self,
        kind: Kind,
        source: Key,
        place: Place,
        explain: impl FnOnce() -> (R, A),
    ) {
        let key = (kind, source);
        let is_full = self.all.len() >= MAX_DISTINCT;
        let overflow = || is_full.then(|| self.all.iter().rposition(|other| other.kind == kind)).flatten();
        if let Some(position) = self.positions.get(&key).copied().or_else(overflow) {
            self.all[position].count += 1;
            return;
        }
        let function = Some(match &key.1 {
            Key::Command(cmd, _) => cmd.name().to_owned(),
            Key::Text(function, _) => function.clone(),
        });
        let ((reason, advice), first_call, frame) = (explain(), Some(place.call), Some(place.frame));
        self.positions.insert(key, self.all.len());
        let (reason, advice) = (reason.into(), advice.into());
        self.all.push(Finding { kind, function, count: 1, first_call, frame, reason, advice });
    }
}
