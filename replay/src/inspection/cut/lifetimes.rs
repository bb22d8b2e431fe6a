//! What is alike for every class of object: its label, and living on after it was deleted.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::Object;
use glreel_stream::compose::Arg;
use glreel_stream::emit;
use rustc_hash::FxHashSet;

use super::snapshot::Snapshot;

/// Each with what labels know it as, and its delete. Containers come first, as they may be all that holds the others.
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
pub fn rename_deleted(snapshot: &mut Snapshot) {
    for (class, ..) in CLASSES {
        let (deleted, alive): (Vec<_>, Vec<_>) =
            snapshot.objects(class).into_iter().partition(|object| object.is_deleted());
        let mut taken: FxHashSet<_> = alive.iter().map(|object| (object.owner(), object.name())).collect();
        for object in deleted.into_iter().filter(|object| !taken.insert((object.owner(), object.name()))) {
            let spare = snapshot.spare_name();
            snapshot.renamed.insert(object.id(), spare);
        }
    }
}

pub fn label(snapshot: &mut Snapshot) {
    let others = [(Class::DisplayList, GL_DISPLAY_LIST), (Class::Sync, GL_NONE)];
    for (class, kind) in CLASSES.into_iter().map(|(class, kind, _)| (class, kind)).chain(others) {
        for object in snapshot.objects(class) {
            let (Some(label), name) = (object.label(), snapshot.name(object.id())) else { continue };
            snapshot.enter_owner(object);
            match class {
                Class::Sync => emit!(snapshot.out, glObjectPtrLabel(name, -1, label)),
                _ => emit!(snapshot.out, glObjectLabel(kind, name, -1, label)),
            }
        }
    }
}

/// A delete reaches only the bindings of its own context, so one in the set-up's leaves the program's as they are.
pub fn delete(snapshot: &mut Snapshot) {
    for (class, _, delete) in CLASSES {
        for object in snapshot.objects(class).into_iter().filter(|object: &&Object| object.is_deleted()) {
            match snapshot.group_of(object).filter(|_| class == Class::Framebuffer) {
                Some(group) => snapshot.enter_group(group),
                None => snapshot.enter_owner(object),
            }
            let name = snapshot.name(object.id()) as u32;
            match delete.info().params.len() {
                1 => snapshot.out.call(delete, &[name.into()]),
                _ => snapshot.out.call(delete, &[1.into(), Arg::array([name])]),
            }
        }
    }
}
