//! Renderbuffers.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Image, Object};

use super::paint::{Canvas, Painter};
use super::{call, generate, note_failure};
use crate::inspection::cut::snapshot::Snapshot;

pub fn bind(snapshot: &mut Snapshot, name: u64) {
    call(snapshot, Cmd::glBindRenderbuffer, &[GL_RENDERBUFFER.into(), name.into()]);
}

/// Of the bound renderbuffer.
pub fn allocate(snapshot: &mut Snapshot, image: Image) {
    let Image { internal_format, size: [width, height, _], samples, .. } = image;
    if samples == 0 {
        call(snapshot, Cmd::glRenderbufferStorage, &[GL_RENDERBUFFER, internal_format, width, height].map(Into::into));
    } else {
        let args = [GL_RENDERBUFFER, samples, internal_format, width, height];
        call(snapshot, Cmd::glRenderbufferStorageMultisample, &args.map(Into::into));
    }
}

/// Gives it storage and contents.
pub fn fill(snapshot: &mut Snapshot, painter: &mut Painter, object: &Object, image: Image) {
    let name = snapshot.name(object.id());
    snapshot.enter_owner(object);
    bind(snapshot, name);
    allocate(snapshot, image);
    if !image.size.contains(&0) {
        let aspects = snapshot.replayer.images_of(snapshot.model, object);
        let painted = painter.restore(snapshot, object, Canvas::Renderbuffer(name), &aspects);
        note_failure(snapshot, object, painted);
    }
}

pub fn create_all(snapshot: &mut Snapshot, painter: &mut Painter) {
    for object in snapshot.objects(Class::Renderbuffer) {
        generate(snapshot, object, Cmd::glGenRenderbuffers);
        match object.renderbuffer().filter(|storage| storage.egl_image.is_none()).and_then(|storage| storage.image) {
            Some(image) => fill(snapshot, painter, object, image),
            None if object.is_created() => bind(snapshot, snapshot.name(object.id())),
            None => {}
        }
    }
}
