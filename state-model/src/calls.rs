//! The effect of GL calls: a module for each family of objects, and one table that leads to them.

pub mod attribute_stacks;
mod bindings;
mod buffers;
pub mod framebuffers;
pub mod lists;
mod multi_bind;
mod names;
pub mod programs;
mod routes;
mod texture_storage;
mod textures;
mod uniforms;
pub mod vertex_arrays;

use std::sync::LazyLock;

use glreel_gl_api::{Class, Cmd, Meaning};
use glreel_stream::Call;

use crate::current::Current;

pub type Handler = fn(&mut Current, &Call);

/// `None` for a command that changes nothing that the model has.
#[inline]
pub fn handler(cmd: Cmd) -> Option<Handler> {
    static HANDLERS: LazyLock<Box<[Option<Handler>]>> = LazyLock::new(|| {
        Cmd::all()
            .map(|cmd| {
                routes::route(cmd.canonical())
                    .or_else(|| crate::settings::route(cmd.canonical()))
                    .or_else(|| creating(cmd))
            })
            .collect()
    });
    HANDLERS[cmd.index()]
}

/// Any command of `GL_EXT_direct_state_access`, even a query, creates the object that it names.
fn creating(cmd: Cmd) -> Option<Handler> {
    if !cmd.info().providers().any(|provider| provider == "GL_EXT_direct_state_access") {
        return None;
    }
    let has_target = cmd.position("target") == Some(1);
    Some(match cmd.info().params.first()?.meaning {
        Meaning::Name(Class::Texture) if has_target => |gl, call| _ = textures::Via::NameAndTarget.subject(gl, call),
        Meaning::Name(Class::AssemblyProgram) if has_target => |gl, call| programs::load_assembly(gl, call, 0, 1),
        Meaning::Name(Class::Buffer | Class::Framebuffer | Class::Renderbuffer | Class::VertexArray) => {
            names::create_by_use
        }
        _ => return None,
    })
}

#[test]
fn no_route_is_lost_to_an_alias() {
    for cmd in Cmd::all().filter(|&cmd| routes::route(cmd).is_some() && !glreel_gl_api::bindings::binds(cmd)) {
        assert_eq!(cmd.canonical(), cmd);
    }
}
