//! Shaders, programs and pipelines, and what a context keeps of the programs that it uses.

mod assembly;
mod linker;

use std::collections::BTreeSet;

use glreel_gl_api::{Class, Cmd, enums::*};
use glreel_state_model::{Context, Object, ObjectId, Point, ShareGroupId, restore::STAGES};
use glreel_stream::{compose::Arg, emit};

use crate::snapshot::journal::programs::Programs;
use crate::snapshot::probe::uniforms::{Selected, Uniforms};
use crate::snapshot::writer::{Writer, describe};
use crate::{glsl::has_stage, lookup::program_of_stage, snapshot::journal::Journal, snapshot::probe::uniforms};
use linker::Linker;

/// The last context to be set that has a program in use, other than through a pipeline.
fn last_user<'a>(writer: &Writer<'a>, program: ObjectId) -> Option<&'a Context> {
    let uses = |context: &&Context| context.bindings().any(|(_, binding)| binding.object == program);
    writer.used_contexts().into_iter().rfind(uses)
}

/// A program whose last link failed runs its earlier executable wherever it was in use already (GL 4.6 §7.3).
fn is_in_use(writer: &Writer, program: ObjectId) -> bool {
    let has_it = |pipeline: &&Object| pipeline.bindings().any(|(_, binding)| binding.object == program);
    last_user(writer, program).is_some() || writer.objects(Class::Pipeline).iter().any(has_it)
}

fn set_uniforms(writer: &mut Writer, program: &Object, uniforms: &Uniforms) {
    let name = writer.name(program.id());
    uniforms.known.restore(writer.out, name);
    if !uniforms.is_whole {
        writer.fall_short(describe(program), "neither the capture nor this driver lists its uniforms");
    }
}

fn create_pipeline(writer: &mut Writer, pipeline: &Object) {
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

fn create_group<'a>(journal: &Programs, group: ShareGroupId, writer: &mut Writer<'a>) {
    let (programs, shaders) = (writer.objects_in(Class::Program, group), writer.objects_in(Class::Shader, group));
    let mut linker = Linker::new(journal, group);
    let start = |object: &&'a Object| {
        let program = journal.program(object);
        let earlier = program.earlier.as_ref().filter(|_| is_in_use(writer, object.id()));
        (*object, earlier.map(|(link, _)| link).or(program.link.as_ref()), earlier.map(|(_, values)| values))
    };
    let mut starts: Vec<_> = programs.iter().map(start).collect();
    // A shader's name may be a program's by now. In the order of the links, each name is free when it is needed.
    starts.sort_by_key(|(_, link, _)| link.map_or(u64::MAX, |link| link.order));
    for &(object, link, earlier_values) in &starts {
        writer.enter_group(group);
        linker.create(writer, object, link.map(|link| &**link));
        match earlier_values {
            Some(values) => set_uniforms(writer, object, values),
            None => {
                let values = uniforms::read(writer.inspector, object, link.and_then(|link| link.partly_listed()));
                set_uniforms(writer, object, &values);
            }
        }
    }
    writer.objects_in(Class::Pipeline, group).into_iter().for_each(|object| create_pipeline(writer, object));
    if programs.is_empty() && shaders.is_empty() && journal.includes(group).is_empty() {
        return;
    }
    writer.enter_group(group);
    for &(object, link, earlier_values) in &starts {
        let applied = link.map(|link| &link.options);
        match earlier_values {
            None => linker.prepare_next_link(writer, object, applied),
            Some(_) if last_user(writer, object.id()).is_none() => linker.fail_again(writer, object),
            Some(_) => {}
        }
    }
    linker.leave_only(writer, &shaders);
    programs.iter().for_each(|program| linker::set_attached(writer, program, true));
}

/// A program that did not link cannot be put to use, so its failure has to come after that.
fn fail_in_use(journal: &Programs, context: &Context, writer: &mut Writer) {
    let group = context.share_group();
    let bound: BTreeSet<_> = context
        .bindings()
        .filter(|(point, _)| matches!(point, Point::Program | Point::Stage { .. } | Point::ActiveProgram))
        .filter_map(|(_, binding)| writer.model.object(binding.object).map(Object::name))
        .collect();
    for object in bound.into_iter().filter_map(|name| writer.model.find(context.id(), Class::Program, name)) {
        let is_last = last_user(writer, object.id()).is_some_and(|last| last.id() == context.id());
        if is_last && journal.program(object).earlier.is_some() {
            let shaders = writer.objects_in(Class::Shader, group);
            let mut linker = Linker::resume(journal, group, &writer.objects_in(Class::Program, group), &shaders);
            linker::set_attached(writer, object, false);
            linker.fail_again(writer, object);
            linker.leave_only(writer, &shaders);
            linker::set_attached(writer, object, true);
        }
    }
}

fn select_subroutines(journal: &Programs, context: &Context, writer: &mut Writer) {
    let live = writer.inspector.live;
    let Some(selected) = live.in_program(context.id(), Selected::read) else {
        return writer.fall_short(format!("the subroutines of context {}", context.id().0), "they cannot be read");
    };
    for (stage, indices) in selected.0 {
        let Some(object) = program_of_stage(writer.model, context, stage) else { continue };
        let program = journal.program(object);
        let link = program.earlier.as_ref().map(|(link, _)| link).or(program.link.as_ref());
        let resources = link.map_or(&[][..], |link| link.resources());
        let indices = uniforms::subroutines_as_captured(live, context.id(), (object, resources), stage, indices);
        emit!(writer.out, glUniformSubroutinesuiv(stage, indices.len(), Arg::array(indices)));
    }
}

pub fn create(journal: &Journal, writer: &mut Writer) {
    let (programs, usage) = (&journal.programs, writer.usage);
    for (hash, link) in programs.binaries().filter(|(hash, _)| usage.binaries.contains(hash)) {
        if let Some(&group) = usage.groups.get(&link.group).or(usage.groups.first()) {
            writer.enter_group(group);
            let mut linker = Linker::new(programs, group);
            linker.take_binary(writer, hash, link);
            linker.clean_up(writer);
        }
    }
    usage.groups.iter().for_each(|&group| create_group(programs, group, writer));
    assembly::create(&journal.assembly, writer);
    assembly::create_fragment_shaders(&journal.fragment_shaders, writer);
}

/// Sets what a context keeps of the programs that it has bound.
pub fn set(journal: &Journal, context: &Context, writer: &mut Writer) {
    assembly::set(&journal.assembly, context, writer);
    assembly::set_fragment_shaders(&journal.fragment_shaders, context, writer);
    if journal.programs.selects_subroutines {
        select_subroutines(&journal.programs, context, writer);
    }
    fail_in_use(&journal.programs, context, writer);
}
