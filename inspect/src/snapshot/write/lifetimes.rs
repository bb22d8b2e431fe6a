//! What is alike for every class of object: its label, and living on after it was deleted.

use glreel_gl_api::{Class, enums::*};
use glreel_state_model::Object;
use glreel_stream::{compose::Arg, emit};
use rustc_hash::FxHashSet;

use crate::snapshot::writer::Writer;

const CONTAINERS: [Class; 4] = [Class::Framebuffer, Class::VertexArray, Class::TransformFeedback, Class::Pipeline];
const PROGRAMS: [Class; 4] = [Class::Program, Class::Shader, Class::AssemblyProgram, Class::FragmentShader];
const RESOURCES: [Class; 4] = [Class::Texture, Class::Renderbuffer, Class::Sampler, Class::Buffer];

/// The classes that can be bound or attached. Containers come first, as they may be all that holds the others.
fn classes() -> impl Iterator<Item = Class> {
    CONTAINERS.into_iter().chain([Class::Query]).chain(PROGRAMS).chain(RESOURCES)
}

/// A deleted object keeps its name in the set-up, unless another that is kept has it too.
pub fn rename_deleted(writer: &mut Writer) {
    for class in classes() {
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
    for class in classes().chain([Class::DisplayList, Class::Sync]) {
        for object in writer.objects(class) {
            let (Some(label), name) = (object.label(), writer.name(object.id())) else { continue };
            writer.enter_owner(object);
            match class {
                Class::Sync => emit!(writer.out, glObjectPtrLabel(name, -1, label)),
                _ => emit!(writer.out, glObjectLabel(class.identifier().unwrap_or(GL_NONE), name, -1, label)),
            }
        }
    }
}

/// A delete reaches only the bindings of its own context, so one in the set-up's leaves the program's as they are.
pub fn delete(writer: &mut Writer) {
    for (class, delete) in classes().filter_map(|class| Some((class, class.deleter()?))) {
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
