//! Program pipelines.

use glreel_gl_api::Cmd;
use glreel_gl_api::enums::*;
use glreel_state_model::restore::STAGES;
use glreel_state_model::{Object, Point};
use glreel_stream::emit;

use crate::glsl::has_stage;
use crate::snapshot::writer::Writer;

pub fn create(writer: &mut Writer, pipeline: &Object) {
    let name = writer.generate(pipeline, Cmd::glGenProgramPipelines);
    if !pipeline.is_created() {
        return;
    }
    let name_at = |point| pipeline.bound(point).map_or(0, |program| writer.name(program));
    let active = name_at(Point::ActiveProgram);
    let stages = STAGES
        .map(|(shader_type, bit)| (has_stage(writer.caps(), shader_type), bit, name_at(Point::Stage { shader_type })));
    // The model takes a program binary to have every stage, even those that no bit may name here.
    let of_all = stages.iter().find(|&&(exists, ..)| !exists).map_or(0, |&(.., program)| program);
    emit!(writer.out, glUseProgramStages(name, GL_ALL_SHADER_BITS, of_all));
    for (_, bit, program) in stages.into_iter().filter(|&(exists, _, program)| exists && program != of_all) {
        emit!(writer.out, glUseProgramStages(name, bit, program));
    }
    if active != 0 {
        emit!(writer.out, glActiveShaderProgram(name, active));
    }
}
