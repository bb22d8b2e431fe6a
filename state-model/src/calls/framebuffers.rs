//! Framebuffers with their attachments, and the storage of renderbuffers.

use glreel_gl_api::Class;
use glreel_gl_api::enums::*;
use glreel_stream::Call;

use super::buffers::By;
use super::texture_storage::{egl_image_shape, shape};
use crate::current::{Current, name};
use crate::object::State;
use crate::{Binding, Image, Part, Point, Renderbuffer, storage};

pub fn bind(gl: &mut Current, call: &Call) {
    let (target, framebuffer) = (call.arg::<u32>(0), gl.obtain(Class::Framebuffer, name(call, 1)));
    if target != GL_READ_FRAMEBUFFER {
        gl.bind(Point::DrawFramebuffer, framebuffer);
    }
    if target != GL_DRAW_FRAMEBUFFER {
        gl.bind(Point::ReadFramebuffer, framebuffer);
    }
}

fn attach(gl: &mut Current, call: &Call, by: By, binding: Option<Binding>) {
    let framebuffer = match (by, call.arg(0)) {
        (By::Name, _) => gl.obtain(Class::Framebuffer, name(call, 0)),
        (By::Target, GL_READ_FRAMEBUFFER) => gl.context.bound(Point::ReadFramebuffer),
        (By::Target, _) => gl.context.bound(Point::DrawFramebuffer),
    };
    let Some(framebuffer) = framebuffer else { return };
    let mut set = |attachment| gl.store.attach(framebuffer, Point::Attachment { attachment }, binding);
    match call.arg(1) {
        GL_DEPTH_STENCIL_ATTACHMENT => [GL_DEPTH_ATTACHMENT, GL_STENCIL_ATTACHMENT].into_iter().for_each(set),
        attachment => set(attachment),
    }
}

pub fn attach_renderbuffer(gl: &mut Current, call: &Call, by: By) {
    let renderbuffer = gl.obtain(Class::Renderbuffer, name(call, 3));
    attach(gl, call, by, Part::Whole.of(renderbuffer));
}

/// The parameters by which a command picks the layers to attach.
#[derive(Clone, Copy)]
pub enum Layers {
    All,
    /// A target before the texture, which may be a face.
    Target,
    TargetAndSamples,
    TargetAndLayer,
    Layer,
    Face,
    Views,
    SamplesAndViews,
}

pub fn attach_texture(gl: &mut Current, call: &Call, by: By, layers: Layers) {
    let arg = |position| call.arg::<u32>(position);
    let (at, first_layer, layers, samples) = match layers {
        Layers::All => (2, 0, None, 0),
        Layers::Target => (3, storage::face(arg(2)), Some(1), 0),
        Layers::TargetAndSamples => (3, storage::face(arg(2)), Some(1), arg(5)),
        Layers::TargetAndLayer => (3, arg(5), Some(1), 0),
        Layers::Layer => (2, arg(4), Some(1), 0),
        Layers::Face => (2, storage::face(arg(4)), Some(1), 0),
        Layers::Views => (2, arg(4), Some(arg(5)), 0),
        Layers::SamplesAndViews => (2, arg(5), Some(arg(6)), arg(4)),
    };
    let texture = gl.obtain(Class::Texture, name(call, at));
    attach(gl, call, by, Part::Level { level: arg(at + 1), first_layer, layers, samples }.of(texture));
}

fn set_storage(gl: &mut Current, call: &Call, by: By, storage: Renderbuffer) {
    let renderbuffer = match by {
        By::Name => gl.obtain(Class::Renderbuffer, name(call, 0)),
        By::Target => gl.context.bound(Point::Renderbuffer),
    };
    if let Some(id) = renderbuffer {
        gl.store[id].state = State::Renderbuffer(Box::new(storage));
    }
}

/// Every such command ends with the internal format, width and height.
pub fn renderbuffer_storage(gl: &mut Current, call: &Call, by: By, samples: u32) {
    let format_at = call.cmd.info().params.len() - 3;
    let image = shape(call, format_at, format_at + 1, 2).filter(|image| !image.is_empty());
    set_storage(gl, call, by, Renderbuffer { image: image.map(|image| Image { samples, ..image }), egl_image: None });
}

pub fn renderbuffer_from_egl_image(gl: &mut Current, call: &Call) {
    let storage = Renderbuffer { image: egl_image_shape(gl, call.arg(1)), egl_image: Some(call.arg(1)) };
    set_storage(gl, call, By::Target, storage);
}
