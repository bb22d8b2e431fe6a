//! Renderbuffers, framebuffers with their attachments, and which buffers are drawn to and read from.

use glreel_gl_api::{Class, Cmd, caps::NEVER, enums::*};

use super::list::{FactList, enumerant, get, get_of, integer, shaped, through};
use super::{bindings::READ_FRAMEBUFFER, bindings::has_layers, textures::DRIVER_PICKS, textures::is_specific};
use crate::fact::{Argument, Knowledge, Selector, Shape, Value};
use crate::key::{Item, Property, Section, gl, named};
use crate::{Binding, Context, FRAMEBUFFER_PARAMETERS, Framebuffer, Object, Part, Point, object::State, since::Since};

const DRAW_BUFFERS: Since = Since(20, 30, &["GL_ARB_draw_buffers", "GL_EXT_draw_buffers"]);
const READ_BUFFER: Since = Since(10, 30, &["GL_NV_read_buffer"]);

pub fn of_renderbuffer(out: &mut FactList, object: &Object) {
    let Some(renderbuffer) = object.renderbuffer() else { return };
    out.section = Section::Storage;
    if let Some(image) = renderbuffer.egl_image {
        out.changed(Property::EglImage, Value::Name(Class::EglImage, image), None);
    }
    let Some(image) = renderbuffer.image else { return };
    let ask = |pname| get_of(Cmd::glGetRenderbufferParameteriv, Argument::BoundTo(GL_RENDERBUFFER), &[pname]);
    for ((pname, name), extent) in named![GL_RENDERBUFFER_WIDTH, GL_RENDERBUFFER_HEIGHT].into_iter().zip(image.size) {
        out.changed(name, integer(extent), ask(pname));
    }
    let question = ask(GL_RENDERBUFFER_INTERNAL_FORMAT).filter(|_| renderbuffer.egl_image.is_none());
    out.choice(gl!(GL_RENDERBUFFER_INTERNAL_FORMAT), image.internal_format, GL_NONE, question);
    if !is_specific(image.internal_format) {
        let sizes = named![
            GL_RENDERBUFFER_RED_SIZE,
            GL_RENDERBUFFER_GREEN_SIZE,
            GL_RENDERBUFFER_BLUE_SIZE,
            GL_RENDERBUFFER_ALPHA_SIZE,
            GL_RENDERBUFFER_DEPTH_SIZE,
            GL_RENDERBUFFER_STENCIL_SIZE,
        ];
        sizes.into_iter().for_each(|(pname, name)| out.unknown(name, DRIVER_PICKS, ask(pname)));
    }
    if image.samples != 0 {
        out.changed(Property::SamplesRequested, integer(image.samples), None);
        out.unknown(gl!(GL_RENDERBUFFER_SAMPLES), DRIVER_PICKS, ask(GL_RENDERBUFFER_SAMPLES));
    }
}

/// The `pname`, value and initial value of each draw buffer, and of the read buffer.
fn buffers(state: &Framebuffer, initial: u32) -> Vec<(u32, u32, u32)> {
    let draw = match state.draw_buffers.as_deref() {
        None => &[initial],
        Some([]) => &[GL_NONE],
        Some(buffers) => buffers,
    };
    let draw = (0..)
        .zip(draw)
        .map(|(index, &buffer)| (GL_DRAW_BUFFER0 + index, buffer, if index == 0 { initial } else { GL_NONE }));
    draw.chain([(GL_READ_BUFFER, state.read_buffer.unwrap_or(initial), initial)]).collect()
}

/// Nothing is asked: a replay draws to pbuffers, whose buffers are not the program's.
pub fn of_default(out: &mut FactList, context: &Context) {
    out.section = Section::DefaultFramebuffer;
    let Some(surface) = context.draw_surface().and_then(|id| out.model.surfaces.get(&id)) else { return };
    // GLES calls the only buffer of a single-buffered surface the back one (GLES 3.2 §15.2.1).
    let initial = if surface.format.double_buffered || out.has(Since(NEVER, 10, &[])) { GL_BACK } else { GL_FRONT };
    for (pname, buffer, initial) in buffers(&context.default_framebuffer, initial) {
        out.add(Property::of(pname).into(), Knowledge::Recorded(enumerant(buffer)), buffer == initial, None);
    }
}

pub fn of_framebuffer(out: &mut FactList, object: &Object) {
    let State::Framebuffer(state) = &object.state else { return };
    let target = if out.has(READ_FRAMEBUFFER) { GL_DRAW_FRAMEBUFFER } else { GL_FRAMEBUFFER };
    out.section = Section::Attachments;
    for (point, binding) in object.bindings() {
        if let Point::Attachment { attachment: at } = point {
            attachment(out, target, at, binding);
        }
    }
    let question = shaped(get_of(Cmd::glCheckFramebufferStatus, Argument::BoundTo(target), &[]), Shape::Enums);
    out.unknown(Property::Status, "the driver decides what is complete", question);
    out.section = Section::Parameters;
    let context = out.context_of(object);
    for (pname, buffer, initial) in buffers(state, GL_COLOR_ATTACHMENT0) {
        let (point, since) = match pname {
            GL_READ_BUFFER => (Point::ReadFramebuffer, READ_BUFFER),
            _ => (Point::DrawFramebuffer, DRAW_BUFFERS),
        };
        let is_bound = context.is_some_and(|context| context.bound(point) == Some(object.id));
        let question = through((!is_bound).then_some(Selector::Bound).as_slice(), get(Cmd::glGetIntegerv, &[pname]));
        out.choice(Property::of(pname), buffer, initial, out.given(since, question));
    }
    for ((pname, name), value) in FRAMEBUFFER_PARAMETERS.into_iter().zip(state.parameters) {
        let since = match pname {
            GL_FRAMEBUFFER_DEFAULT_LAYERS => Since(43, 32, &[]),
            GL_FRAMEBUFFER_FLIP_Y_MESA => Since::only(&["GL_MESA_framebuffer_flip_y"]),
            _ => Since(43, 31, &["GL_ARB_framebuffer_no_attachments"]),
        };
        let question = get_of(Cmd::glGetFramebufferParameteriv, Argument::BoundTo(target), &[pname]);
        out.number(name, value.into(), out.given(since, question));
    }
}

fn attachment(out: &mut FactList, target: u32, at: u32, binding: Binding) {
    let object = &out.model.store[binding.object];
    let name = |property| Item::Attachment(at).with(property);
    let ask = |pname| get_of(Cmd::glGetFramebufferAttachmentParameteriv, Argument::BoundTo(target), &[at, pname]);
    out.binding(Item::Attachment(at), object.class, Some(object.id), ask(GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME));
    let Part::Level { level, first_layer, layers, samples } = binding.part else { return };
    out.number(name(Property::Level), level.into(), ask(GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL));
    out.number(name(Property::SamplesRequested), samples.into(), None);
    match (layers, object.target.filter(|&target| has_layers(target))) {
        (_, None) => {}
        (None, _) => out.flag(name(Property::Layered), true, ask(GL_FRAMEBUFFER_ATTACHMENT_LAYERED)),
        (Some(1), Some(GL_TEXTURE_CUBE_MAP)) => {
            let face = GL_TEXTURE_CUBE_MAP_POSITIVE_X.wrapping_add(first_layer);
            out.choice(name(Property::Face), face, GL_NONE, ask(GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_CUBE_MAP_FACE));
        }
        (Some(1), Some(target)) => {
            // Mesa 22 tells the layer of only these.
            let question = ask(GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER)
                .filter(|_| matches!(target, GL_TEXTURE_3D | GL_TEXTURE_2D_ARRAY));
            out.number(name(Property::Layer), first_layer.into(), question);
        }
        (Some(views), _) => {
            out.number(name(Property::Layer), first_layer.into(), None);
            out.number(name(Property::Views), views.into(), None);
        }
    }
}
