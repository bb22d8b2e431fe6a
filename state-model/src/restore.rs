//! The model as calls that would set it again, for the state that needs no driver to be read.
//!
//! This module follows the needs of `glreel cut`, and serves only glreel itself.

mod arrays;
mod attribute_stacks;
mod parameters;
mod programs;
mod readings;
mod settings;

pub use crate::program::STAGES;
pub use arrays::{Feed, arrays, feeds, reset_arrays};
pub use programs::{ProgramValues, UniformReading};
pub use readings::{Ask, Readings};
pub use settings::SettingsWriter;

use glreel_gl_api::{Cmd, Family, Traits, enums::*};
use glreel_stream::Call;

use crate::settings::row::{Kind, Of, Row};
use crate::{settings::matrices, vertex_array::is_capability};

/// Whether the model acts on any call of a command.
pub fn follows(cmd: Cmd) -> bool {
    crate::calls::handler(cmd).is_some()
}

/// Whether a call of a command that the model follows sets a value that it does not keep.
pub fn lacks(call: &Call) -> bool {
    let canonical = call.cmd.canonical();
    let (family, at) = (canonical.family(), usize::from(canonical.is(Traits::DIRECT)));
    match canonical {
        Cmd::glEnable | Cmd::glDisable | Cmd::glEnablei | Cmd::glDisablei => {
            !is_capability(call.arg(0)) && Row::plain(call.arg(0)).is_none_or(|row| row.kind != Kind::Switch)
        }
        Cmd::glEnableClientState | Cmd::glDisableClientState => call.arg::<u32>(0) == GL_PRIMITIVE_RESTART_NV,
        Cmd::glMatrixMode => matrices::position(call.arg(0), 0).is_none(),
        Cmd::glClearColorIiEXT | Cmd::glClearColorIuiEXT | Cmd::glPolygonOffsetEXT => true,
        _ if family == Family::Setting => Row::plain(call.arg(0)).is_none(),
        _ if family == Family::TexEnv => Row::find(Of::Environment(call.arg(at)), call.arg(at + 1)).is_none(),
        _ if family == Family::TexGen => !(GL_S..=GL_Q).contains(&call.arg(at)),
        _ => false,
    }
}
