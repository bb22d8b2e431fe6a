//! Program pipelines.

use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_state_model::restore::STAGES;
use glreel_state_model::{Object, Point};
use glreel_stream::compose::Arg;
use glreel_stream::emit;

use crate::inspection::cut::snapshot::Snapshot;

pub fn has_stage(caps: &Caps, shader_type: u32) -> bool {
    match shader_type {
        GL_VERTEX_SHADER | GL_FRAGMENT_SHADER => true,
        GL_GEOMETRY_SHADER => caps.since(32, 32, &["GL_OES_geometry_shader", "GL_EXT_geometry_shader"]),
        GL_TESS_CONTROL_SHADER | GL_TESS_EVALUATION_SHADER => caps.since(
            40,
            32,
            &["GL_ARB_tessellation_shader", "GL_OES_tessellation_shader", "GL_EXT_tessellation_shader"],
        ),
        GL_COMPUTE_SHADER => caps.since(43, 31, &["GL_ARB_compute_shader"]),
        _ => caps.has("GL_NV_mesh_shader") || caps.has("GL_EXT_mesh_shader"),
    }
}

pub fn create(snapshot: &mut Snapshot, pipeline: &Object) {
    snapshot.enter_owner(pipeline);
    let name = snapshot.name(pipeline.id());
    emit!(snapshot.out, glGenProgramPipelines(1, Arg::array([name as u32])));
    if !pipeline.is_created() {
        return;
    }
    let name_at = |point| pipeline.bound(point).map_or(0, |program| snapshot.name(program));
    let active = name_at(Point::ActiveProgram);
    let stages = STAGES.map(|(shader_type, bit)| {
        (has_stage(snapshot.caps(), shader_type), bit, name_at(Point::Stage { shader_type }))
    });
    // The model takes a program binary to have every stage, even those that no bit may name here.
    let of_all = stages.iter().find(|&&(exists, ..)| !exists).map_or(0, |&(.., program)| program);
    emit!(snapshot.out, glUseProgramStages(name, GL_ALL_SHADER_BITS, of_all));
    for (_, bit, program) in stages.into_iter().filter(|&(exists, _, program)| exists && program != of_all) {
        emit!(snapshot.out, glUseProgramStages(name, bit, program));
    }
    if active != 0 {
        emit!(snapshot.out, glActiveShaderProgram(name, active));
    }
}
