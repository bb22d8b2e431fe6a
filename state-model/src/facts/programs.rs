//! Shaders, programs with what their last link made of them, pipelines and assembly programs.

use glreel_gl_api::{Class, Cmd, Scalar, enums::*};

use super::bindings::{COMPUTE, FEEDBACK, PIPELINES};
use super::list::{FactList, Name, ask, boolean, get_of, integer, shaped};
use crate::fact::{Argument, Question, Shape, Value};
use crate::key::{Item, Property, Section, gl};
use crate::program::{Code, Link, STAGES, Varyings};
use crate::{Object, Point, object::State, since::Since, uniforms::Type, uniforms::Uniform};

fn text(text: &str) -> Value {
    Value::Text(text.to_owned())
}

fn code(out: &mut FactList, name: Name, code: &Code) {
    match code {
        Code::Source(source) => out.changed(name, text(source), None),
        Code::Binary => out.unknown(name, "it was loaded as a binary", None),
    }
}

pub fn of_shader(out: &mut FactList, object: &Object) {
    let State::Shader(shader) = &object.state else { return };
    out.section = Section::Shader;
    let get = |pname| get_of(Cmd::glGetShaderiv, Argument::Subject, &[pname]);
    if let Some(shader_type) = object.target {
        out.choice(gl!(GL_SHADER_TYPE), shader_type, GL_NONE, get(GL_SHADER_TYPE));
    }
    let question = shaped(get(GL_COMPILE_STATUS), Shape::Booleans);
    match shader.compiled {
        Some(_) => out.unknown(gl!(GL_COMPILE_STATUS), "the driver's compiler decides", question),
        None => out.flag(gl!(GL_COMPILE_STATUS), false, question),
    }
    if let Some(source) = &shader.source {
        out.changed(Property::Source, text(source), ask(Cmd::glGetShaderSource, [Argument::Subject], Shape::Text));
    }
    // The compiled source is listed only where it tells more than the source does.
    match &shader.compiled {
        Some(Code::Source(compiled)) if Some(compiled) == shader.source.as_ref() => {}
        Some(compiled) => code(out, Property::CompiledSource.into(), compiled),
        None => {}
    }
}

pub fn of_program(out: &mut FactList, object: &Object) {
    let State::Program(program) = &object.state else { return };
    out.section = Section::Program;
    let get = |pname| get_of(Cmd::glGetProgramiv, Argument::Subject, &[pname]);
    out.number(gl!(GL_ATTACHED_SHADERS), object.bindings().count() as u64, get(GL_ATTACHED_SHADERS));
    for (_, binding) in object.bindings() {
        let name = Item::AttachedShader(out.model.store[binding.object].name);
        out.binding(name, Class::Shader, Some(binding.object), None);
    }
    let succeeded = program.link.as_ref().map_or(Some(false), |link| link.succeeded);
    let question = shaped(get(GL_LINK_STATUS), Shape::Booleans);
    match succeeded {
        Some(linked) => out.known(gl!(GL_LINK_STATUS), boolean(linked), program.link.is_none(), question),
        None => out.unknown(gl!(GL_LINK_STATUS), "capture did not see how the link ended", question),
    }
    // Mesa says that an unlinked program is not separable, and a binary brings a flag of its own.
    let is_from_source = succeeded == Some(true) && program.link.as_ref().is_some_and(|link| link.shaders.is_some());
    let question = out.given(PIPELINES, get(GL_PROGRAM_SEPARABLE)).filter(|_| is_from_source);
    out.flag(gl!(GL_PROGRAM_SEPARABLE), program.separable, question);
    out.flag(gl!(GL_PROGRAM_BINARY_RETRIEVABLE_HINT), program.binary_retrievable, None);
    if let Some(next) = &program.varyings {
        let is_linked = program.link.as_ref().is_some_and(|link| link.varyings.as_ref() == Some(next));
        let question = out.given(FEEDBACK, get(GL_TRANSFORM_FEEDBACK_BUFFER_MODE));
        varyings(out, next, question.filter(|_| is_linked && is_from_source));
    }
    if let Some(link) = &program.link {
        sources(out, link, program.varyings.as_ref());
        resources(out, link);
        uniforms(out, link);
    }
}

fn varyings(out: &mut FactList, varyings: &Varyings, question: Option<Question>) {
    out.changed(gl!(GL_TRANSFORM_FEEDBACK_VARYINGS), text(&varyings.names.join(", ")), None);
    out.choice(gl!(GL_TRANSFORM_FEEDBACK_BUFFER_MODE), varyings.buffer_mode, GL_INTERLEAVED_ATTRIBS, question);
}

fn sources(out: &mut FactList, link: &Link, next_varyings: Option<&Varyings>) {
    out.section = Section::AsLinked;
    let Some(shaders) = &link.shaders else { return out.unknown(Property::Sources, "it was loaded as a binary", None) };
    for shader in shaders {
        let name = Item::LinkedShader { shader_type: shader.shader_type, name: shader.name };
        match &shader.code {
            Some(compiled) => code(out, name.into(), compiled),
            None => out.unknown(name, "it had not been compiled", None),
        }
    }
    if let Some(linked) = link.varyings.as_ref().filter(|&linked| Some(linked) != next_varyings) {
        varyings(out, linked, None);
    }
}

fn resources(out: &mut FactList, link: &Link) {
    out.section = Section::Resources;
    for resource in link.resources.iter() {
        let interface = resource.interface;
        let item = Item::Resource { interface, name: resource.name.clone() };
        let number = match interface {
            GL_UNIFORM | GL_PROGRAM_INPUT | GL_PROGRAM_OUTPUT => Property::Location,
            GL_UNIFORM_BLOCK | GL_SHADER_STORAGE_BLOCK => Property::Index,
            _ => Property::Number,
        };
        let numbers = Value::Integers(resource.numbers.iter().map(|&number| number.into()).collect());
        out.changed(item.with(number), numbers, None);
        out.choice(item.with(Property::Type), resource.kind, GL_NONE, None);
        if let (GL_UNIFORM_BLOCK | GL_SHADER_STORAGE_BLOCK, &[index]) = (interface, &resource.numbers[..]) {
            let (index, name) = (index as u32, item.with(Property::Binding));
            let question =
                get_of(Cmd::glGetActiveUniformBlockiv, Argument::Subject, &[index, GL_UNIFORM_BLOCK_BINDING])
                    .filter(|_| interface == GL_UNIFORM_BLOCK);
            let set = link.block_bindings.get(&(interface, index)).copied();
            match set.or_else(|| link.layout_binding(&resource.name, 0)) {
                Some(binding) => out.changed(name, integer(binding), question),
                None => out.unknown(name, "no call has set it, and the shader may", question),
            }
        }
    }
}

fn uniforms(out: &mut FactList, link: &Link) {
    out.section = Section::Uniforms;
    for value in link.uniforms.values().filter(|value| value.location >= 0) {
        let Uniform { kind, location, bytes, .. } = value;
        let known = value.name(&link.resources).map(|(name, element)| Item::Uniform { name: name.to_owned(), element });
        let name = known.clone().unwrap_or(Item::Location(location));
        let shape = match kind.scalar {
            _ if kind.is_boolean => Shape::Booleans,
            Scalar::F32 | Scalar::F64 => Shape::Floats,
            _ => Shape::Integers,
        };
        let question = known
            .and_then(|name| ask(kind.getter(), [Argument::Subject, Argument::Uniform(name.to_string())], shape))
            .map(|question| Question { count: kind.components(), ..question });
        let declared = || {
            let (uniform, element) = value.name(&link.resources)?;
            // In an array of arrays, the name does not tell how many elements come before.
            let has_unit = !uniform.contains('[') && !link.uniforms.handles.contains_key(&location);
            link.layout_binding(uniform, element.unwrap_or(0)).filter(|_| has_unit).map(integer)
        };
        match bytes.map(|bytes| uniform(kind, shape, bytes)).or_else(declared) {
            Some(value) => out.changed(name, value, question),
            None => out.unknown(name, "no call has set it, and it may have an initialiser", question),
        }
    }
}

fn uniform(kind: Type, shape: Shape, bytes: &[u8]) -> Value {
    let slots = kind.scalar.elements(bytes);
    match shape {
        Shape::Booleans => Value::Booleans(slots.map(|slot| slot != 0).collect()),
        Shape::Floats => Value::Floats(slots.map(|slot| kind.scalar.to_f64(slot)).collect()),
        _ => Value::Integers(slots.map(|slot| slot as i64).collect()),
    }
}

pub fn of_pipeline(out: &mut FactList, object: &Object) {
    out.section = Section::Stages;
    let get = |pname| get_of(Cmd::glGetProgramPipelineiv, Argument::Subject, &[pname]);
    for (shader_type, _) in STAGES {
        let since = match shader_type {
            GL_VERTEX_SHADER | GL_FRAGMENT_SHADER => Since::ALWAYS,
            GL_TESS_CONTROL_SHADER | GL_TESS_EVALUATION_SHADER => Since(40, 32, &["GL_ARB_tessellation_shader"]),
            GL_GEOMETRY_SHADER => Since(32, 32, &[]),
            GL_COMPUTE_SHADER => COMPUTE,
            _ => Since::only(&["GL_NV_mesh_shader"]),
        };
        let (program, question) = (object.bound(Point::Stage { shader_type }), out.given(since, get(shader_type)));
        match program.map(|id| &out.model.store[id].state) {
            Some(State::Program(program)) if program.stages == u32::MAX => {
                let reason = "a program binary does not tell its stages";
                out.unknown(Item::Stage(shader_type), reason, shaped(question, Shape::Name(Class::Program)));
            }
            _ => out.binding(Item::Stage(shader_type), Class::Program, program, question),
        }
    }
    out.binding(gl!(GL_ACTIVE_PROGRAM), Class::Program, object.bound(Point::ActiveProgram), get(GL_ACTIVE_PROGRAM));
}

pub fn of_assembly(out: &mut FactList, object: &Object) {
    out.section = Section::Program;
    if let State::Assembly(source) = &object.state {
        out.changed(Property::Source, text(source), None);
    }
}
