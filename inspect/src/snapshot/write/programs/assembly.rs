//! The shaders that came before GLSL, with their parameters: assembly programs, and those of `GL_ATI_fragment_shader`.

use glreel_gl_api::{Class, Cmd, caps::Caps, enums::*};
use glreel_state_model::{Context, Model, Object, Owner, Point};
use glreel_stream::emit;

use crate::Inspector;
use crate::snapshot::journal::assembly::{Assembly, FragmentShaders, Shader};
use crate::snapshot::probe::{ENVIRONMENT, LOCAL, ParameterKind};
use crate::snapshot::writer::{Writer, describe, repeat};

const TARGETS: [(u32, &str); 2] =
    [(GL_VERTEX_PROGRAM_ARB, "GL_ARB_vertex_program"), (GL_FRAGMENT_PROGRAM_ARB, "GL_ARB_fragment_program")];

fn load_text(writer: &mut Writer, program: &Object) {
    for (target, text) in program.sources().into_iter().flatten() {
        emit!(writer.out, glProgramStringARB(target, GL_PROGRAM_FORMAT_ASCII_ARB, text.len(), text));
    }
}

/// Whether a context can bind another program and then go back, which takes a name.
fn can_rebind(model: &Model, context: &Context, target: u32) -> bool {
    let bound = context.bound(Point::AssemblyProgram { target });
    bound.and_then(|id| model.object(id)).is_none_or(|program| !program.is_deleted())
}

/// Reads parameters in `reader`, with `program` bound there if that is given, and writes them to the entered context.
fn copy_parameters(
    journal: &Assembly,
    writer: &mut Writer,
    reader: Option<&Context>,
    kind: ParameterKind,
    target: u32,
    program: Option<u32>,
) {
    if journal.reach == 0 {
        return;
    }
    let read = |_: &Caps| kind.read(target, program, journal.reach);
    let Some(parameters) = reader.and_then(|reader| writer.inspector.live.in_program(reader.id(), read)?) else {
        let what = format!("the {} parameters of {}", kind.noun, label(target));
        return writer.fall_short(what, "no context can read them");
    };
    for (index, bits) in parameters {
        writer.out.call(kind.setter, &[target.into(), index.into(), bits.map(u32::to_le_bytes).as_flattened().into()]);
    }
}

pub fn create(journal: &Assembly, writer: &mut Writer) {
    let Inspector { live, model } = writer.inspector;
    let live_caps = |context: &Context| live.context(context.id())?.caps;
    for program in writer.objects(Class::AssemblyProgram).into_iter().filter(|program| program.name() != 0) {
        let name = writer.generate(program, Cmd::glGenProgramsARB);
        let Some(target) = program.target() else { continue };
        if let Some(cmd) = journal.unfollowed {
            writer.fall_short(describe(program), format!("what {} sets is not restored", cmd.name()));
        }
        emit!(writer.out, glBindProgramARB(target, name));
        load_text(writer, program);
        let group = writer.group_of(program);
        let is_able = |context: &Context| live_caps(context).is_some_and(|caps| caps.supports(Cmd::glBindProgramARB));
        let members = || model.contexts().filter(|context| Some(context.share_group()) == group && is_able(context));
        let holder = members().find(|context| context.bound(Point::AssemblyProgram { target }) == Some(program.id()));
        let reader = holder.or_else(|| members().find(|context| can_rebind(model, context, target)));
        copy_parameters(journal, writer, reader, LOCAL, target, holder.is_none().then_some(program.name() as u32));
        emit!(writer.out, glBindProgramARB(target, 0));
    }
}

/// Sets a context's environment parameters and its default programs.
pub fn set(journal: &Assembly, context: &Context, writer: &mut Writer) {
    let model = writer.model;
    for (target, extension) in TARGETS {
        let is_default = |object: &&Object| (object.class(), object.target()) == (Class::AssemblyProgram, Some(target));
        let default = model.objects(Owner::Context(context.id())).find(is_default);
        // With no driver, the captured context tells whether there is anything to restore.
        let has_it = match writer.inspector.live.context(context.id()) {
            Some(status) => status.caps.is_some_and(|caps| caps.has(extension)),
            None => context.caps().has(extension),
        };
        if !has_it || default.is_none() && journal.reach == 0 {
            continue;
        }
        copy_parameters(journal, writer, Some(context), ENVIRONMENT, target, None);
        let bound = context.bound(Point::AssemblyProgram { target }).map(|id| writer.name(id));
        bound.iter().for_each(|_| emit!(writer.out, glBindProgramARB(target, 0)));
        default.iter().for_each(|program| load_text(writer, program));
        if can_rebind(model, context, target) || default.is_some() {
            let reader = can_rebind(model, context, target).then_some(context);
            copy_parameters(journal, writer, reader, LOCAL, target, Some(0));
        }
        bound.iter().for_each(|&name| emit!(writer.out, glBindProgramARB(target, name)));
    }
}

fn define(journal: &FragmentShaders, writer: &mut Writer, shader: Shader, name: u64) {
    emit!(writer.out, glBindFragmentShaderATI(name));
    journal.definitions.get(&shader).into_iter().flatten().for_each(|call| repeat(writer.out, call, &[]));
}

pub fn create_fragment_shaders(journal: &FragmentShaders, writer: &mut Writer) {
    for shader in writer.objects(Class::FragmentShader) {
        writer.enter_owner(shader);
        let name = writer.name(shader.id());
        emit!(writer.out, glGenFragmentShadersATI(1) = name);
        if shader.is_created() {
            define(journal, writer, Shader::Named(shader.id()), name);
            emit!(writer.out, glBindFragmentShaderATI(0));
        }
    }
}

pub fn set_fragment_shaders(journal: &FragmentShaders, context: &Context, writer: &mut Writer) {
    let default = Shader::Default(context.share_group());
    if journal.definitions.contains_key(&default) && writer.caps().fixed_function && !writer.caps().es {
        define(journal, writer, default, 0);
        let bound = context.bound(Point::FragmentShader).map_or(0, |id| writer.name(id));
        emit!(writer.out, glBindFragmentShaderATI(bound));
    }
    let Some(own) = journal.contexts.get(&context.id()) else { return };
    own.constants.values().for_each(|call| repeat(writer.out, call, &[]));
    if own.has_listed_constants {
        let what = format!("the ATI fragment shader constants of context {}", context.id().0);
        writer.fall_short(what, "a display list may have set them, and they cannot be read back");
    }
}
