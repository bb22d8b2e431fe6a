//! What the index says of the commands in a capture, so that a replay prepares only for what may come.

use glreel_gl_api::{Class, Cmd, Meaning, Traits};
use glreel_stream::Process;

use super::{handles, lists};

pub struct CommandsUsed {
    deleted: Vec<Class>,
    pub accumulates: bool,
    pub makes_handles: bool,
    /// Whether there is any call that a display list may have to be split at, other than the call of another list.
    pub may_split_lists: bool,
}

/// Shaders and programs draw their names from one pool.
fn pool(class: Class) -> Class {
    if class == Class::Shader { Class::Program } else { class }
}

impl CommandsUsed {
    pub fn of(process: &Process) -> Self {
        let used: Vec<_> = process.command_counts().into_keys().filter_map(Cmd::by_name).collect();
        let params = used.iter().filter(|cmd| cmd.is(Traits::DELETES)).flat_map(|cmd| cmd.info().params);
        let deleted =
            params.filter_map(|param| if let Meaning::Name(class) = param.meaning { Some(class) } else { None });
        let (accumulates, makes_handles) = (used.contains(&Cmd::glAccum), used.iter().copied().any(handles::makes));
        let may_split_lists = accumulates || makes_handles || used.iter().copied().any(lists::may_hold);
        Self { deleted: deleted.map(pool).collect(), accumulates, makes_handles, may_split_lists }
    }

    /// Whether a name of this class may come to mean another object.
    pub fn deletes(&self, class: Class) -> bool {
        self.deleted.contains(&pool(class))
    }
}
