//! Framebuffers: their attachments, parameters and selected buffers.

use glreel_gl_api::{Class, Cmd, enums::*};
use glreel_state_model::{Binding, FRAMEBUFFER_PARAMETERS, Framebuffer, Object, Part, Point};
use glreel_stream::{compose::Arg, emit};

use crate::snapshot::writer::Writer;

const TARGET: u32 = GL_FRAMEBUFFER;

fn attach(writer: &mut Writer, point: u32, Binding { object, part, .. }: Binding) {
    let (name, has_layers) = (writer.name(object), writer.caps().spelling(Cmd::glFramebufferTextureLayer).is_some());
    let (target, out) = (writer.model.object(object).and_then(Object::target).unwrap_or(GL_NONE), &mut *writer.out);
    let Part::Level { level, first_layer: layer, layers, samples } = part else {
        return emit!(out, glFramebufferRenderbuffer(TARGET, point, GL_RENDERBUFFER, name));
    };
    let image = if target == GL_TEXTURE_CUBE_MAP { GL_TEXTURE_CUBE_MAP_POSITIVE_X + layer } else { target };
    let is_flat =
        matches!(target, GL_TEXTURE_2D | GL_TEXTURE_RECTANGLE | GL_TEXTURE_2D_MULTISAMPLE | GL_TEXTURE_CUBE_MAP);
    match (layers, samples) {
        (None, _) => emit!(out, glFramebufferTexture(TARGET, point, name, level)),
        (Some(1), 0) if is_flat => emit!(out, glFramebufferTexture2D(TARGET, point, image, name, level)),
        (Some(1), _) if is_flat => {
            emit!(out, glFramebufferTexture2DMultisampleEXT(TARGET, point, image, name, level, samples))
        }
        (Some(1), 0) if target == GL_TEXTURE_1D => {
            emit!(out, glFramebufferTexture1D(TARGET, point, target, name, level))
        }
        (Some(1), 0) if has_layers => emit!(out, glFramebufferTextureLayer(TARGET, point, name, level, layer)),
        (Some(1), 0) => emit!(out, glFramebufferTexture3D(TARGET, point, target, name, level, layer)),
        (Some(views), 0) => emit!(out, glFramebufferTextureMultiviewOVR(TARGET, point, name, level, layer, views)),
        (Some(views), _) => {
            emit!(out, glFramebufferTextureMultisampleMultiviewOVR(TARGET, point, name, level, samples, layer, views))
        }
    }
}

/// Selects the buffers of the bound framebuffer, and sets its parameters.
pub fn select(writer: &mut Writer, state: &Framebuffer) {
    match state.draw_buffers.as_deref() {
        None => {}
        // Only this form takes a name for several buffers.
        Some(&[buffer]) if !writer.caps().es => emit!(writer.out, glDrawBuffer(buffer)),
        Some(buffers) => emit!(writer.out, glDrawBuffers(buffers.len(), Arg::array(buffers.iter().copied()))),
    }
    if let Some(buffer) = state.read_buffer {
        emit!(writer.out, glReadBuffer(buffer));
    }
    for ((pname, _), value) in FRAMEBUFFER_PARAMETERS.into_iter().zip(state.parameters).filter(|&(_, value)| value != 0)
    {
        emit!(writer.out, glFramebufferParameteri(TARGET, pname, value));
    }
}

pub fn create(writer: &mut Writer) {
    for object in writer.objects(Class::Framebuffer) {
        let name = writer.generate(object, Cmd::glGenFramebuffers);
        let Some(state) = object.framebuffer().filter(|_| object.is_created()) else { continue };
        emit!(writer.out, glBindFramebuffer(TARGET, name));
        for (point, binding) in object.bindings() {
            if let Point::Attachment { attachment } = point {
                attach(writer, attachment, binding);
            }
        }
        select(writer, state);
        emit!(writer.out, glBindFramebuffer(TARGET, 0));
    }
}
