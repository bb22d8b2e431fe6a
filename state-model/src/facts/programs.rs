//! Shaders, programs with what their last link made of them, pipelines and assembly programs.

use glreel_gl_api::caps::NEVER;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd, Scalar};

use super::bindings::{COMPUTE, FEEDBACK, PIPELINES};
use super::sheet::{Sheet, Since, ask, boolean, get_of, integer, shaped};
use crate::fact::{Argument, Question, Shape, Value};
use crate::object::State;
use crate::program::{Code, Link, Varyings};
use crate::uniforms::{Type, Uniform};
use crate::{Object, Point};

fn text(text: &str) -> Value {
    Value::Text(text.to_owned())
}

fn code(sheet: &mut Sheet, name: String, code: &Code) {
    match code {
        Code::Source(source) => sheet.changed(name, text(source), None),
        Code::Binary => sheet.unknown(name, "it was loaded as a binary", None),
    }
}

pub fn of_shader(sheet: &mut Sheet, object: &Object) {
    let State::Shader(shader) = &object.state else { return };
    sheet.section = "shader";
    let get = |pname| get_of(Cmd::glGetShaderiv, Argument::Subject, &[pname]);
    if let Some(shader_type) = object.target {
        sheet.choice("GL_SHADER_TYPE", shader_type, GL_NONE, get(GL_SHADER_TYPE));
    }
    let question = shaped(get(GL_COMPILE_STATUS), Shape::Booleans);
    match shader.compiled {
        Some(_) => sheet.unknown("GL_COMPILE_STATUS", "the driver's compiler decides", question),
        None => sheet.flag("GL_COMPILE_STATUS", false, question),
    }
    if let Some(source) = &shader.source {
        sheet.changed("source", text(source), ask(Cmd::glGetShaderSource, [Argument::Subject], Shape::Text));
    }
    // It is listed only where it tells more than the source does.
    match &shader.compiled {
        Some(Code::Source(compiled)) if Some(compiled) == shader.source.as_ref() => {}
        Some(compiled) => code(sheet, "compiled source".to_owned(), compiled),
        None => {}
    }
}

pub fn of_program(sheet: &mut Sheet, object: &Object) {
    let State::Program(program) = &object.state else { return };
    sheet.section = "program";
    let get = |pname| get_of(Cmd::glGetProgramiv, Argument::Subject, &[pname]);
    sheet.number("GL_ATTACHED_SHADERS", object.bindings().count() as u64, get(GL_ATTACHED_SHADERS));
    for (_, binding) in object.bindings() {
        let name = format!("attached shader {}", sheet.model.store[binding.object].name);
        sheet.binding(name, Class::Shader, Some(binding.object), None);
    }
    let succeeded = program.link.as_ref().map_or(Some(false), |link| link.succeeded);
    let question = shaped(get(GL_LINK_STATUS), Shape::Booleans);
    match succeeded {
        Some(linked) => sheet.known("GL_LINK_STATUS", boolean(linked), program.link.is_none(), question),
        None => sheet.unknown("GL_LINK_STATUS", "capture did not see how the link ended", question),
    }
    // Mesa says that an unlinked program is not separable, and a binary brings a flag of its own.
    let is_from_source = succeeded == Some(true) && program.link.as_ref().is_some_and(|link| link.shaders.is_some());
    let question = sheet.given(PIPELINES, get(GL_PROGRAM_SEPARABLE)).filter(|_| is_from_source);
    sheet.flag("GL_PROGRAM_SEPARABLE", program.separable, question);
    sheet.flag("GL_PROGRAM_BINARY_RETRIEVABLE_HINT", program.binary_retrievable, None);
    if let Some(next) = &program.varyings {
        let is_linked = program.link.as_ref().is_some_and(|link| link.varyings.as_ref() == Some(next));
        let question = sheet.given(FEEDBACK, get(GL_TRANSFORM_FEEDBACK_BUFFER_MODE));
        varyings(sheet, next, question.filter(|_| is_linked && is_from_source));
    }
    if let Some(link) = &program.link {
        sources(sheet, link, program.varyings.as_ref());
        resources(sheet, link);
        uniforms(sheet, link);
    }
}

fn varyings(sheet: &mut Sheet, varyings: &Varyings, question: Option<Question>) {
    sheet.changed("GL_TRANSFORM_FEEDBACK_VARYINGS", text(&varyings.names.join(", ")), None);
    sheet.choice("GL_TRANSFORM_FEEDBACK_BUFFER_MODE", varyings.buffer_mode, GL_INTERLEAVED_ATTRIBS, question);
}

fn sources(sheet: &mut Sheet, link: &Link, next_varyings: Option<&Varyings>) {
    sheet.section = "as linked";
    let Some(shaders) = &link.shaders else { return sheet.unknown("sources", "it was loaded as a binary", None) };
    for shader in shaders {
        let name = format!("{} {}", label(shader.shader_type), shader.name);
        match &shader.code {
            Some(compiled) => code(sheet, name, compiled),
            None => sheet.unknown(name, "it had not been compiled", None),
        }
    }
    if let Some(linked) = link.varyings.as_ref().filter(|&linked| Some(linked) != next_varyings) {
        varyings(sheet, linked, None);
    }
}

fn resources(sheet: &mut Sheet, link: &Link) {
    sheet.section = "resources";
    for resource in link.resources.iter() {
        let (interface, name) = (resource.interface, &resource.name);
        let (noun, number) = match interface {
            GL_UNIFORM => ("uniform".to_owned(), "location"),
            GL_PROGRAM_INPUT => ("input".to_owned(), "location"),
            GL_PROGRAM_OUTPUT => ("output".to_owned(), "location"),
            GL_UNIFORM_BLOCK => ("uniform block".to_owned(), "index"),
            GL_SHADER_STORAGE_BLOCK => ("storage block".to_owned(), "index"),
            _ => (label(interface), "number"),
        };
        let numbers = Value::Integers(resource.numbers.iter().map(|&number| number.into()).collect());
        sheet.changed(format!("{noun} {name} {number}"), numbers, None);
        sheet.choice(format!("{noun} {name} type"), resource.kind, GL_NONE, None);
        if let (GL_UNIFORM_BLOCK | GL_SHADER_STORAGE_BLOCK, &[index]) = (interface, &resource.numbers[..]) {
            let (index, name) = (index as u32, format!("{noun} {name} binding"));
            let question =
                get_of(Cmd::glGetActiveUniformBlockiv, Argument::Subject, &[index, GL_UNIFORM_BLOCK_BINDING])
                    .filter(|_| interface == GL_UNIFORM_BLOCK);
            match link.block_bindings.get(&(interface, index)) {
                Some(&binding) => sheet.changed(name, integer(binding), question),
                None => sheet.unknown(name, "no call has set it, and the shader may", question),
            }
        }
    }
}

fn uniforms(sheet: &mut Sheet, link: &Link) {
    sheet.section = "uniforms";
    for value in link.uniforms.values().filter(|value| value.location >= 0) {
        let (Uniform { kind, location, bytes, .. }, known) = (&value, value.name(&link.resources));
        let (kind, name) = (*kind, known.clone().unwrap_or_else(|| format!("location {location}")));
        let (getter, shape) = match kind.scalar {
            _ if kind.is_boolean => (Cmd::glGetUniformiv, Shape::Booleans),
            Scalar::F32 => (Cmd::glGetUniformfv, Shape::Floats),
            Scalar::F64 => (Cmd::glGetUniformdv, Shape::Floats),
            Scalar::U32 => (Cmd::glGetUniformuiv, Shape::Integers),
            Scalar::I64 => (Cmd::glGetUniformi64vARB, Shape::Integers),
            Scalar::U64 => (Cmd::glGetUniformui64vARB, Shape::Integers),
            _ => (Cmd::glGetUniformiv, Shape::Integers),
        };
        let question = known
            .and_then(|name| ask(getter, [Argument::Subject, Argument::Uniform(name)], shape))
            .map(|question| Question { count: kind.components(), ..question });
        match bytes {
            Some(bytes) => sheet.changed(name, uniform(kind, shape, bytes), question),
            None => sheet.unknown(name, "no call has set it, and it may have an initialiser", question),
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

pub fn of_pipeline(sheet: &mut Sheet, object: &Object) {
    const TESSELLATION: Since = Since(40, 32, &["GL_ARB_tessellation_shader"]);
    sheet.section = "stages";
    let get = |pname| get_of(Cmd::glGetProgramPipelineiv, Argument::Subject, &[pname]);
    for (shader_type, since) in [
        (GL_VERTEX_SHADER, Since::ALWAYS),
        (GL_TESS_CONTROL_SHADER, TESSELLATION),
        (GL_TESS_EVALUATION_SHADER, TESSELLATION),
        (GL_GEOMETRY_SHADER, Since(32, 32, &[])),
        (GL_FRAGMENT_SHADER, Since::ALWAYS),
        (GL_COMPUTE_SHADER, COMPUTE),
        (GL_TASK_SHADER_NV, Since(NEVER, NEVER, &["GL_NV_mesh_shader"])),
        (GL_MESH_SHADER_NV, Since(NEVER, NEVER, &["GL_NV_mesh_shader"])),
    ] {
        let (program, question) = (object.bound(Point::Stage { shader_type }), sheet.given(since, get(shader_type)));
        match program.map(|id| &sheet.model.store[id].state) {
            Some(State::Program(program)) if program.stages == u32::MAX => {
                let reason = "a program binary does not tell its stages";
                sheet.unknown(label(shader_type), reason, shaped(question, Shape::Name(Class::Program)));
            }
            _ => sheet.binding(label(shader_type), Class::Program, program, question),
        }
    }
    sheet.binding("GL_ACTIVE_PROGRAM", Class::Program, object.bound(Point::ActiveProgram), get(GL_ACTIVE_PROGRAM));
}

pub fn of_assembly(sheet: &mut Sheet, object: &Object) {
    sheet.section = "program";
    if let State::Assembly(source) = &object.state {
        sheet.changed("source", text(source), None);
    }
}
