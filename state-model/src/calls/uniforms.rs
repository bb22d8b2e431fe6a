//! The calls that set uniforms and the bindings of blocks.

use glreel_gl_api::{Class, Cmd, Family, Traits};
use glreel_stream::Call;
use glreel_stream::event::Resource;

use crate::current::{Current, Handler, name};
use crate::program::Link;
use crate::{ObjectId, Point};

/// Hundreds of commands set uniforms, and their parameters tell all that differs.
pub fn route(cmd: Cmd) -> Option<Handler> {
    Some(match cmd {
        Cmd::glUniformHandleui64ARB | Cmd::glUniformHandleui64vARB => set_current_handles,
        Cmd::glProgramUniformHandleui64ARB | Cmd::glProgramUniformHandleui64vARB => set_named_handles,
        _ if cmd.family() != Family::Uniform || cmd.is(Traits::UNRECORDED) || cmd.canonical() != cmd => return None,
        _ if cmd.is(Traits::DIRECT) => set_named,
        _ => set_current,
    })
}

#[inline]
fn link<'a>(gl: &'a mut Current, program: Option<ObjectId>) -> Option<&'a mut Link> {
    gl.store[program?].program_mut()?.link.as_mut()
}

/// With no program in use, the pipeline's active program takes uniforms (GL 4.6 §7.6.1).
#[inline]
fn current_link<'a>(gl: &'a mut Current) -> Option<&'a mut Link> {
    let program = gl.context.bound(Point::Program).or_else(|| match gl.context.bound(Point::Pipeline) {
        Some(pipeline) => gl.store[pipeline].bound(Point::ActiveProgram),
        None => gl.context.bound(Point::ActiveProgram),
    });
    link(gl, program)
}

fn set_current(gl: &mut Current, call: &Call) {
    if let Some(link) = current_link(gl) {
        link.uniforms.set(call, 0);
    }
}

fn set_current_handles(gl: &mut Current, call: &Call) {
    if let Some(link) = current_link(gl) {
        link.uniforms.set_handles(call, 0);
    }
}

fn set_named_handles(gl: &mut Current, call: &Call) {
    if let Some(link) = link(gl, gl.find(Class::Program, name(call, 0))) {
        link.uniforms.set_handles(call, 1);
    }
}

fn set_named(gl: &mut Current, call: &Call) {
    if let Some(link) = link(gl, gl.find(Class::Program, name(call, 0))) {
        link.uniforms.set(call, 1);
    }
}

pub fn bind_block(gl: &mut Current, call: &Call, interface: u32) {
    if let Some(link) = link(gl, gl.find(Class::Program, name(call, 0)))
        && let is_block = (|block: &Resource| block.interface == interface && block.numbers == [call.arg::<i32>(1)])
        && (link.is_partial || link.resources.iter().any(is_block))
    {
        link.block_bindings.insert((interface, call.arg(1)), call.arg(2));
    }
}
