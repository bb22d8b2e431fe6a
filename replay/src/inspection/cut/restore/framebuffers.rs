//! Framebuffers: their attachments, parameters and selected buffers.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Binding, Context, FRAMEBUFFER_PARAMETERS, Framebuffer, Object, Part, Point};
use glreel_stream::compose::Arg;
use glreel_stream::emit;

use super::Restorer;
use crate::inspection::cut::snapshot::Snapshot;

const TARGET: u32 = GL_FRAMEBUFFER;

pub struct Framebuffers;

fn attach(snapshot: &mut Snapshot, point: u32, Binding { object, part, .. }: Binding) {
    let (name, has_layers) =
        (snapshot.name(object), snapshot.caps().spelling(Cmd::glFramebufferTextureLayer).is_some());
    let (target, out) = (snapshot.model.object(object).and_then(Object::target).unwrap_or(GL_NONE), &mut *snapshot.out);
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

/// Of the bound framebuffer.
fn select(snapshot: &mut Snapshot, state: &Framebuffer) {
    match state.draw_buffers.as_deref() {
        None => {}
        // Only this form takes a name for several buffers.
        Some(&[buffer]) if !snapshot.caps().es => emit!(snapshot.out, glDrawBuffer(buffer)),
        Some(buffers) => emit!(snapshot.out, glDrawBuffers(buffers.len(), Arg::array(buffers.iter().copied()))),
    }
    if let Some(buffer) = state.read_buffer {
        emit!(snapshot.out, glReadBuffer(buffer));
    }
    for ((pname, _), value) in FRAMEBUFFER_PARAMETERS.into_iter().zip(state.parameters).filter(|&(_, value)| value != 0)
    {
        emit!(snapshot.out, glFramebufferParameteri(TARGET, pname, value));
    }
}

/// While no framebuffer is bound.
pub fn select_default(context: &Context, snapshot: &mut Snapshot) {
    select(snapshot, context.default_framebuffer());
}

impl Restorer for Framebuffers {
    fn create(&self, snapshot: &mut Snapshot) {
        for object in snapshot.objects(Class::Framebuffer) {
            let name = snapshot.name(object.id()) as u32;
            snapshot.enter_owner(object);
            emit!(snapshot.out, glGenFramebuffers(1, Arg::array([name])));
            let Some(state) = object.framebuffer().filter(|_| object.is_created()) else { continue };
            emit!(snapshot.out, glBindFramebuffer(TARGET, name));
            for (point, binding) in object.bindings() {
                if let Point::Attachment { attachment } = point {
                    attach(snapshot, attachment, binding);
                }
            }
            select(snapshot, state);
            emit!(snapshot.out, glBindFramebuffer(TARGET, 0));
        }
    }
}
