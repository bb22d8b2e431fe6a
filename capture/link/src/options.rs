//! What `glreel capture` asks of the library. The options travel as variables: in the program's environment on
//! Linux, and in a file beside the library on Windows.

use std::{collections::BTreeMap, env};

use glreel_stream::FrameEnd;

use crate::FOLDER_VARIABLE;

/// The file that holds the variables, one `NAME=value` to a line.
pub const FILE: &str = "glreel-capture.txt";

pub type Variables = BTreeMap<String, String>;

const DIGESTS_VARIABLE: &str = "GLREEL_DIGESTS";
const SAMPLES_VARIABLE: &str = "GLREEL_SAMPLES";
const RECONCILE_VARIABLE: &str = "GLREEL_RECONCILE";
const FRAME_END_VARIABLE: &str = "GLREEL_FRAME_END";
const MAP_TRACKING_VARIABLE: &str = "GLREEL_MAP_TRACKING";

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether to store a hash of every frame and readback, and not only of a sample of the frames.
    pub digests: bool,
    /// Whether to store that sample.
    pub samples: bool,
    /// Whether to check the bindings before each call from the start, and not only once a bind is seen to escape.
    pub reconcile: bool,
    /// What ends the chosen frames. By default that is told from the program's calls, as a reader does.
    pub frame_end: Option<FrameEnd>,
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
    /// Every variable is set, so that none is inherited from an outer capture.
    pub fn variables(&self, folder: &str) -> Variables {
        let flag = |set: bool| u8::from(set).to_string();
        let variables = [
            (FOLDER_VARIABLE, folder.to_owned()),
            (MAP_TRACKING_VARIABLE, env::var(MAP_TRACKING_VARIABLE).unwrap_or_default()),
            (DIGESTS_VARIABLE, flag(self.digests)),
            (SAMPLES_VARIABLE, flag(self.samples)),
            (RECONCILE_VARIABLE, flag(self.reconcile)),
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
            frame_end: variable(FRAME_END_VARIABLE).parse().ok(),
        }
    }
}

/// Whether the user wants persistent maps compared, and not tracked by the kernel.
pub fn compares_maps(variables: &Variables) -> bool {
    variables.get(MAP_TRACKING_VARIABLE).is_some_and(|value| value == "compare")
}
