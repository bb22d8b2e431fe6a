//! What `glreel capture` asks of the library. The options travel as variables: in the program's environment on
//! Linux, and in a file beside the library on Windows.

use std::{collections::BTreeMap, env};

use glreel_stream::{FrameEnd, FrameNumber, FrameSet};

use crate::FOLDER_VARIABLE;

/// The file that holds the variables, one `NAME=value` to a line.
pub const FILE: &str = "glreel-capture.txt";

pub type Variables = BTreeMap<String, String>;

const DIGESTS_VARIABLE: &str = "GLREEL_DIGESTS";
const SAMPLES_VARIABLE: &str = "GLREEL_SAMPLES";
const RECONCILE_VARIABLE: &str = "GLREEL_RECONCILE";
/// Holds the frames as a user types them, or the fields of a [`Demand`].
const FRAMES_VARIABLE: &str = "GLREEL_FRAMES";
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
    OnDemand(Demand),
}

/// What chooses frames while the program runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Demand {
    /// How many whole frames follow each trigger, or 0 if there are no triggers. Where there are, and glreel's input is a
    /// terminal, the program gets no input from it.
    pub per_trigger: u32,
    /// Whether the frame of the first GL error is wanted. With no triggers, recording stops after it.
    pub on_error: bool,
}

impl Choice {
    fn text(&self) -> String {
        let frames = match self {
            Self::Frames(frames) => frames,
            Self::OnDemand(Demand { per_trigger, on_error }) => return format!("{per_trigger} {on_error}"),
        };
        let run = |(FrameNumber(first), FrameNumber(last))| match (first, last) {
            // Any frame may prove to be the last.
            (u64::MAX, _) => "0-last".to_owned(),
            (_, u64::MAX) => format!("{first}-last"),
            _ => format!("{first}-{last}"),
        };
        Vec::from_iter(frames.runs().into_iter().map(run)).join(",")
    }

    fn parse(text: &str) -> Option<Self> {
        let Some((per_trigger, on_error)) = text.split_once(' ') else { return text.parse().ok().map(Self::Frames) };
        Some(Self::OnDemand(Demand { per_trigger: per_trigger.parse().ok()?, on_error: on_error.parse().ok()? }))
    }
}

pub fn variables_in_environment() -> Variables {
    let variables =
        env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    variables.filter(|(name, _)| name.starts_with("GLREEL_")).collect()
}

pub fn file_text(variables: &Variables) -> String {
    variables.iter().map(|(name, value)| format!("{name}={value}\n")).collect()
}

pub fn parse_file(text: &str) -> Variables {
    text.lines().filter_map(|line| line.split_once('=')).map(|(name, value)| (name.into(), value.into())).collect()
}

impl Options {
    pub fn demand(&self) -> Option<Demand> {
        if let Some(Choice::OnDemand(demand)) = self.choice { Some(demand) } else { None }
    }

    /// Every variable is set, so that none is inherited from an outer capture.
    pub fn variables(&self, folder: &str) -> Variables {
        let flag = |set: bool| u8::from(set).to_string();
        let variables = [
            (FOLDER_VARIABLE, folder.to_owned()),
            (MAP_TRACKING_VARIABLE, env::var(MAP_TRACKING_VARIABLE).unwrap_or_default()),
            (DIGESTS_VARIABLE, flag(self.digests)),
            (SAMPLES_VARIABLE, flag(self.samples && self.choice.is_none())),
            (RECONCILE_VARIABLE, flag(self.reconcile)),
            (FRAMES_VARIABLE, self.choice.as_ref().map(Choice::text).unwrap_or_default()),
            (FRAME_END_VARIABLE, self.frame_end.map(|end| end.to_string()).unwrap_or_default()),
        ];
        variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    pub fn from_variables(variables: &Variables) -> Self {
        let variable = |name| variables.get(name).map_or("", String::as_str);
        Self {
            digests: variable(DIGESTS_VARIABLE) == "1",
            samples: variable(SAMPLES_VARIABLE) == "1",
            reconcile: variable(RECONCILE_VARIABLE) == "1",
            choice: Choice::parse(variable(FRAMES_VARIABLE)),
            frame_end: variable(FRAME_END_VARIABLE).parse().ok(),
        }
    }
}

/// Whether the user wants persistent maps compared, and not tracked by the kernel.
pub fn compares_maps(variables: &Variables) -> bool {
    variables.get(MAP_TRACKING_VARIABLE).is_some_and(|value| value == "compare")
}
