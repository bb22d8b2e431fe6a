//! EGL images, and the textures and renderbuffers that share their storage.

use std::collections::BTreeMap;

use glreel_gl_api::{Class, Cmd, enums::*};
use glreel_pixels::{Format, Image};
use glreel_state_model::{Image as ImageShape, Object};
use glreel_stream::event::{Event, ImageSource};
use glreel_stream::{compose::Arg, emit};

use super::{copier::Destination, draws::RenderTarget, renderbuffers, textures, upload::Level};
use crate::readback::texels::{Texels, read_egl_image};
use crate::snapshot::journal::images::{EglImage, EglImageOrigin, Images, source_object};
use crate::snapshot::writer::{Writer, describe};

/// Reads an image through a sibling if it has one, as the image itself may be destroyed.
fn read(writer: &Writer, egl_image: &EglImage, shape: ImageShape, siblings: &[&Object]) -> Result<Vec<Image>, String> {
    let inspector = writer.inspector;
    match siblings.iter().min_by_key(|sibling| sibling.target() == Some(GL_TEXTURE_EXTERNAL_OES)) {
        Some(sibling) => inspector.images_of(sibling).iter().map(|image| inspector.read_image(image)).collect(),
        None => read_egl_image(inspector.live, egl_image.handle, shape.internal_format, [shape.size[0], shape.size[1]]),
    }
}

fn announce(writer: &mut Writer, egl_image: &EglImage, place: Option<ImageSource>) {
    let source = place.zip(writer.entered()).map(|(place, context)| ImageSource { context, ..place });
    writer.out.event(&Event::ImageCreated { image: egl_image.handle, source });
}

/// Makes the image from an object of the set-up's own, which is deleted at once.
fn create_from_stand_in(
    writer: &mut Writer,
    egl_image: &EglImage,
    source: &EglImageOrigin,
    siblings: &[&Object],
) -> Result<(), String> {
    let of_frames = || Some(writer.model.context(*writer.usage.contexts.first()?)?.share_group());
    let group = siblings.first().and_then(|sibling| writer.group_of(sibling)).or_else(of_frames);
    let group = group.ok_or("no context is left to make it in")?;
    let (name, contents) = (writer.spare_name(), read(writer, egl_image, source.shape, siblings));
    let mut image = source.shape;
    (image.level, image.face, image.size[2]) = (0, 0, 1);
    let place = ImageSource { name, level: 0, layer: 0, ..source.place };
    writer.enter_group(group);
    if place.target == GL_RENDERBUFFER {
        writer.call_spelled(Cmd::glGenRenderbuffers, &[1.into(), Arg::array([name])]);
        renderbuffers::bind(writer, name.into());
        renderbuffers::allocate(writer, image);
        let is_srgb = Format::of(image.internal_format).srgb;
        let to = Destination { is_srgb, ..Destination::new(group, RenderTarget::Renderbuffer(name.into())) };
        contents.iter().flatten().for_each(|pixels| to.copy(writer, pixels, 1));
        writer.enter_group(group);
        announce(writer, egl_image, Some(place));
        writer.call_spelled(Cmd::glDeleteRenderbuffers, &[1.into(), Arg::array([name])]);
        return contents.map(drop);
    }
    let (level, texels) = (Level { target: GL_TEXTURE_2D, image }, contents.and_then(Texels::join));
    emit!(writer.out, glGenTextures(1, Arg::array([name])));
    emit!(writer.out, glBindTexture(GL_TEXTURE_2D, name));
    emit!(writer.out, glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST));
    level.allocate(writer.out, texels.as_ref().ok());
    texels.iter().for_each(|texels| level.write_layer(writer.out, 0, texels));
    announce(writer, egl_image, Some(ImageSource { target: GL_TEXTURE_2D, ..place }));
    emit!(writer.out, glDeleteTextures(1, Arg::array([name])));
    texels.map(drop)
}

/// Whether new storage of the same shape parts an object from its image is up to the driver, so it is given again.
fn respecify(writer: &mut Writer, object: &Object, source: &EglImageOrigin) {
    if let (Some(target), Some(texture)) = (object.target(), object.texture()) {
        textures::bind(writer, object, target);
        textures::fill(writer, object, target, texture);
    } else {
        renderbuffers::fill(writer, object, source.shape);
    }
}

fn attach(writer: &mut Writer, journal: &Images, sibling: &Object, handle: u64) {
    let (Some(target), Some(texture)) = (sibling.target(), sibling.texture()) else {
        writer.enter_owner(sibling);
        renderbuffers::bind(writer, writer.name(sibling.id()));
        return emit!(writer.out, glEGLImageTargetRenderbufferStorageOES(GL_RENDERBUFFER, handle));
    };
    textures::bind(writer, sibling, target);
    if texture.immutable {
        emit!(writer.out, glEGLImageTargetTexStorageEXT(target, handle, 0));
    } else {
        emit!(writer.out, glEGLImageTargetTexture2DOES(target, handle));
    }
    textures::set_parameters(writer, journal, sibling);
}

fn create(writer: &mut Writer, egl_image: &EglImage, siblings: &[&Object]) -> Result<(), String> {
    let Some(source) = &egl_image.source else {
        announce(writer, egl_image, None);
        return Ok(());
    };
    let inspector = writer.inspector;
    let has_same_contents = |object: &Object| {
        let (images, layer) = (inspector.images_of(object), Some(source.shape.face + source.place.layer));
        let own = images.iter().filter(|image| (image.level, image.layer) == (source.shape.level, layer));
        let is_same =
            |(image, pixels): (_, Image)| inspector.read_image(image).is_ok_and(|own| own.bytes == pixels.bytes);
        read(writer, egl_image, source.shape, siblings).is_ok_and(|contents| own.zip(contents).all(is_same))
    };
    let shares = |object: &&Object| !source.is_respecified.get() || has_same_contents(object);
    if let Some(object) = source_object(writer.model, source).filter(shares) {
        writer.enter_owner(object);
        announce(writer, egl_image, Some(ImageSource { name: writer.name(object.id()) as u32, ..source.place }));
        if source.is_respecified.get() {
            respecify(writer, object, source);
        }
        return Ok(());
    }
    create_from_stand_in(writer, egl_image, source, siblings)
}

pub fn create_all(writer: &mut Writer, journal: &Images) {
    // In the order of creation, since a destroyed image's handle may have passed to a later one.
    let mut families = BTreeMap::new();
    for object in [Class::EglImage, Class::Texture, Class::Renderbuffer].map(|class| writer.objects(class)).concat() {
        if let Some(egl_image) = journal.egl_image_of(object) {
            let (_, siblings) = families.entry(egl_image.number).or_insert((egl_image, Vec::new()));
            siblings.extend((object.class() != Class::EglImage).then_some(object));
        } else if object.texture().and_then(|it| it.egl_image).or_else(|| object.renderbuffer()?.egl_image).is_some() {
            writer.fall_short(describe(object), "the capture lacks the call that made its EGL image");
        }
    }
    for (egl_image, siblings) in families.into_values() {
        if let Err(reason) = create(writer, egl_image, &siblings) {
            writer.fall_short(format!("the contents of EGL image {:#x}", egl_image.handle), reason);
        }
        siblings.iter().for_each(|sibling| attach(writer, journal, sibling, egl_image.handle));
        if writer.model.object(egl_image.id).is_none() {
            writer.out.event(&Event::ImageDestroyed { image: egl_image.handle });
        }
    }
}
