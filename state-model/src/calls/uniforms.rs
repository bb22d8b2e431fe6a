//! The calls that set uniforms and the bindings of blocks.

use glreel_gl_api::{Class, Cmd, Meaning, Traits};
use glreel_stream::Call;
use glreel_stream::event::Resource;

use crate::current::{Current, Handler, name};
use crate::program::Link;
use crate::{ObjectId, Point};

/// There are hundreds of them, and their parameters tell all that differs.
pub fn route(cmd: Cmd) -> Option<Handler> {
    match cmd {
        Cmd::glUniformHandleui64ARB | Cmd::glUniformHandleui64vARB => return Some(set_current_handles),
        Cmd::glProgramUniformHandleui64ARB | Cmd::glProgramUniformHandleui64vARB => return Some(set_named_handles),
        _ => {}
    }
    let at = cmd.info().params.iter().position(|param| param.meaning == Meaning::Location)?;
    let form = cmd.name().strip_prefix(if at == 0 { "glUniform" } else { "glProgramUniform" })?;
    let sets_numbers = form.starts_with(['1', '2', '3', '4']) || form.starts_with("Matrix");
    (sets_numbers && !cmd.is(Traits::UNRECORDED) && cmd.canonical() == cmd).then_some(if at == 0 {
        set_current
    } else {
        set_named
    })
}

#[inline]
fn link<'a>(gl: &'a mut Current, program: Option<ObjectId>) -> Option<&'a mut Link> {
    gl.store[program?].program_mut()?.link.as_mut()
}

/// With no program in use, the pipeline's active one takes them (GL 4.6 §7.6.1).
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
        && let is_it = (|block: &Resource| block.interface == interface && block.numbers == [call.arg::<i32>(1)])
        && (link.is_partial || link.resources.iter().any(is_it))
    {
        link.block_bindings.insert((interface, call.arg(1)), call.arg(2));
    }
}
