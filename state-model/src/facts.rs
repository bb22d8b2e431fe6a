//! Bindings and objects as facts: a module for each family, all writing to one kind of sheet.

mod bindings;
mod buffers;
mod framebuffers;
mod programs;
mod sheet;
mod textures;
mod vertex_arrays;

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use rustc_hash::FxHashMap;

use crate::fact::{Argument, Fact, Shape, Subject, Value};
use crate::{Context, Model, Object, Owner};
use sheet::{Abilities, Sheet, ask, boolean, enumerant};
pub(crate) use sheet::{Since, named};

pub(crate) fn of_context(model: &Model, context: &Context, facts: &mut Vec<Fact>) {
    let abilities = Abilities::of([context]);
    let sheet = &mut Sheet::new(model, &abilities, Subject::Context(context.id), facts);
    bindings::of_context(sheet, context);
    framebuffers::of_default(sheet, context);
}

/// Those of contexts, of share groups and of the process, in that order.
pub(crate) fn of_objects(model: &Model, facts: &mut Vec<Fact>) {
    let mut objects: Vec<_> = model.store.iter().collect();
    objects.sort_by_key(|object| {
        let owner = match object.owner {
            Owner::Context(id) => (0, id.0),
            Owner::ShareGroup(id) => (1, id.0),
            Owner::Process => (2, 0),
        };
        (owner, object.class, object.name, object.deleted, object.target)
    });
    let (mut by_owner, out_of_reach) = (FxHashMap::default(), Abilities::of([]));
    for object in objects {
        let abilities = by_owner.entry(object.owner).or_insert_with(|| abilities(model, object.owner));
        let has_name = !object.deleted || model.store.named(object.owner, object.class, object.name) == Some(object.id);
        let abilities = if has_name { &*abilities } else { &out_of_reach };
        of_object(&mut Sheet::new(model, abilities, Subject::Object(object.id), facts), object);
    }
}

fn abilities(model: &Model, owner: Owner) -> Abilities {
    let ids = match owner {
        Owner::Context(id) => vec![id],
        Owner::ShareGroup(id) => model.groups[id.index()].contexts.clone(),
        Owner::Process => Vec::new(),
    };
    Abilities::of(ids.into_iter().filter_map(|id| model.context(id)).filter(|context| context.is_alive()))
}

fn of_object(sheet: &mut Sheet, object: &Object) {
    identity(sheet, object);
    // Most questions would create the object, or fail.
    if !object.created {
        return;
    }
    match object.class {
        Class::Buffer => buffers::of_buffer(sheet, object),
        Class::TransformFeedback => buffers::of_feedback(sheet, object),
        Class::Texture => textures::of_texture(sheet, object),
        Class::Sampler => textures::of_sampler(sheet, object),
        Class::Renderbuffer => framebuffers::of_renderbuffer(sheet, object),
        Class::Framebuffer => framebuffers::of_framebuffer(sheet, object),
        Class::VertexArray => vertex_arrays::of_vertex_array(sheet, object),
        Class::Shader => programs::of_shader(sheet, object),
        Class::Program => programs::of_program(sheet, object),
        Class::Pipeline => programs::of_pipeline(sheet, object),
        Class::AssemblyProgram => programs::of_assembly(sheet, object),
        // Asking would wait for the GPU, or write to a bound query buffer.
        Class::Query => sheet.unknown("GL_QUERY_RESULT", "the GPU counts it", None),
        Class::Sync => sheet.unknown("GL_SYNC_STATUS", "it depends on timing", None),
        _ => {}
    }
}

/// The command that tells whether a name is of this class, and the identifier under which it has a label.
fn tests(class: Class) -> (Option<Cmd>, Option<u32>) {
    match class {
        Class::Buffer => (Some(Cmd::glIsBuffer), Some(GL_BUFFER)),
        Class::Texture => (Some(Cmd::glIsTexture), Some(GL_TEXTURE)),
        Class::Renderbuffer => (Some(Cmd::glIsRenderbuffer), Some(GL_RENDERBUFFER)),
        Class::Sampler => (Some(Cmd::glIsSampler), Some(GL_SAMPLER)),
        Class::Shader => (Some(Cmd::glIsShader), Some(GL_SHADER)),
        Class::Program => (Some(Cmd::glIsProgram), Some(GL_PROGRAM)),
        Class::DisplayList => (Some(Cmd::glIsList), Some(GL_DISPLAY_LIST)),
        Class::Framebuffer => (Some(Cmd::glIsFramebuffer), Some(GL_FRAMEBUFFER)),
        Class::VertexArray => (Some(Cmd::glIsVertexArray), Some(GL_VERTEX_ARRAY)),
        Class::Query => (Some(Cmd::glIsQuery), Some(GL_QUERY)),
        Class::Pipeline => (Some(Cmd::glIsProgramPipeline), Some(GL_PROGRAM_PIPELINE)),
        Class::TransformFeedback => (Some(Cmd::glIsTransformFeedback), Some(GL_TRANSFORM_FEEDBACK)),
        Class::Sync => (Some(Cmd::glIsSync), None),
        Class::AssemblyProgram => (Some(Cmd::glIsProgramARB), None),
        Class::Path => (Some(Cmd::glIsPathNV), None),
        _ => (None, None),
    }
}

fn identity(sheet: &mut Sheet, object: &Object) {
    sheet.section = "identity";
    let (test, identifier) = tests(object.class);
    if object.name != 0 {
        let question = test.and_then(|test| ask(test, [Argument::Subject], Shape::Booleans));
        sheet.changed("exists", boolean(object.created), question);
    }
    if object.deleted {
        sheet.changed("deleted", boolean(true), None);
    }
    if let Some(target) = object.target.filter(|_| object.class != Class::Shader) {
        sheet.changed("target", enumerant(target), None);
    }
    if let Some(label) = object.label() {
        let question = identifier.filter(|_| object.created).and_then(|identifier| {
            ask(Cmd::glGetObjectLabel, [Argument::Number(identifier), Argument::Subject], Shape::Text)
        });
        sheet.changed("label", Value::Text(label.to_owned()), question);
    }
}
