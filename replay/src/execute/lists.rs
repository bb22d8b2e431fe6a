//! Display lists. The driver compiles nearly all of a list, but some calls can only be replayed once it runs: GL looks
//! up a name or a uniform location then, and the front and accumulation buffers are ours and not the driver's.
//!
//! Such a call is held back, and splits its list into pieces that the driver compiles as lists of their own. Running
//! the list then takes the pieces and the held calls in turn. A list with no such call is only the driver's.

pub mod compile;
pub mod policy;
pub mod run;

use glreel_gl_api::primitives::{Primitives, list_offsets};
use glreel_gl_api::{Class, Cmd, Meaning, Pass, Traits, dispatch::GL, enums::*, frame};
use glreel_inspect::lookup::names_in;
use glreel_stream::Call;

use crate::names::{Captured, keeps_its_number};

fn is_translated(meaning: Meaning) -> bool {
    matches!(meaning, Meaning::Name(class) if !keeps_its_number(class)) || matches!(meaning, Meaning::NameOf(_))
}

/// Whether a command has a number that depends on the program that it meets, and on that program's latest link.
fn has_linked_number(cmd: Cmd) -> bool {
    let is_linked = |meaning| matches!(meaning, Meaning::Location | Meaning::UniformBlock | Meaning::Subroutine);
    cmd.info().params.iter().any(|param| is_linked(param.meaning))
}

/// Whether a list may have to be split at a command, apart from those that call lists or use the accumulation buffer.
pub fn may_hold(cmd: Cmd) -> bool {
    let is_late = cmd.info().params.iter().any(|param| is_translated(param.meaning))
        || has_linked_number(cmd)
        || frame::selects_color_buffer(cmd)
        || cmd == Cmd::glPopAttrib
        || super::window_buffers::clears_one_buffer(cmd);
    is_late && !cmd.is(Traits::NEVER_LISTED)
}

fn translated_names(call: Call<'_>) -> impl Iterator<Item = (Class, Captured)> {
    let names = names_in(call).filter(|&(_, class, name)| name != 0 && !keeps_its_number(class));
    names.map(|(_, class, name)| (class, Captured(name)))
}

fn has_pixels(cmd: Cmd) -> bool {
    cmd.info().params.iter().any(|param| matches!(param.pass, Pass::Unpack(_)))
}

/// The lists that a `glCallList` or `glCallLists` names.
fn called_lists<'a>(primitives: &Primitives, call: &Call<'a>) -> impl Iterator<Item = u32> + use<'a> {
    let (one, many) = match call.cmd {
        Cmd::glCallList => (Some(call.arg(0)), None),
        _ => {
            let base = if primitives.inside { primitives.list_base() } else { GL.integer(GL_LIST_BASE) as u32 };
            let offsets = list_offsets(call.arg(1), call.data(2)).take(call.arg::<i32>(0).max(0) as usize);
            (None, Some(offsets.map(move |offset| base.wrapping_add(offset))))
        }
    };
    one.into_iter().chain(many.into_iter().flatten())
}
