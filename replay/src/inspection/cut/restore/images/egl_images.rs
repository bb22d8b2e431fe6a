//! EGL images, and the textures and renderbuffers that share their storage.

use std::collections::BTreeMap;

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Image, Model, Object, ShareGroupId};
use glreel_stream::compose::Arg;
use glreel_stream::emit;
use glreel_stream::event::{Event, ImageSource};

use super::journal::{Journal, Shared, Source, shape_at};
use super::paint::{Canvas, Easel, Painter};
use super::upload::Level;
use super::{call, renderbuffers, textures};
use crate::Pixels;
use crate::inspection::cut::snapshot::{Snapshot, describe};
use crate::inspection::readback::Texels;

/// The EGL image that an object is, or has its storage from.
pub fn shared<'a>(journal: &'a Journal, object: &Object) -> Option<&'a Shared> {
    let handle = object.texture().map(|texture| texture.egl_image).or(object.renderbuffer().map(|it| it.egl_image));
    journal.get(object.id()).filter(|_| handle != Some(None))?.shared.as_deref()
}

/// The object that an image was made from, if that may still have the same storage.
pub fn source_object<'a>(model: &'a Model, source: &Source) -> Option<&'a Object> {
    let is_sibling = |object: &Object| object.texture().is_some_and(|texture| texture.egl_image.is_some());
    let object = model.object(source.id).filter(|object| !(source.is_respecified.get() && is_sibling(object)))?;
    Some(object).filter(|object| shape_at(object, &source.place) == Some(source.shape))
}

/// Through a sibling if it has one, as the image itself may be destroyed.
fn read(snapshot: &Snapshot, shared: &Shared, shape: Image, siblings: &[&Object]) -> Result<Vec<Pixels>, String> {
    let replayer = &*snapshot.replayer;
    match siblings.iter().min_by_key(|sibling| sibling.target() == Some(GL_TEXTURE_EXTERNAL_OES)) {
        Some(sibling) => {
            replayer.images_of(snapshot.model, sibling).iter().map(|image| replayer.read_image(image)).collect()
        }
        None => replayer.read_egl_image(shared.handle, shape.internal_format, [shape.size[0], shape.size[1]]),
    }
}

fn announce(snapshot: &mut Snapshot, shared: &Shared, place: Option<ImageSource>) {
    let source = place.zip(snapshot.entered()).map(|(place, context)| ImageSource { context, ..place });
    snapshot.out.event(&Event::ImageCreated { image: shared.handle, source });
}

/// Makes the image from an object of the set-up's own, which is deleted at once.
fn create_from_stand_in(
    snapshot: &mut Snapshot,
    painter: &mut Painter,
    group: ShareGroupId,
    (shared, source): (&Shared, &Source),
    siblings: &[&Object],
) -> Result<(), String> {
    let (name, contents) = (snapshot.spare_name(), read(snapshot, shared, source.shape, siblings));
    let mut image = source.shape;
    (image.level, image.face, image.size[2]) = (0, 0, 1);
    let place = ImageSource { name, level: 0, layer: 0, ..source.place };
    snapshot.enter_group(group);
    if place.target == GL_RENDERBUFFER {
        call(snapshot, Cmd::glGenRenderbuffers, &[1.into(), Arg::array([name])]);
        renderbuffers::bind(snapshot, name.into());
        renderbuffers::allocate(snapshot, image);
        let is_srgb = label(image.internal_format).contains("SRGB");
        for pixels in contents.iter().flatten().filter(|pixels| !pixels.is_zero()) {
            painter.paint(snapshot, Easel { group, canvas: Canvas::Renderbuffer(name.into()), is_srgb }, pixels, None);
        }
        snapshot.enter_group(group);
        announce(snapshot, shared, Some(place));
        call(snapshot, Cmd::glDeleteRenderbuffers, &[1.into(), Arg::array([name])]);
        return contents.map(drop);
    }
    let (level, texels) = (Level { target: GL_TEXTURE_2D, image }, contents.and_then(Texels::join));
    emit!(snapshot.out, glGenTextures(1, Arg::array([name])));
    emit!(snapshot.out, glBindTexture(GL_TEXTURE_2D, name));
    emit!(snapshot.out, glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST));
    level.allocate(snapshot.out, texels.as_ref().ok());
    texels.iter().for_each(|texels| level.write_layer(snapshot.out, 0, texels));
    announce(snapshot, shared, Some(ImageSource { target: GL_TEXTURE_2D, ..place }));
    emit!(snapshot.out, glDeleteTextures(1, Arg::array([name])));
    texels.map(drop)
}

/// Whether new storage of the same shape parts an object from its image is up to the driver, so it is given again.
fn respecify(snapshot: &mut Snapshot, painter: &mut Painter, object: &Object, source: &Source) {
    if let (Some(target), Some(texture)) = (object.target(), object.texture()) {
        textures::bind(snapshot, object, target);
        textures::fill(snapshot, painter, object, target, texture);
    } else {
        renderbuffers::fill(snapshot, painter, object, source.shape);
    }
}

fn attach(snapshot: &mut Snapshot, journal: &Journal, sibling: &Object, handle: u64) {
    let (Some(target), Some(texture)) = (sibling.target(), sibling.texture()) else {
        snapshot.enter_owner(sibling);
        renderbuffers::bind(snapshot, snapshot.name(sibling.id()));
        return emit!(snapshot.out, glEGLImageTargetRenderbufferStorageOES(GL_RENDERBUFFER, handle));
    };
    textures::bind(snapshot, sibling, target);
    if texture.immutable {
        emit!(snapshot.out, glEGLImageTargetTexStorageEXT(target, handle, 0));
    } else {
        emit!(snapshot.out, glEGLImageTargetTexture2DOES(target, handle));
    }
    textures::set_parameters(snapshot, journal, sibling);
}

/// Whether the image has the same contents as the object that it was made from.
fn is_like_source(
    snapshot: &Snapshot,
    shared: &Shared,
    source: &Source,
    object: &Object,
    siblings: &[&Object],
) -> bool {
    let (replayer, layer) = (&*snapshot.replayer, Some(source.shape.face + source.place.layer));
    let images = replayer.images_of(snapshot.model, object);
    let own = images.iter().filter(|image| (image.level, image.layer) == (source.shape.level, layer));
    read(snapshot, shared, source.shape, siblings).is_ok_and(|contents| {
        own.zip(contents).all(|(image, pixels)| replayer.read_image(image).is_ok_and(|own| own.bytes == pixels.bytes))
    })
}

fn create(snapshot: &mut Snapshot, painter: &mut Painter, shared: &Shared, siblings: &[&Object]) -> Result<(), String> {
    let Some(source) = &shared.source else {
        announce(snapshot, shared, None);
        return Ok(());
    };
    let shares =
        |object: &&Object| !source.is_respecified.get() || is_like_source(snapshot, shared, source, object, siblings);
    if let Some(object) = source_object(snapshot.model, source).filter(shares) {
        snapshot.enter_owner(object);
        announce(snapshot, shared, Some(ImageSource { name: snapshot.name(object.id()) as u32, ..source.place }));
        if source.is_respecified.get() {
            respecify(snapshot, painter, object, source);
        }
        return Ok(());
    }
    let of_frames = || Some(snapshot.model.context(*snapshot.usage.contexts.first()?)?.share_group());
    let group = siblings.first().and_then(|sibling| snapshot.group_of(sibling)).or_else(of_frames);
    create_from_stand_in(
        snapshot,
        painter,
        group.ok_or("no context is left to make it in")?,
        (shared, source),
        siblings,
    )
}

pub fn create_all(snapshot: &mut Snapshot, journal: &Journal, painter: &mut Painter) {
    // In the order of creation, since a destroyed image's handle may have passed to a later one.
    let mut families = BTreeMap::new();
    for object in [Class::EglImage, Class::Texture, Class::Renderbuffer].map(|class| snapshot.objects(class)).concat() {
        if let Some(shared) = shared(journal, object) {
            let (_, siblings) = families.entry(shared.number).or_insert((shared, Vec::new()));
            siblings.extend((object.class() != Class::EglImage).then_some(object));
        } else if object
            .texture()
            .and_then(|it| it.egl_image)
            .or(object.renderbuffer().and_then(|it| it.egl_image))
            .is_some()
        {
            snapshot.fall_short(describe(object), "the capture lacks the call that made its EGL image");
        }
    }
    for (shared, siblings) in families.into_values() {
        if let Err(reason) = create(snapshot, painter, shared, &siblings) {
            snapshot.fall_short(format!("the contents of EGL image {:#x}", shared.handle), reason);
        }
        siblings.iter().for_each(|sibling| attach(snapshot, journal, sibling, shared.handle));
        if snapshot.model.object(shared.id).is_none() {
            snapshot.out.event(&Event::ImageDestroyed { image: shared.handle });
        }
    }
}
