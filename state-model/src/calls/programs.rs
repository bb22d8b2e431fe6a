//! Shaders attached to programs, programs used by pipelines, and the older kinds of program.

use glreel_gl_api::Class;
use glreel_gl_api::enums::*;
use glreel_stream::Call;

use super::names;
use crate::current::{Current, name};
use crate::object::State;
use crate::{Part, Point};

const STAGES: [(u32, u32); 8] = [
    (GL_VERTEX_SHADER, GL_VERTEX_SHADER_BIT),
    (GL_TESS_CONTROL_SHADER, GL_TESS_CONTROL_SHADER_BIT),
    (GL_TESS_EVALUATION_SHADER, GL_TESS_EVALUATION_SHADER_BIT),
    (GL_GEOMETRY_SHADER, GL_GEOMETRY_SHADER_BIT),
    (GL_FRAGMENT_SHADER, GL_FRAGMENT_SHADER_BIT),
    (GL_COMPUTE_SHADER, GL_COMPUTE_SHADER_BIT),
    (GL_TASK_SHADER_NV, GL_TASK_SHADER_BIT_NV),
    (GL_MESH_SHADER_NV, GL_MESH_SHADER_BIT_NV),
];

fn stage_bit(shader_type: u32) -> u32 {
    STAGES.iter().find(|stage| stage.0 == shader_type).map_or(0, |stage| stage.1)
}

pub fn create_from_source(gl: &mut Current, call: &Call) {
    gl.context.next_link_fails = false;
    if let Some(id) = names::create_one(gl, Class::Program, call.result, None) {
        gl.store[id].state = State::Program { stages: stage_bit(call.arg(0)) };
    }
}

pub fn set_attached(gl: &mut Current, call: &Call, attached: bool) {
    if let Some(program) = gl.obtain(Class::Program, name(call, 0)) {
        let shader = if attached { gl.obtain(Class::Shader, name(call, 1)) } else { None };
        gl.store.attach(program, Point::Shader { name: call.arg(1) }, Part::Whole.of(shader));
    }
}

pub fn link(gl: &mut Current, call: &Call, from_binary: bool) {
    let failed = std::mem::take(&mut gl.context.next_link_fails);
    if let Some(id) = gl.obtain(Class::Program, name(call, 0)).filter(|_| !failed) {
        let types = || gl.store[id].bindings.iter().filter_map(|(_, shader)| gl.store[shader.object].target);
        let stages = if from_binary { u32::MAX } else { types().fold(0, |stages, kind| stages | stage_bit(kind)) };
        gl.store[id].state = State::Program { stages };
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
        Some(&State::Program { stages }) => stages,
        _ => 0,
    };
    let mut chosen = STAGES.map(|(shader_type, bit)| (shader_type, bit, program.filter(|_| linked & bit != 0)));
    // Clearing a stage can end a deleted program, so those that take it come first.
    chosen.sort_by_key(|&(.., program)| program.is_none());
    for (shader_type, _, program) in chosen.into_iter().filter(|&(_, bit, _)| call.arg::<u32>(1) & bit != 0) {
        gl.store.attach(pipeline, Point::Stage { shader_type }, Part::Whole.of(program));
    }
}

pub fn set_active(gl: &mut Current, call: &Call) {
    if let Some(pipeline) = gl.obtain(Class::Pipeline, name(call, 0)) {
        let program = gl.obtain(Class::Program, name(call, 1));
        gl.store.attach(pipeline, Point::ActiveProgram, Part::Whole.of(program));
    }
}

pub fn bind_assembly(gl: &mut Current, call: &Call) {
    let (target, name) = (call.arg(0), name(call, 1));
    let program = gl.obtain_for(Class::AssemblyProgram, name, target);
    if program.is_some() || name == 0 {
        gl.bind(Point::AssemblyProgram { target }, program);
    }
}

/// For a call that creates the assembly program that it names, without binding it.
pub fn load_assembly(gl: &mut Current, call: &Call, name_at: usize, target_at: usize) {
    gl.obtain_for(Class::AssemblyProgram, name(call, name_at), call.arg(target_at));
}

pub fn bind_fragment_shader(gl: &mut Current, call: &Call) {
    let shader = gl.obtain(Class::FragmentShader, name(call, 0));
    gl.bind(Point::FragmentShader, shader);
}
