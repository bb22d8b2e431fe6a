//! Shaders, the programs that link them, programs used by pipelines, and the older kinds of program.

use std::sync::Arc;

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_stream::Call;

use super::names;
use crate::current::{Current, name};
use crate::object::State;
use crate::program::{Code, Link, LinkedShader, Program, STAGES, Shader, Varyings};
use crate::uniforms::Uniforms;
use crate::{Binding, Doubt, ObjectId, Point};

fn stage_bit(shader_type: u32) -> u32 {
    STAGES.iter().find(|stage| stage.0 == shader_type).map_or(0, |stage| stage.1)
}

fn joined<'a>(texts: impl Iterator<Item = &'a [u8]>) -> Arc<str> {
    // A driver's compiler stops at a zero byte, even within a counted length.
    let bytes: Vec<_> = texts.flatten().copied().take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into()
}

fn shader<'a>(gl: &'a mut Current, name: u64) -> Option<&'a mut Shader> {
    let id = gl.find(Class::Shader, name)?;
    if let State::Shader(shader) = &mut gl.store[id].state { Some(shader) } else { None }
}

fn program<'a>(gl: &'a mut Current, call: &Call) -> Option<&'a mut Program> {
    let id = gl.find(Class::Program, name(call, 0))?;
    gl.store[id].program_mut()
}

pub fn set_source(gl: &mut Current, call: &Call) {
    if let Some(shader) = shader(gl, name(call, 0)) {
        shader.source = Some(joined(call.texts(2)));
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
    if let Some(program) = program(gl, call) {
        let names = call.texts(2).map(|name| String::from_utf8_lossy(name).into()).collect();
        program.varyings = Some(Varyings { names, buffer_mode: call.arg(3) });
    }
}

/// Any link, even a failed one, loses what the last one left (GL 4.6 §7.3).
fn finish_link(gl: &mut Current, call: &Call, id: ObjectId, shaders: Option<Vec<LinkedShader>>) {
    let outcome = gl.context.next_link.take().filter(|outcome| u64::from(outcome.program) == gl.store[id].name);
    let Some(program) = gl.store[id].program_mut() else { return };
    let succeeded = outcome.as_ref().map(|outcome| outcome.linked);
    if succeeded != Some(false) {
        // A binary does not tell its stages, so it is taken to have all of them.
        let of_shaders = |shaders: &[LinkedShader]| shaders.iter().fold(0, |all, one| all | stage_bit(one.shader_type));
        program.stages = shaders.as_deref().map_or(u32::MAX, of_shaders);
    }
    let (resources, is_partial) = outcome.map(|outcome| (outcome.resources, outcome.partial)).unwrap_or_default();
    let (uniforms, varyings) = (Uniforms::new(&resources, is_partial), program.varyings.clone());
    if uniforms.is_cut {
        gl.doubts.raise(Doubt::HugeProgram, call.place.call);
    }
    program.link = Some(Link { succeeded, shaders, varyings, resources, is_partial, uniforms, ..Link::default() });
}

pub fn create_from_source(gl: &mut Current, call: &Call) {
    let Some(id) = names::create_one(gl, Class::Program, call.result, None) else { return };
    let has_many = call.cmd.canonical() == Cmd::glCreateShaderProgramv;
    let source = if has_many { joined(call.texts(2)) } else { joined(std::iter::once(call.text(1))) };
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

/// Mirrors a call that creates the assembly program that it names, without binding it.
pub fn load_assembly(gl: &mut Current, call: &Call, name_at: usize, target_at: usize) {
    gl.obtain_for(Class::AssemblyProgram, name(call, name_at), call.arg(target_at));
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
        gl.store[id].state = State::Assembly(joined(std::iter::once(call.text(target_at + 3))));
    }
}
