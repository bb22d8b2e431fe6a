//! Finds the selected image in a replay, and reads it.

use glreel_inspect::{ObjectKind, StoredImage};
use glreel_pixels::{Aspect, Range};
use glreel_state_model::{Class, Owner};
use glreel_stream::{CallNumber, event::SurfaceId};

use super::{images::ImageKey, images::ImageObject, messages::ShownImage, stepper::Stepper};
use crate::{Session, text::Inert};

pub fn images_of(session: &Session, wanted: &ImageObject) -> Vec<StoredImage> {
    let of_class = |class| {
        let named =
            session.model().all_objects().filter(|object| (object.class(), object.name()) == (class, wanted.name));
        named.filter(|object| object.owner() != Owner::Process).flat_map(|object| session.images_of(object)).collect()
    };
    let mut images = match wanted.kind {
        ObjectKind::Surface => session.inspector().surface_images(SurfaceId(wanted.name as u32)),
        ObjectKind::Texture => of_class(Class::Texture),
        ObjectKind::Renderbuffer => of_class(Class::Renderbuffer),
    };
    images.retain(|image| ImageObject::from(&image.object) == *wanted);
    images
}

/// Such as `64x64 GL_RGBA8, 4 samples`.
pub fn shape(image: &StoredImage) -> String {
    let size = image.width.zip(image.height).map(|(width, height)| format!("{width}x{height} ")).unwrap_or_default();
    let samples = if image.samples > 0 { format!(", {} samples", image.samples) } else { String::new() };
    format!("{size}{}{samples}", image.format.as_deref().unwrap_or("of unknown format"))
}

/// The image that a key names, among those of its object.
pub fn find(session: &Session, images: &[StoredImage], key: &ImageKey) -> Option<StoredImage> {
    let resolved = ImageKey { sample: None, ..key.clone() };
    let image = images.iter().find(|&image| ImageKey::from(image) == resolved)?.clone();
    match key.sample {
        Some(sample) => session.each_sample(image).into_iter().find(|image| image.sample == Some(sample)),
        None => Some(image),
    }
}

/// `None` stands for the render target.
pub fn read(stepper: &Stepper, wanted: Option<&ImageKey>, call: CallNumber) -> ShownImage {
    let target = || {
        let targets = stepper.targets();
        targets.iter().find(|image| image.aspect == Aspect::Color).or(targets.first()).map(ImageKey::from)
    };
    let (key, session) = (wanted.cloned().or_else(target), &stepper.session);
    let images = key.as_ref().map(|key| images_of(session, &key.object)).unwrap_or_default();
    let image = key.as_ref().and_then(|key| find(session, &images, key));
    let contents = match (&image, &key) {
        (Some(image), _) => session.read_image(image).map_err(|reason| format!("It cannot be read: {reason}.")),
        (None, Some(key)) => Err(format!("There is no {key} at this call, or it has no storage.")),
        (None, None) if stepper.context().is_none() => Err("No context is current at this call.".to_owned()),
        (None, None) => Err("At this call there is nothing to draw to: no attachment, and no surface.".to_owned()),
    };
    let describe = |image: &StoredImage| format!("{}, in share group {}", shape(image), image.object.share_group);
    let samples = |image: &StoredImage| session.each_sample(image.clone()).iter().filter_map(|one| one.sample).count();
    ShownImage {
        call,
        key,
        label: images.first().and_then(|image| Some(Inert(image.object.label.as_ref()?).to_string())),
        description: image.as_ref().map(describe).unwrap_or_default(),
        siblings: images.iter().map(ImageKey::from).collect(),
        samples: image.as_ref().filter(|_| contents.is_ok()).map_or(0, samples) as u32,
        contents: contents.map(|values| (Range::of(&values), values)).map(|(range, values)| (values, range)),
    }
}
