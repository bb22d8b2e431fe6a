//! Reads the image that is wished for.

use glreel_replay::values::grid;
use glreel_replay::values::range::Range;
use glreel_replay::{Aspect, Pixels, Replayer, StoredImage};
use glreel_stream::CallNumber;
use glreel_viewer::{ImageKey, Picture};

use super::stepper::Stepper;
use glreel_session::text::Inert;

pub fn pixels(replayer: &Replayer, image: &StoredImage) -> Result<Pixels, String> {
    if replayer.is_between_begin_and_end() {
        return Err("a glBegin is open, and OpenGL reads nothing back until its glEnd".to_owned());
    }
    replayer.read_image(image).and_then(|pixels| grid::check(&pixels).map(|()| pixels))
}

/// Such as `64x64 GL_RGBA8, 4 samples`.
pub fn shape(image: &StoredImage) -> String {
    let size = image.width.zip(image.height).map(|(width, height)| format!("{width}x{height} ")).unwrap_or_default();
    let samples = if image.samples > 0 { format!(", {} samples", image.samples) } else { String::new() };
    format!("{size}{}{samples}", image.format.as_deref().unwrap_or("of unknown format"))
}

/// The one that a key names, among those of its object.
pub fn find(replayer: &Replayer, images: &[StoredImage], key: &ImageKey) -> Option<StoredImage> {
    let resolved = ImageKey { sample: None, ..key.clone() };
    let image = images.iter().find(|&image| ImageKey::from(image) == resolved)?.clone();
    match key.sample {
        Some(sample) => replayer.each_sample(image).into_iter().find(|image| image.sample == Some(sample)),
        None => Some(image),
    }
}

/// `None` stands for the render target.
pub fn read(stepper: &Stepper, wanted: Option<&ImageKey>, call: CallNumber) -> Picture {
    let target = || {
        let targets = stepper.targets();
        targets.iter().find(|image| image.aspect == Aspect::Color).or(targets.first()).map(ImageKey::from)
    };
    let (key, replayer) = (wanted.cloned().or_else(target), &stepper.replayer);
    let images = key.as_ref().map(|key| stepper.images_of(&key.object)).unwrap_or_default();
    let image = key.as_ref().and_then(|key| find(replayer, &images, key));
    let contents = match (&image, &key) {
        (Some(image), _) => pixels(replayer, image).map_err(|reason| format!("It cannot be read: {reason}.")),
        (None, Some(key)) => Err(format!("There is no {key} at this call, or it has no storage.")),
        (None, None) if stepper.context().is_none() => Err("No context is current at this call.".to_owned()),
        (None, None) => Err("At this call there is nothing to draw to: no attachment, and no surface.".to_owned()),
    };
    let describe = |image: &StoredImage| {
        let label = image.object.label.as_ref().map(|label| format!(", \"{}\"", Inert(label))).unwrap_or_default();
        format!("{}, in share group {}{label}", shape(image), image.object.share_group)
    };
    let samples = |image: &StoredImage| replayer.each_sample(image.clone()).iter().filter_map(|it| it.sample).count();
    Picture {
        call,
        key,
        description: image.as_ref().map(describe).unwrap_or_default(),
        siblings: images.iter().map(ImageKey::from).collect(),
        samples: image.as_ref().filter(|_| contents.is_ok()).map_or(0, samples) as u32,
        contents: contents.map(|pixels| (Range::of(&pixels), pixels)).map(|(range, pixels)| (pixels, range)),
    }
}
