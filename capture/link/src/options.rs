//! What `glreel capture` asks of the library. The options travel in the program's environment.

use std::env;

use glreel_stream::{FrameEnd, FrameNumber, FrameSet};

const DIGESTS_VARIABLE: &str = "GLREEL_DIGESTS";
const SAMPLES_VARIABLE: &str = "GLREEL_SAMPLES";
const RECONCILE_VARIABLE: &str = "GLREEL_RECONCILE";
/// Holds the frames as a user types them, or `TRIGGER`.
const FRAMES_VARIABLE: &str = "GLREEL_FRAMES";
const TRIGGER: &str = "trigger";
const FRAME_END_VARIABLE: &str = "GLREEL_FRAME_END";
const MAP_TRACKING_VARIABLE: &str = "GLREEL_MAP_TRACKING";

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether to store a hash of every frame and readback, and not only of a sample of the frames.
    pub digests: bool,
    /// Whether to store that sample. A capture with a choice of frames has none.
    pub samples: bool,
    /// Whether to check the bindings before each call from the start, and not only once a bind is seen to escape.
    pub reconcile: bool,
    pub choice: Option<Choice>,
    /// What ends the chosen frames. By default that is told from the program's calls, as a reader does.
    pub frame_end: Option<FrameEnd>,
}

/// The frames that the user wants. The file holds all that comes before them too, and digests of just these.
#[derive(Clone, Debug)]
pub enum Choice {
    /// Recording stops after the last of these frames.
    Frames(FrameSet),
    /// The next whole frame after each trigger. If glreel's input is a terminal, the program gets no input from it.
    Triggered,
}

impl Choice {
    fn text(&self) -> String {
        let Self::Frames(frames) = self else { return TRIGGER.to_owned() };
        let run = |(FrameNumber(first), FrameNumber(last))| match (first, last) {
            // Any frame may prove to be the last.
            (u64::MAX, _) => "0-last".to_owned(),
            (_, u64::MAX) => format!("{first}-last"),
            _ => format!("{first}-{last}"),
        };
        Vec::from_iter(frames.runs().into_iter().map(run)).join(",")
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

impl Options {
    /// Every variable is set, so that none is inherited from an outer capture.
    pub fn variables(&self) -> [(&'static str, String); 5] {
        let flag = |set: bool| u8::from(set).to_string();
        [
            (DIGESTS_VARIABLE, flag(self.digests)),
            (SAMPLES_VARIABLE, flag(self.samples && self.choice.is_none())),
            (RECONCILE_VARIABLE, flag(self.reconcile)),
            (FRAMES_VARIABLE, self.choice.as_ref().map(Choice::text).unwrap_or_default()),
            (FRAME_END_VARIABLE, self.frame_end.map(|end| end.to_string()).unwrap_or_default()),
        ]
    }

    pub fn from_environment() -> Self {
        let frames = variable(FRAMES_VARIABLE);
        Self {
            digests: variable(DIGESTS_VARIABLE) == "1",
            samples: variable(SAMPLES_VARIABLE) == "1",
            reconcile: variable(RECONCILE_VARIABLE) == "1",
            choice: if frames == TRIGGER { Some(Choice::Triggered) } else { frames.parse().ok().map(Choice::Frames) },
            frame_end: variable(FRAME_END_VARIABLE).parse().ok(),
        }
    }
}

/// Whether the user wants persistent maps compared, and not tracked by the kernel.
pub fn compares_maps() -> bool {
    variable(MAP_TRACKING_VARIABLE) == "compare"
}
