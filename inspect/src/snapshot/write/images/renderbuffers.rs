//! Renderbuffers.

use glreel_gl_api::{Class, Cmd, enums::*};
use glreel_state_model::{Image, Object};
use glreel_stream::compose::Arg;

use super::{copier, draws::RenderTarget};
use crate::snapshot::writer::Writer;

pub fn bind(writer: &mut Writer, name: u64) {
    writer.call_spelled(Cmd::glBindRenderbuffer, &[GL_RENDERBUFFER.into(), name.into()]);
}

/// Gives the bound renderbuffer its storage.
pub fn allocate(writer: &mut Writer, image: Image) {
    let Image { internal_format, size: [width, height, _], samples, .. } = image;
    if samples == 0 {
        let args = [GL_RENDERBUFFER, internal_format, width, height];
        writer.call_spelled(Cmd::glRenderbufferStorage, &args.map(Into::into));
    } else {
        let args = [GL_RENDERBUFFER, samples, internal_format, width, height];
        writer.call_spelled(Cmd::glRenderbufferStorageMultisample, &args.map(Into::into));
    }
}

/// Gives a renderbuffer its storage and contents.
pub fn fill(writer: &mut Writer, object: &Object, image: Image) {
    let name = writer.name(object.id());
    writer.enter_owner(object);
    bind(writer, name);
    allocate(writer, image);
    if !image.size.contains(&0) {
        let aspects = writer.inspector.images_of(object);
        copier::restore(writer, object, RenderTarget::Renderbuffer(name), &aspects);
    }
}

pub fn create_all(writer: &mut Writer) {
    for object in writer.objects(Class::Renderbuffer) {
        writer.enter_owner(object);
        writer.call_spelled(Cmd::glGenRenderbuffers, &[1.into(), Arg::array([writer.name(object.id()) as u32])]);
        match object.renderbuffer().filter(|storage| storage.egl_image.is_none()).and_then(|storage| storage.image) {
            Some(image) => fill(writer, object, image),
            None if object.is_created() => bind(writer, writer.name(object.id())),
            None => {}
        }
    }
}
