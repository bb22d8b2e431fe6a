//! What the index says of the commands in a capture, so that a replay prepares only for what may come.

use glreel_gl_api::Cmd;
use glreel_stream::Process;

pub struct CommandsUsed(Vec<Cmd>);

impl CommandsUsed {
    pub fn of(process: &Process) -> Self {
        Self(process.command_counts().into_keys().filter_map(Cmd::by_name).collect())
    }
}
