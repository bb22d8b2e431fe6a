//! Lists the model as facts, with a module for each family of state.

mod bindings;
mod buffers;
mod framebuffers;
mod list;
mod programs;
pub mod settings;
mod textures;
mod vertex_arrays;

use glreel_gl_api::{Class, Cmd, enums::*};
use rustc_hash::FxHashMap;

use crate::fact::{Argument, Fact, Shape, Subject, Value};
use crate::key::{Property, Section, gl};
use crate::{Context, Model, Object, Owner};
use list::{CommonCaps, FactList, ask, boolean, enumerant};

impl Model {
    /// The facts of each context that is alive, and then of each object, in a stable order.
    pub fn facts(&self) -> Vec<Fact> {
        self.facts_where(|_| true)
    }

    /// The same for only some subjects.
    pub fn facts_where(&self, is_wanted: impl Fn(Subject) -> bool) -> Vec<Fact> {
        let mut all = Vec::new();
        self.visit_facts(is_wanted, |facts| all.append(facts));
        all
    }

    /// The facts of one object, in a time that does not depend on the others.
    pub fn facts_of(&self, object: &Object) -> Vec<Fact> {
        let mut facts = Vec::new();
        list_object(self, object, &common_caps(self, object.owner), &mut facts);
        facts
    }

    /// Gives the facts of each wanted subject in turn, in the same order. All of them at once take twenty times the
    /// memory of the model.
    pub fn visit_facts(&self, is_wanted: impl Fn(Subject) -> bool, mut visit: impl FnMut(&mut Vec<Fact>)) {
        let mut facts = Vec::new();
        let mut give = |facts: &mut Vec<Fact>| {
            if !facts.is_empty() {
                visit(facts);
                facts.clear();
            }
        };
        for context in self.live_contexts().filter(|context| is_wanted(Subject::Context(context.id))) {
            let common = CommonCaps::of([context]);
            let out = &mut FactList::new(self, &common, Subject::Context(context.id), &mut facts);
            bindings::of_context(out, context);
            framebuffers::of_default(out, context);
            settings::of_context(context, &mut facts);
            give(&mut facts);
        }
        let mut by_owner = FxHashMap::default();
        for object in in_order(self.store.iter().filter(|object| is_wanted(Subject::Object(object.id))).collect()) {
            let common = by_owner.entry(object.owner).or_insert_with(|| common_caps(self, object.owner));
            list_object(self, object, common, &mut facts);
            give(&mut facts);
        }
    }
}

impl Context {
    /// Its facts, apart from its bindings and its default framebuffer.
    pub fn settings_facts(&self) -> Vec<Fact> {
        let mut facts = Vec::new();
        settings::of_context(self, &mut facts);
        facts
    }
}

/// The objects of contexts come first, then those of share groups, and then those of the process.
fn in_order(mut objects: Vec<&Object>) -> Vec<&Object> {
    objects.sort_by_key(|object| {
        let owner = match object.owner {
            Owner::Context(id) => (0, id.0),
            Owner::ShareGroup(id) => (1, id.0),
            Owner::Process => (2, 0),
        };
        (owner, object.class, object.name, object.deleted, object.target)
    });
    objects
}

fn common_caps(model: &Model, owner: Owner) -> CommonCaps {
    let ids = match owner {
        Owner::Context(id) => vec![id],
        Owner::ShareGroup(id) => model.groups[id.index()].contexts.clone(),
        Owner::Process => Vec::new(),
    };
    CommonCaps::of(ids.into_iter().filter_map(|id| model.context(id)).filter(|context| context.is_alive()))
}

/// Nothing can be asked of an object that no name leads to.
fn list_object(model: &Model, object: &Object, common: &CommonCaps, facts: &mut Vec<Fact>) {
    let has_name = !object.deleted || model.store.named(object.owner, object.class, object.name) == Some(object.id);
    let common = if has_name { common } else { &CommonCaps::of([]) };
    of_object(&mut FactList::new(model, common, Subject::Object(object.id), facts), object);
}

fn of_object(out: &mut FactList, object: &Object) {
    identity(out, object);
    // Most questions would create the object, or fail.
    if !object.created {
        return;
    }
    match object.class {
        Class::Buffer => buffers::of_buffer(out, object),
        Class::TransformFeedback => buffers::of_feedback(out, object),
        Class::Texture => textures::of_texture(out, object),
        Class::Sampler => textures::of_sampler(out, object),
        Class::Renderbuffer => framebuffers::of_renderbuffer(out, object),
        Class::Framebuffer => framebuffers::of_framebuffer(out, object),
        Class::VertexArray => vertex_arrays::of_vertex_array(out, object),
        Class::Shader => programs::of_shader(out, object),
        Class::Program => programs::of_program(out, object),
        Class::Pipeline => programs::of_pipeline(out, object),
        Class::AssemblyProgram => programs::of_assembly(out, object),
        // Asking would wait for the GPU, or write to a bound query buffer.
        Class::Query => out.unknown(gl!(GL_QUERY_RESULT), "the GPU counts it", None),
        Class::Sync => out.unknown(gl!(GL_SYNC_STATUS), "it depends on timing", None),
        _ => {}
    }
}

fn identity(out: &mut FactList, object: &Object) {
    out.section = Section::Identity;
    if object.name != 0 {
        let question = object.class.tester().and_then(|test| ask(test, [Argument::Subject], Shape::Booleans));
        out.changed(Property::Exists, boolean(object.created), question);
    }
    if object.deleted {
        out.changed(Property::Deleted, boolean(true), None);
    }
    if let Some(target) = object.target.filter(|_| object.class != Class::Shader) {
        out.changed(Property::Target, enumerant(target), None);
    }
    if let Some(label) = object.label() {
        let question = object.class.identifier().filter(|_| object.created).and_then(|identifier| {
            ask(Cmd::glGetObjectLabel, [Argument::Number(identifier), Argument::Subject], Shape::Text)
        });
        out.changed(Property::Label, Value::Text(label.to_owned()), question);
    }
}
