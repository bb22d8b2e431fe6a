//! Finds the calls that ask again whether the GPU has finished. How many there are depends only on timing.

use glreel_gl_api::{Cmd, enums::*};
use glreel_stream::Call;
use rustc_hash::FxHashMap;

use super::{entry::Entry, names::Id};

/// How many different questions about one object are remembered.
const MAX_QUESTIONS: usize = 8;

pub fn is_poll(call: &Call) -> bool {
    matches!(call.cmd.canonical(), Cmd::glClientWaitSync | Cmd::glTestFenceNV | Cmd::glTestFenceAPPLE)
        || call.cmd.is(glreel_gl_api::Traits::GETS)
            && matches!(
                call.args().named("pname"),
                Some(GL_QUERY_RESULT_AVAILABLE | GL_SYNC_STATUS | GL_FENCE_STATUS_NV | GL_COMPLETION_STATUS_KHR)
            )
}

/// The polls of each object since the last other call that named it.
#[derive(Default)]
pub struct Polls(FxHashMap<Id, Vec<u64>>);

impl Polls {
    pub fn is_repeat(&mut self, call: &Call, entry: &Entry) -> bool {
        if !is_poll(call) {
            if !self.0.is_empty() {
                entry.objects().for_each(|id| drop(self.0.remove(&id)));
            }
            return false;
        }
        let Some(object) = entry.objects().next() else { return false };
        let asked = self.0.entry(object).or_default();
        let is_repeat = asked.contains(&entry.content);
        if !is_repeat && asked.len() < MAX_QUESTIONS {
            asked.push(entry.content);
        }
        is_repeat
    }
}
