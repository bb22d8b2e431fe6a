//! The calls that set uniforms and the bindings of blocks.

use glreel_gl_api::{Class, Cmd, Family, Traits};
use glreel_stream::Call;
use glreel_stream::event::Resource;

use crate::Point;
use crate::current::{Current, Handler, name};
use crate::program::Link;

/// Hundreds of commands set uniforms, and their parameters tell all that differs.
pub fn route(cmd: Cmd) -> Option<Handler> {
    Some(match cmd {
        Cmd::glUniformHandleui64ARB | Cmd::glUniformHandleui64vARB => |gl, call| set_handles(current_link(gl), call, 0),
        Cmd::glProgramUniformHandleui64ARB | Cmd::glProgramUniformHandleui64vARB => {
            |gl, call| set_handles(named_link(gl, call), call, 1)
        }
        _ if cmd.family() != Family::Uniform || cmd.is(Traits::UNRECORDED) || cmd.canonical() != cmd => return None,
        _ if cmd.is(Traits::DIRECT) => |gl, call| _ = named_link(gl, call).map(|link| link.uniforms.set(call, 1)),
        _ => |gl, call| _ = current_link(gl).map(|link| link.uniforms.set(call, 0)),
    })
}

#[inline]
fn named_link<'a>(gl: &'a mut Current, call: &Call) -> Option<&'a mut Link> {
    let program = gl.find(Class::Program, name(call, 0))?;
    gl.store[program].program_mut()?.link.as_mut()
}

/// With no program in use, the pipeline's active program takes uniforms (GL 4.6 §7.6.1).
#[inline]
fn current_link<'a>(gl: &'a mut Current) -> Option<&'a mut Link> {
    let program = gl.context.bound(Point::Program).or_else(|| match gl.context.bound(Point::Pipeline) {
        Some(pipeline) => gl.store[pipeline].bound(Point::ActiveProgram),
        None => gl.context.bound(Point::ActiveProgram),
    })?;
    gl.store[program].program_mut()?.link.as_mut()
}

fn set_handles(link: Option<&mut Link>, call: &Call, location_at: usize) {
    link.into_iter().for_each(|link| link.uniforms.set_handles(call, location_at));
}

pub fn bind_block(gl: &mut Current, call: &Call, interface: u32) {
    if let Some(link) = named_link(gl, call)
        && let is_block = (|block: &Resource| block.interface == interface && block.numbers == [call.arg::<i32>(1)])
        && (link.is_partial || link.resources.iter().any(is_block))
    {
        link.block_bindings.insert((interface, call.arg(1)), call.arg(2));
    }
}
