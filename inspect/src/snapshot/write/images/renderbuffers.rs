//! Renderbuffers.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Image, Object};
use glreel_stream::compose::Arg;

use super::copier::Copier;
use super::draws::RenderTarget;
use crate::snapshot::writer::Writer;

pub fn bind(writer: &mut Writer, name: u64) {
    writer.call_spelled(Cmd::glBindRenderbuffer, &[GL_RENDERBUFFER.into(), name.into()]);
}

/// Gives the bound renderbuffer its storage.
pub fn allocate(writer: &mut Writer, image: Image) {
    let Image { internal_format, size: [width, height, _], samples, .. } = image;
    if samples == 0 {
        writer.call_spelled(
            Cmd::glRenderbufferStorage,
            &[GL_RENDERBUFFER, internal_format, width, height].map(Into::into),
        );
    } else {
        let args = [GL_RENDERBUFFER, samples, internal_format, width, height];
        writer.call_spelled(Cmd::glRenderbufferStorageMultisample, &args.map(Into::into));
    }
}

/// Gives a renderbuffer its storage and contents.
pub fn fill(writer: &mut Writer, copier: &mut Copier, object: &Object, image: Image) {
    let name = writer.name(object.id());
    writer.enter_owner(object);
    bind(writer, name);
    allocate(writer, image);
    if !image.size.contains(&0) {
        let aspects = writer.inspector.images_of(object);
        let copied = copier.restore(writer, object, RenderTarget::Renderbuffer(name), &aspects);
        writer.note_unread(object, copied);
    }
}

pub fn create_all(writer: &mut Writer, copier: &mut Copier) {
    for object in writer.objects(Class::Renderbuffer) {
        writer.enter_owner(object);
        writer.call_spelled(Cmd::glGenRenderbuffers, &[1.into(), Arg::array([writer.name(object.id()) as u32])]);
        match object.renderbuffer().filter(|storage| storage.egl_image.is_none()).and_then(|storage| storage.image) {
            Some(image) => fill(writer, copier, object, image),
            None if object.is_created() => bind(writer, writer.name(object.id())),
            None => {}
        }
    }
}
