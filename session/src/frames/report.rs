//! What a replay did. The field names are the keys of its JSON.

use glreel_replay::{Diagnostic, Picture, Replayer};
use glreel_stream::FrameNumber;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub driver: String,
    pub frames: u64,
    pub calls: u64,
    pub written: u64,
    pub verified: Option<u64>,
    /// The extensions that the captured driver had, and this one lacks.
    pub missing_extensions: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    pub frames_without_picture: Vec<NoPicture>,
    /// Why reading stopped early.
    pub damage: Option<String>,
    #[serde(rename = "loop", skip_serializing_if = "Option::is_none")]
    pub looped: Option<Loop>,
}

#[derive(Serialize, Deserialize)]
pub struct NoPicture {
    pub frame: FrameNumber,
    pub reason: String,
}

#[derive(Serialize, Deserialize)]
pub struct Loop {
    /// The time of each pass, with neither its set-up nor the reading of its pictures.
    pub milliseconds: Vec<f64>,
    pub median_milliseconds: f64,
    pub fastest_milliseconds: f64,
    /// Whether the set-up restores all that the frames use.
    pub start_is_exact: bool,
    /// Whether the pictures of each pass were compared with those of the first.
    pub compared: bool,
    pub differences: Vec<Difference>,
}

#[derive(Serialize, Deserialize)]
pub struct Difference {
    /// Passes count from 0.
    pub pass: usize,
    pub frame: FrameNumber,
}

impl Report {
    /// Gives a frame's picture, or else notes why it has none.
    pub(super) fn keep(&mut self, frame: FrameNumber, picture: Result<Picture, &str>) -> Option<Picture> {
        picture.map_err(|reason| self.frames_without_picture.push(NoPicture { frame, reason: reason.to_owned() })).ok()
    }

    pub(super) fn with_findings_of(self, replayer: &Replayer) -> Self {
        let (driver, missing_extensions) = (replayer.driver(), replayer.missing_extensions());
        Self { driver, missing_extensions, diagnostics: replayer.diagnostics().to_vec(), ..self }
    }

    pub fn is_fine(&self) -> bool {
        let loops_well =
            self.looped.as_ref().is_none_or(|looped| looped.start_is_exact && looped.differences.is_empty());
        loops_well && self.damage.is_none() && self.diagnostics.is_empty() && self.frames_without_picture.is_empty()
    }
}
