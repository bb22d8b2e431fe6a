//! What is to come in a capture, so that a replay prepares only for that.

use std::cell::OnceCell;

use glreel_gl_api::Cmd;
use glreel_stream::{Call, Process};

use super::handles;
use super::lists::{self, Forecast};

pub struct CommandsUsed {
    process: Process,
    pub accumulates: bool,
    pub makes_handles: bool,
    /// Whether there is any call that a display list may have to be split at, other than the call of another list.
    pub may_split_lists: bool,
    lists: OnceCell<Forecast>,
}

impl CommandsUsed {
    /// From the index alone.
    pub fn of(process: &Process) -> Self {
        let used: Vec<_> = process.command_counts().into_keys().filter_map(Cmd::by_name).collect();
        let (accumulates, makes_handles) = (used.contains(&Cmd::glAccum), used.iter().copied().any(handles::makes));
        let may_split_lists = accumulates || makes_handles || used.iter().copied().any(lists::may_hold);
        Self { process: process.clone(), accumulates, makes_handles, may_split_lists, lists: OnceCell::new() }
    }

    pub fn process(&self) -> &Process {
        &self.process
    }

    /// The lists are read when this is first asked.
    pub(super) fn lists(&self, is_always_late: impl Fn(&Call) -> bool) -> &Forecast {
        self.lists.get_or_init(|| Forecast::of(&self.process, is_always_late))
    }
}
