//! Shaders, the programs that link them, their uniforms, pipelines, and the older kinds of program.

use std::sync::Arc;

use glreel_gl_api::{Class, Cmd, Family, Traits, enums::*};
use glreel_stream::{Call, event::Resource};

use super::names;
use crate::current::{Current, Handler, name};
use crate::program::{Code, Link, LinkedShader, Program, STAGES, Shader, Varyings};
use crate::{Binding, Doubt, ObjectId, Point, budget::Budget, object::State, uniforms::Uniforms};

fn joined<'a>(gl: &mut Current, texts: impl Iterator<Item = &'a [u8]>) -> Arc<str> {
    // A driver's compiler stops at a zero byte, even within a counted length.
    let bytes: Vec<_> = texts.flatten().copied().take_while(|&byte| byte != 0).collect();
    let text = String::from_utf8_lossy(&bytes);
    gl.charge(text.len());
    text.into()
}

fn shader<'a>(gl: &'a mut Current, name: u64) -> Option<&'a mut Shader> {
    let id = gl.find(Class::Shader, name)?;
    if let State::Shader(shader) = &mut gl.store[id].state { Some(shader) } else { None }
}

#[inline]
fn program<'a>(gl: &'a mut Current, call: &Call) -> Option<&'a mut Program> {
    let id = gl.find(Class::Program, name(call, 0))?;
    gl.store[id].program_mut()
}

pub fn set_source(gl: &mut Current, call: &Call) {
    let source = joined(gl, call.texts(2));
    if let Some(shader) = shader(gl, name(call, 0)) {
        shader.source = Some(source);
    }
}

pub fn compile(gl: &mut Current, call: &Call) {
    if let Some(shader) = shader(gl, name(call, 0)) {
        shader.compiled = shader.source.clone().map(Code::Source);
    }
}

pub fn load_binary(gl: &mut Current, call: &Call) {
    for name in call.elements(1) {
        if let Some(shader) = shader(gl, name) {
            *shader = Shader { source: None, compiled: Some(Code::Binary) };
        }
    }
}

pub fn parameter(gl: &mut Current, call: &Call) {
    match (program(gl, call), call.arg(1), call.arg::<i32>(2)) {
        (Some(program), GL_PROGRAM_SEPARABLE, value @ 0..=1) => program.separable = value != 0,
        (Some(program), GL_PROGRAM_BINARY_RETRIEVABLE_HINT, value @ 0..=1) => program.binary_retrievable = value != 0,
        _ => {}
    }
}

pub fn set_varyings(gl: &mut Current, call: &Call) {
    let names = call.texts(2).map(|name| String::from_utf8_lossy(name).into()).collect();
    let varyings = Varyings { names, buffer_mode: call.arg(3) };
    gl.charge(varyings.bytes());
    if let Some(program) = program(gl, call) {
        program.varyings = Some(varyings);
    }
}

/// Any link, even a failed one, loses what the last one left (GL 4.6 §7.3).
fn finish_link(gl: &mut Current, call: &Call, id: ObjectId, shaders: Option<Vec<LinkedShader>>) {
    let outcome = gl.context.next_link.take().filter(|&(program, _)| u64::from(program) == gl.store[id].name);
    let Some(program) = gl.store[id].program_mut() else { return };
    let link = outcome.map(|(_, link)| link).unwrap_or_default();
    if link.succeeded != Some(false) {
        let bit = |shader_type| STAGES.iter().find(|stage| stage.0 == shader_type).map_or(0, |stage| stage.1);
        let of_shaders = |shaders: &[LinkedShader]| shaders.iter().fold(0, |all, one| all | bit(one.shader_type));
        // A binary does not tell its stages, so it is taken to have all of them.
        program.stages = shaders.as_deref().map_or(u32::MAX, of_shaders);
    }
    let uniforms = Uniforms::new(&link.resources, link.is_partial);
    if uniforms.is_cut {
        gl.doubts.raise(Doubt::HugeProgram, call.place.call);
    }
    let bytes = program.link.insert(Link { shaders, varyings: program.varyings.clone(), uniforms, ..link }).bytes();
    gl.charge(bytes);
}

pub fn create_from_source(gl: &mut Current, call: &Call) {
    let Some(id) = names::create_one(gl, Class::Program, call.result, None) else { return };
    let has_many = call.cmd.canonical() == Cmd::glCreateShaderProgramv;
    let source = if has_many { joined(gl, call.texts(2)) } else { joined(gl, std::iter::once(call.text(1))) };
    gl.store[id].state = State::Program(Box::new(Program { separable: has_many, ..Program::default() }));
    let shader = LinkedShader { name: 0, shader_type: call.arg(0), code: Some(Code::Source(source)) };
    finish_link(gl, call, id, Some(vec![shader]));
}

pub fn set_attached(gl: &mut Current, call: &Call, attached: bool) {
    if let Some(program) = gl.obtain(Class::Program, name(call, 0)) {
        let shader = if attached { gl.obtain(Class::Shader, name(call, 1)) } else { None };
        gl.store.attach(program, Point::Shader { name: call.arg(1) }, Binding::whole(shader));
    }
}

pub fn link(gl: &mut Current, call: &Call, from_binary: bool) {
    let Some(id) = gl.obtain(Class::Program, name(call, 0)) else { return };
    let shaders = gl.store[id].bindings().map(|(_, binding)| &gl.store[binding.object]).map(|object| LinkedShader {
        name: object.name,
        shader_type: object.target.unwrap_or(GL_NONE),
        code: if let State::Shader(shader) = &object.state { shader.compiled.clone() } else { None },
    });
    let shaders = (!from_binary).then(|| shaders.collect());
    finish_link(gl, call, id, shaders);
}

/// Hundreds of commands set uniforms, and their parameters tell all that differs.
pub fn route_uniform(cmd: Cmd) -> Option<Handler> {
    Some(match cmd {
        Cmd::glUniformHandleui64ARB | Cmd::glUniformHandleui64vARB => |gl, call| set_handles(current_link(gl), call, 0),
        Cmd::glProgramUniformHandleui64ARB | Cmd::glProgramUniformHandleui64vARB => {
            |gl, call| set_handles(named_link(gl, call), call, 1)
        }
        _ if cmd.family() != Family::Uniform || cmd.is(Traits::UNRECORDED) || cmd.canonical() != cmd => return None,
        _ if cmd.is(Traits::DIRECT) => |gl, call| set_uniform(named_link(gl, call), call, 1),
        _ => |gl, call| set_uniform(current_link(gl), call, 0),
    })
}

type BudgetedLink<'a> = Option<(&'a mut Link, &'a mut Budget)>;

#[inline]
fn named_link<'a>(gl: &'a mut Current, call: &Call) -> BudgetedLink<'a> {
    let program = gl.find(Class::Program, name(call, 0))?;
    gl.store.link_mut(program)
}

/// With no program in use, the pipeline's active program takes uniforms (GL 4.6 §7.6.1).
#[inline]
fn current_link<'a>(gl: &'a mut Current) -> BudgetedLink<'a> {
    let program = gl.context.bound(Point::Program).or_else(|| match gl.context.bound(Point::Pipeline) {
        Some(pipeline) => gl.store[pipeline].bound(Point::ActiveProgram),
        None => gl.context.bound(Point::ActiveProgram),
    })?;
    gl.store.link_mut(program)
}

#[inline]
fn set_uniform(link: BudgetedLink, call: &Call, location_at: usize) {
    link.and_then(|(link, budget)| link.uniforms.set(call, location_at, budget));
}

fn set_handles(link: BudgetedLink, call: &Call, location_at: usize) {
    link.into_iter().for_each(|(link, budget)| link.uniforms.set_handles(call, location_at, budget));
}

pub fn bind_block(gl: &mut Current, call: &Call, interface: u32) {
    if let Some((link, _)) = named_link(gl, call)
        && let is_block = (|block: &Resource| block.interface == interface && block.numbers == [call.arg::<i32>(1)])
        && (link.is_partial || link.resources.iter().any(is_block))
    {
        link.block_bindings.insert((interface, call.arg(1)), call.arg(2));
    }
}

/// A stage that the program has no code for is left with no program (GL 4.6 §7.4).
pub fn use_stages(gl: &mut Current, call: &Call) {
    if gl.is_missing_in_list(Class::Pipeline, name(call, 0)) || gl.is_missing_in_list(Class::Program, name(call, 2)) {
        return;
    }
    let Some(pipeline) = gl.obtain(Class::Pipeline, name(call, 0)) else { return };
    let program = gl.obtain(Class::Program, name(call, 2));
    let linked = match program.map(|id| &gl.store[id].state) {
        Some(State::Program(program)) => program.stages,
        _ => 0,
    };
    let mut chosen = STAGES.map(|(shader_type, bit)| (shader_type, bit, program.filter(|_| linked & bit != 0)));
    // Clearing a stage can end a deleted program, so those that take it come first.
    chosen.sort_by_key(|&(.., program)| program.is_none());
    for (shader_type, _, program) in chosen.into_iter().filter(|&(_, bit, _)| call.arg::<u32>(1) & bit != 0) {
        gl.store.attach(pipeline, Point::Stage { shader_type }, Binding::whole(program));
    }
}

pub fn set_active(gl: &mut Current, call: &Call) {
    if let Some(pipeline) = gl.obtain(Class::Pipeline, name(call, 0)) {
        let program = gl.obtain(Class::Program, name(call, 1));
        gl.store.attach(pipeline, Point::ActiveProgram, Binding::whole(program));
    }
}

/// The target stands at position `target_at`, after the name if there is one. The text is the last parameter.
pub fn set_assembly_text(gl: &mut Current, call: &Call, target_at: usize) {
    let target = call.arg(target_at);
    let id = match target_at {
        0 => gl.context.bound(Point::AssemblyProgram { target }),
        _ => gl.obtain_for(Class::AssemblyProgram, name(call, 0), target),
    };
    if id.is_some() || matches!(target, GL_VERTEX_PROGRAM_ARB | GL_FRAGMENT_PROGRAM_ARB) {
        let id = id.unwrap_or_else(|| gl.default_object(Class::AssemblyProgram, Some(target)));
        gl.store[id].state = State::Assembly(joined(gl, std::iter::once(call.text(target_at + 3))));
    }
}
