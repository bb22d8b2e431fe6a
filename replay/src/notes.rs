//! The program's own failures, in the driver's words, with repeats counted.

use glreel_gl_api::Cmd;
use glreel_stream::{CallNumber, FrameNumber, Place};
use serde::{Deserialize, Serialize};

/// A program can fail in endless ways, and the first ones are the ones to mend.
const MAX_DISTINCT: usize = 100;

/// A call that raised a GL error in the capture, or a compile or link that fails.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Note {
    /// The command.
    pub function: String,
    /// What failed, in one line. A log follows on further lines.
    pub text: String,
    /// How often it happened.
    pub count: u64,
    /// The call at which it first happened.
    pub first_call: CallNumber,
    /// The frame of the first call.
    pub frame: FrameNumber,
}

#[derive(Default)]
pub struct Notes {
    pub all: Vec<Note>,
}

impl Notes {
    /// Once the list is full, one last note counts all the failures that are not in it.
    pub fn add(&mut self, place: Place, cmd: Cmd, text: String) {
        let known = self.all.iter().position(|note| note.function == cmd.name() && note.text == text);
        if let Some(note) = self.all.get_mut(known.unwrap_or(MAX_DISTINCT)) {
            note.count += 1;
            return;
        }
        let text = if self.all.len() < MAX_DISTINCT { text } else { "this and later failures are not listed".into() };
        self.all.push(Note { function: cmd.name().into(), text, count: 1, first_call: place.call, frame: place.frame });
    }
}
