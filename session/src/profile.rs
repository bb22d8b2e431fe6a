//! Measures each draw, clear, blit and dispatch of a capture.
//!
//! A survey finds the draws with no driver. Passes then replay them under one meter each, and the report adds them up.

pub mod export;
mod measure;
mod meters;
mod pass;
mod plan;
mod reading;
mod rehearsal;
mod report;
mod results;
mod survey;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
use glreel_replay::{Diagnostic, Options};
use glreel_stream::{FrameSet, Process};
use serde::{Deserialize, Serialize};

use crate::capture::Capture;
use crate::console::note;
use crate::cutting;
use crate::stop::count_before;
use crate::worker::{Handler, Host, Request};
pub use report::{Report, Row, Total, group_path};
pub use results::{CPU, Difference, GPU, Profile, Unavailable};

pub const REQUESTS: &[Handler] = &[Handler::of::<Measure>()];

/// The request for a profile.
#[derive(Serialize, Deserialize)]
pub struct Measure {
    /// Frames that the capture has. With none, every draw is measured.
    pub frames: Option<FrameSet>,
    /// How many passes each time is the median of.
    pub passes: u32,
    /// Globs that pick vendor counters. With none, the first set that the driver can take at once is picked.
    pub counters: Vec<String>,
    pub options: Options,
}

impl Request for Measure {
    type Event = ();
    type Answer = Profile;

    fn serve(self, host: &mut Host) -> Result<Profile> {
        let (capture, frames) = (host.capture()?, self.frames.as_ref());
        let whole = capture.process()?;
        let cut = frames.and_then(|frames| cut_out(&capture, whole, frames, &self.options));
        let (process, mut diagnostics) = cut.unwrap_or_else(|| (whole.clone(), Vec::new()));
        let survey = survey::survey(&process, frames);
        let scope = frames.map_or("the capture".to_owned(), FrameSet::in_words);
        let damage = survey.damage.as_ref().map(|damage| format!(" ({damage})")).unwrap_or_default();
        ensure!(!survey.draws.is_empty(), "there is no draw, clear, blit or dispatch in {scope}{damage}");

        let profile = measure::measure(&process, survey, self.options, self.passes, &self.counters)?;
        pass::merge_diagnostics(&mut diagnostics, &profile.diagnostics);
        Ok(Profile { diagnostics, ..profile })
    }
}

/// Cuts the frames out, if most of each pass would otherwise go on reaching them. Also gives what the full replay found.
fn cut_out(
    capture: &Capture,
    whole: &Process,
    frames: &FrameSet,
    options: &Options,
) -> Option<(Process, Vec<Diagnostic>)> {
    let chosen: u64 = frames.runs().iter().map(|(first, last)| last.0 - first.0 + 1).sum();
    if count_before(&whole.frame_numbers(), frames.last().0 + 1) <= 2 * chosen {
        return None;
    }
    let obstacle = match cutting::temporary(capture, frames, options.clone()) {
        Ok((cut, made)) if made.is_exact() && made.not_restored.is_empty() => return Some((cut, made.diagnostics)),
        Ok(_) => "a cut of the frames would not be exact".to_owned(),
        Err(error) => format!("the frames cannot be cut ({error:#})"),
    };
    note(format_args!("note: {obstacle}, so each pass replays from the start"));
    None
}
