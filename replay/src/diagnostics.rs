//! The ways in which a replay may differ from the captured run, with repeats counted.

use std::fmt;

use glreel_stream::{CallNumber, FrameNumber, Place};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize, de::value::Error, de::value::StrDeserializer};

/// Past this many, a diagnostic with a new reason is counted under the latest one of its kind.
const MAX_DISTINCT: usize = 1000;

/// What a [`Diagnostic`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// A frame or readback differs from its digest.
    Differs,
    /// Capture noticed something that it could not record.
    Gap,
    /// A command that is not recorded well enough to replay.
    Unrecorded,
    /// The driver lacks a command or a surface format.
    Unsupported,
    /// A legacy call, in a context that has only the core profile.
    Legacy,
    /// A GL error that the capture did not have.
    GlError,
    /// A GL error in an imported trace, which does not tell whether the program got it too.
    PossibleGlError,
    /// A program that linked in the capture does not link here.
    LinkFailed,
    /// A framebuffer that was complete in the capture is not complete here.
    IncompleteFramebuffer,
    /// A call names an object that no recorded call made.
    UnknownObject,
    /// A call whose recorded data does not fit its arguments.
    Malformed,
    /// A fence or query did not finish in time.
    TimedOut,
    /// A call needs more memory than a limit allows, or than there is.
    TooLarge,
}

/// Prints the kind's name, as JSON and a suite's `allow` have it.
impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

impl Kind {
    fn advice(self) -> &'static str {
        match self {
            Self::Differs => "on the driver that made the capture, look for undefined behaviour or an escaped call",
            Self::Gap | Self::Unrecorded => "upgrade glreel, or hide the extension from the program and capture again",
            Self::Unsupported
            | Self::GlError
            | Self::PossibleGlError
            | Self::LinkFailed
            | Self::IncompleteFramebuffer => "replay on the driver that made the capture, which `glreel info` names",
            Self::Legacy => "replay on a driver with a compatibility profile",
            Self::UnknownObject => "the call that made it may have escaped the capture",
            Self::Malformed => "the file is damaged, so capture again",
            Self::TimedOut => "the driver may have hung",
            Self::TooLarge => "unless the file is damaged, free memory or raise `ulimit -v`, or report the limit",
        }
    }
}

/// One way in which a replay may differ from the captured run. It prints as one sentence.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What the diagnostic is about.
    pub kind: Kind,
    /// The command or window-system function, or words for a record that is no call.
    pub function: String,
    /// What happened. The wording may change between releases.
    pub reason: String,
    /// A next step.
    pub advice: String,
    /// How often it happened.
    pub count: u64,
    /// The call at which it first happened.
    pub first_call: CallNumber,
    /// The frame of the first call.
    pub frame: FrameNumber,
    /// Whether a cut brought the diagnostic along from the replay that the cut was made of.
    #[serde(skip)]
    pub is_inherited: bool,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { function, reason, advice, count, first_call, frame, .. } = self;
        let repeats = if *count > 1 { format!("{count} times, first ") } else { String::new() };
        write!(out, "{function} ({repeats}at call {first_call}, frame {frame}): {reason}; {advice}")
    }
}

#[derive(Clone, Default)]
pub struct Diagnostics {
    /// The place of the record that is being replayed.
    pub place: Place,
    pub all: Vec<Diagnostic>,
    positions: FxHashMap<(Kind, String, String), usize>,
}

impl Diagnostics {
    pub fn replace_all(&mut self, all: Vec<Diagnostic>) {
        let key = |found: &Diagnostic| (found.kind, found.function.clone(), found.reason.clone());
        self.positions = all.iter().map(key).zip(0..).collect();
        self.all = all;
    }

    /// Adds a diagnostic with the usual advice for its kind.
    #[cold]
    pub fn report(&mut self, kind: Kind, function: &str, reason: &str) {
        self.add(kind, function, reason, kind.advice());
    }

    pub fn add(&mut self, kind: Kind, function: &str, reason: &str, advice: &str) {
        self.count(kind, [function, reason, advice], false);
    }

    /// A kind that only a later release knows counts as a gap.
    pub fn inherit(&mut self, kind: &str, function: &str, reason: &str, advice: &str) {
        let kind = Kind::deserialize(StrDeserializer::<Error>::new(kind)).unwrap_or(Kind::Gap);
        self.count(kind, [function, reason, advice], true);
    }

    /// Adds the diagnostics of a later record, which were kept apart until those before it were known.
    pub fn append(&mut self, later: Self) {
        self.place = later.place;
        for Diagnostic { kind, function, reason, advice, count, is_inherited, .. } in later.all {
            (0..count).for_each(|_| self.count(kind, [&function, &reason, &advice], is_inherited));
        }
    }

    /// Whether a call may have done something else here than in the capture.
    pub fn has_lost_call(&self) -> bool {
        self.all.iter().any(|diagnostic| diagnostic.kind != Kind::Differs && !diagnostic.is_inherited)
    }

    fn count(&mut self, kind: Kind, [function, reason, advice]: [&str; 3], is_inherited: bool) {
        let key = (kind, function.to_owned(), reason.to_owned());
        let overflow =
            || self.all.iter().rposition(|other| other.kind == kind).filter(|_| self.all.len() >= MAX_DISTINCT);
        if let Some(position) = self.positions.get(&key).copied().or_else(overflow) {
            self.all[position].count += 1;
            return;
        }
        let (_, function, reason) = key.clone();
        let (first_call, frame, advice) = (self.place.call, self.place.frame, advice.to_owned());
        self.positions.insert(key, self.all.len());
        self.all.push(Diagnostic { kind, function, reason, advice, count: 1, first_call, frame, is_inherited });
    }
}
