//! Framebuffers with their attachments, and the storage of renderbuffers.

use glreel_gl_api::Class;
use glreel_gl_api::enums::*;
use glreel_stream::Call;

use super::buffers::By;
use super::texture_storage::{egl_image_shape, shape};
use crate::current::{Current, name};
use crate::facts::named;
use crate::object::State;
use crate::{Binding, Image, ObjectId, Part, Point, Renderbuffer, storage};

/// As many as have a `GL_DRAW_BUFFERn`.
const MAX_DRAW_BUFFERS: usize = 16;

/// All begin as 0.
pub const FRAMEBUFFER_PARAMETERS: [(u32, &str); 6] = named![
    GL_FRAMEBUFFER_DEFAULT_WIDTH,
    GL_FRAMEBUFFER_DEFAULT_HEIGHT,
    GL_FRAMEBUFFER_DEFAULT_LAYERS,
    GL_FRAMEBUFFER_DEFAULT_SAMPLES,
    GL_FRAMEBUFFER_DEFAULT_FIXED_SAMPLE_LOCATIONS,
    GL_FRAMEBUFFER_FLIP_Y_MESA,
];

/// The buffers are absent until a call selects some.
#[derive(Clone, Default)]
pub struct Framebuffer {
    pub draw_buffers: Option<Vec<u32>>,
    pub read_buffer: Option<u32>,
    pub parameters: [u32; FRAMEBUFFER_PARAMETERS.len()],
}

/// `None` for the default framebuffer.
fn subject(gl: &mut Current, call: &Call, by: By) -> Option<ObjectId> {
    match (by, call.arg(0)) {
        (By::Name, _) => gl.obtain(Class::Framebuffer, name(call, 0)),
        (By::Target, GL_READ_FRAMEBUFFER) => gl.context.bound(Point::ReadFramebuffer),
        (By::Target, _) => gl.context.bound(Point::DrawFramebuffer),
    }
}

pub fn state<'a>(gl: &'a mut Current, framebuffer: Option<ObjectId>) -> &'a mut Framebuffer {
    match framebuffer.map(|id| &mut gl.store[id].state) {
        Some(State::Framebuffer(state)) => state,
        _ => &mut gl.context.default_framebuffer,
    }
}

/// The framebuffer that a call names or, if it names none, the one at `point`.
fn named_or_bound(gl: &mut Current, call: &Call, by: By, point: Point) -> Option<ObjectId> {
    match by {
        By::Name => gl.obtain(Class::Framebuffer, name(call, 0)),
        By::Target => gl.context.bound(point),
    }
}

/// In a display list, the other kind of framebuffer's buffers fail with no recorded error.
fn is_rejected(gl: &Current, framebuffer: Option<ObjectId>, buffer: u32) -> bool {
    let is_attachment = (GL_COLOR_ATTACHMENT0..=GL_COLOR_ATTACHMENT31).contains(&buffer);
    gl.list_depth > 0 && buffer != GL_NONE && is_attachment != framebuffer.is_some()
}

/// The buffer, or the array of them, is the call's last parameter.
pub fn draw_buffers(gl: &mut Current, call: &Call, by: By) {
    let framebuffer = named_or_bound(gl, call, by, Point::DrawFramebuffer);
    let buffers = call.elements(call.cmd.info().params.len() - 1).take(MAX_DRAW_BUFFERS);
    let buffers: Vec<_> = buffers.map(|buffer| buffer as u32).collect();
    if !buffers.iter().any(|&buffer| is_rejected(gl, framebuffer, buffer)) {
        state(gl, framebuffer).draw_buffers = Some(buffers);
    }
}

pub fn read_buffer(gl: &mut Current, call: &Call, by: By) {
    let framebuffer = named_or_bound(gl, call, by, Point::ReadFramebuffer);
    let buffer = call.arg(call.cmd.info().params.len() - 1);
    if !is_rejected(gl, framebuffer, buffer) {
        state(gl, framebuffer).read_buffer = Some(buffer);
    }
}

pub fn parameter(gl: &mut Current, call: &Call, by: By) {
    let framebuffer = subject(gl, call, by);
    if let Some(at) = FRAMEBUFFER_PARAMETERS.iter().position(|parameter| parameter.0 == call.arg::<u32>(1)) {
        let is_flag = matches!(call.arg(1), GL_FRAMEBUFFER_DEFAULT_FIXED_SAMPLE_LOCATIONS | GL_FRAMEBUFFER_FLIP_Y_MESA);
        state(gl, framebuffer).parameters[at] = call.arg::<u32>(2).min(if is_flag { 1 } else { u32::MAX });
    }
}

fn attach(gl: &mut Current, call: &Call, by: By, binding: Option<Binding>) {
    let Some(framebuffer) = subject(gl, call, by) else { return };
    let mut set = |attachment| gl.store.attach(framebuffer, Point::Attachment { attachment }, binding);
    match call.arg(1) {
        GL_DEPTH_STENCIL_ATTACHMENT => [GL_DEPTH_ATTACHMENT, GL_STENCIL_ATTACHMENT].into_iter().for_each(set),
        attachment => set(attachment),
    }
}

pub fn attach_renderbuffer(gl: &mut Current, call: &Call, by: By) {
    let renderbuffer = gl.obtain(Class::Renderbuffer, name(call, 3));
    attach(gl, call, by, Binding::whole(renderbuffer));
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
    attach(gl, call, by, Binding::of(texture, Part::Level { level: arg(at + 1), first_layer, layers, samples }));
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
