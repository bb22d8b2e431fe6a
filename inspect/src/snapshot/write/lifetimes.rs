//! What is alike for every class of object: its label, and living on after it was deleted.

use glreel_gl_api::{Class, Cmd, enums::*};
use glreel_state_model::Object;
use glreel_stream::{compose::Arg, emit};
use rustc_hash::FxHashSet;

use crate::snapshot::writer::Writer;

/// Each class, with its enum for labels and its delete. Containers come first, as they may be all that holds the others.
const CLASSES: [(Class, u32, Cmd); 13] = [
    (Class::Framebuffer, GL_FRAMEBUFFER, Cmd::glDeleteFramebuffers),
    (Class::VertexArray, GL_VERTEX_ARRAY, Cmd::glDeleteVertexArrays),
    (Class::TransformFeedback, GL_TRANSFORM_FEEDBACK, Cmd::glDeleteTransformFeedbacks),
    (Class::Pipeline, GL_PROGRAM_PIPELINE, Cmd::glDeleteProgramPipelines),
    (Class::Query, GL_QUERY, Cmd::glDeleteQueries),
    (Class::Program, GL_PROGRAM, Cmd::glDeleteProgram),
    (Class::Shader, GL_SHADER, Cmd::glDeleteShader),
    (Class::AssemblyProgram, GL_NONE, Cmd::glDeleteProgramsARB),
    (Class::FragmentShader, GL_NONE, Cmd::glDeleteFragmentShaderATI),
    (Class::Texture, GL_TEXTURE, Cmd::glDeleteTextures),
    (Class::Renderbuffer, GL_RENDERBUFFER, Cmd::glDeleteRenderbuffers),
    (Class::Sampler, GL_SAMPLER, Cmd::glDeleteSamplers),
    (Class::Buffer, GL_BUFFER, Cmd::glDeleteBuffers),
];

/// A deleted object keeps its name in the set-up, unless another that is kept has it too.
pub fn rename_deleted(writer: &mut Writer) {
    for (class, ..) in CLASSES {
        let (deleted, alive): (Vec<_>, Vec<_>) =
            writer.objects(class).into_iter().partition(|object| object.is_deleted());
        let mut taken: FxHashSet<_> = alive.iter().map(|object| (object.owner(), object.name())).collect();
        for object in deleted.into_iter().filter(|object| !taken.insert((object.owner(), object.name()))) {
            let spare = writer.spare_name();
            writer.renamed.insert(object.id(), spare);
        }
    }
}

pub fn label(writer: &mut Writer) {
    let others = [(Class::DisplayList, GL_DISPLAY_LIST), (Class::Sync, GL_NONE)];
    for (class, kind) in CLASSES.into_iter().map(|(class, kind, _)| (class, kind)).chain(others) {
        for object in writer.objects(class) {
            let (Some(label), name) = (object.label(), writer.name(object.id())) else { continue };
            writer.enter_owner(object);
            match class {
                Class::Sync => emit!(writer.out, glObjectPtrLabel(name, -1, label)),
                _ => emit!(writer.out, glObjectLabel(kind, name, -1, label)),
            }
        }
    }
}

/// A delete reaches only the bindings of its own context, so one in the set-up's leaves the program's as they are.
pub fn delete(writer: &mut Writer) {
    for (class, _, delete) in CLASSES {
        for object in writer.objects(class).into_iter().filter(|object: &&Object| object.is_deleted()) {
            match writer.group_of(object).filter(|_| class == Class::Framebuffer) {
                Some(group) => writer.enter_group(group),
                None => writer.enter_owner(object),
            }
            let name = writer.name(object.id()) as u32;
            match delete.info().params.len() {
                1 => writer.out.call(delete, &[name.into()]),
                _ => writer.out.call(delete, &[1.into(), Arg::array([name])]),
            }
        }
    }
}
