//! The shaders and constants of `GL_ATI_fragment_shader`.

use glreel_gl_api::Class;
use glreel_state_model::{Context, Point};
use glreel_stream::emit;

use crate::snapshot::journal::fragment_shaders::{FragmentShaders, Shader};
use crate::snapshot::writer::{Writer, repeat};

fn define(journal: &FragmentShaders, writer: &mut Writer, shader: Shader, name: u64) {
    emit!(writer.out, glBindFragmentShaderATI(name));
    journal.definitions.get(&shader).into_iter().flatten().for_each(|call| repeat(writer.out, call, &[]));
}

pub fn create(journal: &FragmentShaders, writer: &mut Writer) {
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

pub fn set(journal: &FragmentShaders, context: &Context, writer: &mut Writer) {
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
