//! How a context replays the calls of one command.

use glreel_gl_api::Cmd;

use super::arrays::ArrayChange;
use super::lists::Phase;

#[derive(Clone, Copy)]
pub enum Route {
    /// The command changes nothing that a replay shows.
    Ignored,
    Unrecorded,
    Unsupported,
    Legacy,
    /// The call goes to this command, which may be an alias, with only names to translate and arrays of numbers to check.
    /// From this phase of compiling a display list on, the call may have to be held back.
    Plain(Cmd, Option<ArrayChange>, Phase),
    /// The call goes to this command, with steps before and after it.
    Stepped(Cmd),
}
