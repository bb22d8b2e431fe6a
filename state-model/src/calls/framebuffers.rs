//! Framebuffers with their attachments, and the storage of renderbuffers.

use glreel_gl_api::{Class, enums::*};
use glreel_stream::Call;

use super::textures::{egl_image_shape, shape};
use crate::current::{Current, last, name, names_subject};
use crate::object::State;
use crate::{Binding, FRAMEBUFFER_PARAMETERS, Framebuffer, Image, ObjectId, Part, Point, Renderbuffer, storage};

/// As many as have a `GL_DRAW_BUFFERn`.
const MAX_DRAW_BUFFERS: usize = 16;

/// The framebuffer that a call names, or that is bound to its target. `None` stands for the default framebuffer.
fn subject(gl: &mut Current, call: &Call) -> Option<ObjectId> {
    let is_read = call.arg::<u32>(0) == GL_READ_FRAMEBUFFER;
    named_or_bound(gl, call, if is_read { Point::ReadFramebuffer } else { Point::DrawFramebuffer })
}

pub fn state<'a>(gl: &'a mut Current, framebuffer: Option<ObjectId>) -> &'a mut Framebuffer {
    match framebuffer.map(|id| &mut gl.store[id].state) {
        Some(State::Framebuffer(state)) => state,
        _ => &mut gl.context.default_framebuffer,
    }
}

/// The object that a call names or, if it names none, the one at `point`.
fn named_or_bound(gl: &mut Current, call: &Call, point: Point) -> Option<ObjectId> {
    if names_subject(call, point.class()) { gl.obtain(point.class(), name(call, 0)) } else { gl.context.bound(point) }
}

/// In a display list, the other kind of framebuffer's buffers fail with no recorded error.
fn is_rejected(gl: &Current, framebuffer: Option<ObjectId>, buffer: u32) -> bool {
    let is_attachment = (GL_COLOR_ATTACHMENT0..=GL_COLOR_ATTACHMENT31).contains(&buffer);
    gl.list_depth > 0 && buffer != GL_NONE && is_attachment != framebuffer.is_some()
}

/// The buffer, or the array of them, is the call's last parameter.
pub fn draw_buffers(gl: &mut Current, call: &Call) {
    let framebuffer = named_or_bound(gl, call, Point::DrawFramebuffer);
    let buffers = call.elements(last(call)).take(MAX_DRAW_BUFFERS);
    let buffers: Vec<_> = buffers.map(|buffer| buffer as u32).collect();
    if !buffers.iter().any(|&buffer| is_rejected(gl, framebuffer, buffer)) {
        state(gl, framebuffer).draw_buffers = Some(buffers);
    }
}

pub fn read_buffer(gl: &mut Current, call: &Call) {
    let framebuffer = named_or_bound(gl, call, Point::ReadFramebuffer);
    let buffer = call.arg(last(call));
    if !is_rejected(gl, framebuffer, buffer) {
        state(gl, framebuffer).read_buffer = Some(buffer);
    }
}

pub fn parameter(gl: &mut Current, call: &Call) {
    let framebuffer = subject(gl, call);
    if let Some(at) = FRAMEBUFFER_PARAMETERS.iter().position(|parameter| parameter.0 == call.arg::<u32>(1)) {
        let is_flag = matches!(call.arg(1), GL_FRAMEBUFFER_DEFAULT_FIXED_SAMPLE_LOCATIONS | GL_FRAMEBUFFER_FLIP_Y_MESA);
        state(gl, framebuffer).parameters[at] = call.arg::<u32>(2).min(if is_flag { 1 } else { u32::MAX });
    }
}

fn attach(gl: &mut Current, call: &Call, binding: Option<Binding>) {
    let Some(framebuffer) = subject(gl, call) else { return };
    let mut set = |attachment| gl.store.attach(framebuffer, Point::Attachment { attachment }, binding);
    match call.arg(1) {
        GL_DEPTH_STENCIL_ATTACHMENT => [GL_DEPTH_ATTACHMENT, GL_STENCIL_ATTACHMENT].into_iter().for_each(set),
        attachment => set(attachment),
    }
}

pub fn attach_renderbuffer(gl: &mut Current, call: &Call) {
    let renderbuffer = gl.obtain(Class::Renderbuffer, name(call, 3));
    attach(gl, call, Binding::whole(renderbuffer));
}

/// A command picks one layer, one face or several views. One that has no parameter for that attaches all layers.
pub fn attach_texture(gl: &mut Current, call: &Call) {
    let (args, Some(at)) = (call.args(), call.cmd.position("texture")) else { return };
    let face = || args.any(&["textarget", "face"]).map(storage::face);
    let layer = args.any(&["zoffset", "layer", "baseViewIndex"]).or_else(face);
    let (layers, samples) = (args.named("numViews").or(layer.map(|_| 1)), args.named("samples").unwrap_or(0));
    let part = Part::Level { level: call.arg(at + 1), first_layer: layer.unwrap_or(0), layers, samples };
    let texture = gl.obtain(Class::Texture, name(call, at));
    attach(gl, call, Binding::of(texture, part));
}

fn set_storage(gl: &mut Current, call: &Call, storage: Renderbuffer) {
    if let Some(id) = named_or_bound(gl, call, Point::Renderbuffer) {
        gl.store[id].state = State::Renderbuffer(Box::new(storage));
    }
}

/// Every such command ends with the internal format, width and height.
pub fn renderbuffer_storage(gl: &mut Current, call: &Call, samples: u32) {
    let image = shape(call, last(call) - 2).filter(|image| !image.is_empty());
    set_storage(gl, call, Renderbuffer { image: image.map(|image| Image { samples, ..image }), egl_image: None });
}

pub fn renderbuffer_from_egl_image(gl: &mut Current, call: &Call) {
    let storage = Renderbuffer { image: egl_image_shape(gl, call.arg(1)), egl_image: Some(call.arg(1)) };
    set_storage(gl, call, storage);
}
