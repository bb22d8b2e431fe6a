//! Renderbuffers, framebuffers with their attachments, and which buffers are drawn to and read from.

use glreel_gl_api::caps::NEVER;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};

use super::bindings::{READ_FRAMEBUFFER, has_layers};
use super::sheet::{Sheet, Since, enumerant, get, get_of, integer, named, shaped, through};
use super::textures::{DRIVER_PICKS, is_specific};
use crate::calls::framebuffers::{FRAMEBUFFER_PARAMETERS, Framebuffer};
use crate::fact::{Argument, Knowledge, Selector, Shape, Value};
use crate::object::State;
use crate::{Binding, Context, Object, Part, Point};

const DRAW_BUFFERS: Since = Since(20, 30, &["GL_ARB_draw_buffers", "GL_EXT_draw_buffers"]);
const READ_BUFFER: Since = Since(10, 30, &["GL_NV_read_buffer"]);

pub fn of_renderbuffer(sheet: &mut Sheet, object: &Object) {
    let Some(renderbuffer) = object.renderbuffer() else { return };
    sheet.section = "storage";
    if let Some(image) = renderbuffer.egl_image {
        sheet.changed("EGL image", Value::Name(Class::EglImage, image), None);
    }
    let Some(image) = renderbuffer.image else { return };
    let ask = |pname| get_of(Cmd::glGetRenderbufferParameteriv, Argument::BoundTo(GL_RENDERBUFFER), &[pname]);
    for ((pname, name), extent) in named![GL_RENDERBUFFER_WIDTH, GL_RENDERBUFFER_HEIGHT].into_iter().zip(image.size) {
        sheet.changed(name, integer(extent), ask(pname));
    }
    let question = ask(GL_RENDERBUFFER_INTERNAL_FORMAT).filter(|_| renderbuffer.egl_image.is_none());
    sheet.choice("GL_RENDERBUFFER_INTERNAL_FORMAT", image.internal_format, GL_NONE, question);
    if !is_specific(image.internal_format) {
        let sizes = named![
            GL_RENDERBUFFER_RED_SIZE,
            GL_RENDERBUFFER_GREEN_SIZE,
            GL_RENDERBUFFER_BLUE_SIZE,
            GL_RENDERBUFFER_ALPHA_SIZE,
            GL_RENDERBUFFER_DEPTH_SIZE,
            GL_RENDERBUFFER_STENCIL_SIZE,
        ];
        sizes.into_iter().for_each(|(pname, name)| sheet.unknown(name, DRIVER_PICKS, ask(pname)));
    }
    if image.samples != 0 {
        sheet.changed("samples requested", integer(image.samples), None);
        sheet.unknown("GL_RENDERBUFFER_SAMPLES", DRIVER_PICKS, ask(GL_RENDERBUFFER_SAMPLES));
    }
}

/// The name, `pname`, value and initial value of each draw buffer, and of the read buffer.
fn buffers(state: &Framebuffer, initial: u32) -> Vec<(String, u32, u32, u32)> {
    let draw = match state.draw_buffers.as_deref() {
        None => &[initial],
        Some([]) => &[GL_NONE],
        Some(buffers) => buffers,
    };
    let draw = (0..).zip(draw).map(|(index, &buffer)| {
        (format!("GL_DRAW_BUFFER{index}"), GL_DRAW_BUFFER0 + index, buffer, if index == 0 { initial } else { GL_NONE })
    });
    draw.chain([("GL_READ_BUFFER".to_owned(), GL_READ_BUFFER, state.read_buffer.unwrap_or(initial), initial)]).collect()
}

/// Nothing is asked: a replay draws to pbuffers, whose buffers are not the program's.
pub fn of_default(sheet: &mut Sheet, context: &Context) {
    sheet.section = "default framebuffer";
    let Some(surface) = context.draw_surface().and_then(|id| sheet.model.surfaces.get(&id)) else { return };
    // GLES calls the only buffer of a single-buffered surface the back one (GLES 3.2 §15.2.1).
    let initial = if surface.format.double_buffered || sheet.has(Since(NEVER, 10, &[])) { GL_BACK } else { GL_FRONT };
    for (name, _, buffer, initial) in buffers(&context.default_framebuffer, initial) {
        sheet.add(name, Knowledge::Recorded(enumerant(buffer)), buffer == initial, None);
    }
}

pub fn of_framebuffer(sheet: &mut Sheet, object: &Object) {
    let State::Framebuffer(state) = &object.state else { return };
    let target = if sheet.has(READ_FRAMEBUFFER) { GL_DRAW_FRAMEBUFFER } else { GL_FRAMEBUFFER };
    sheet.section = "attachments";
    for (point, binding) in object.bindings() {
        if let Point::Attachment { attachment: at } = point {
            attachment(sheet, target, at, binding);
        }
    }
    let question = shaped(get_of(Cmd::glCheckFramebufferStatus, Argument::BoundTo(target), &[]), Shape::Enums);
    sheet.unknown("status", "the driver decides what is complete", question);
    sheet.section = "parameters";
    let context = sheet.context_of(object);
    for (name, pname, buffer, initial) in buffers(state, GL_COLOR_ATTACHMENT0) {
        let (point, since) = match pname {
            GL_READ_BUFFER => (Point::ReadFramebuffer, READ_BUFFER),
            _ => (Point::DrawFramebuffer, DRAW_BUFFERS),
        };
        let is_bound = context.is_some_and(|context| context.bound(point) == Some(object.id));
        let question = through((!is_bound).then_some(Selector::Bound).as_slice(), get(Cmd::glGetIntegerv, &[pname]));
        sheet.choice(name, buffer, initial, sheet.given(since, question));
    }
    for ((pname, name), value) in FRAMEBUFFER_PARAMETERS.into_iter().zip(state.parameters) {
        let since = match pname {
            GL_FRAMEBUFFER_DEFAULT_LAYERS => Since(43, 32, &[]),
            GL_FRAMEBUFFER_FLIP_Y_MESA => Since::only(&["GL_MESA_framebuffer_flip_y"]),
            _ => Since(43, 31, &["GL_ARB_framebuffer_no_attachments"]),
        };
        let question = get_of(Cmd::glGetFramebufferParameteriv, Argument::BoundTo(target), &[pname]);
        sheet.number(name, value.into(), sheet.given(since, question));
    }
}

fn attachment(sheet: &mut Sheet, target: u32, at: u32, binding: Binding) {
    let object = &sheet.model.store[binding.object];
    let name = |what: &str| format!("{} {what}", label(at));
    let ask = |pname| get_of(Cmd::glGetFramebufferAttachmentParameteriv, Argument::BoundTo(target), &[at, pname]);
    sheet.binding(label(at), object.class, Some(object.id), ask(GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME));
    let Part::Level { level, first_layer, layers, samples } = binding.part else { return };
    sheet.number(name("level"), level.into(), ask(GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL));
    sheet.number(name("samples requested"), samples.into(), None);
    match (layers, object.target.filter(|&target| has_layers(target))) {
        (_, None) => {}
        (None, _) => sheet.flag(name("layered"), true, ask(GL_FRAMEBUFFER_ATTACHMENT_LAYERED)),
        (Some(1), Some(GL_TEXTURE_CUBE_MAP)) => {
            let face = GL_TEXTURE_CUBE_MAP_POSITIVE_X.wrapping_add(first_layer);
            sheet.choice(name("face"), face, GL_NONE, ask(GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_CUBE_MAP_FACE));
        }
        (Some(1), Some(target)) => {
            // Mesa 22 tells the layer of only these.
            let question = ask(GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER)
                .filter(|_| matches!(target, GL_TEXTURE_3D | GL_TEXTURE_2D_ARRAY));
            sheet.number(name("layer"), first_layer.into(), question);
        }
        (Some(views), _) => {
            sheet.number(name("layer"), first_layer.into(), None);
            sheet.number(name("views"), views.into(), None);
        }
    }
}
