//! Lists and reads the images and buffers of a side.

use std::ops::Range;

use glreel_replay::{ObjectKind, Replayer, StoredImage};
use glreel_state_model::{Model, Object, ObjectId, Part};

use super::wire::{Contents, Resource};
use crate::comparison::{image_of_picture, image_of_pixels};
use crate::description::identity;

enum Source {
    Image(Box<StoredImage>),
    Buffer(ObjectId, Range<u64>),
    Picture,
}

pub struct Readable {
    pub slot: String,
    object: String,
    source: Source,
}

pub fn title(object: &Object) -> String {
    identity::object(object) + &object.label().map(|label| format!(" \"{label}\"")).unwrap_or_default()
}

impl Readable {
    pub fn picture() -> Self {
        Self { slot: "picture".to_owned(), object: "the frame".to_owned(), source: Source::Picture }
    }

    fn image(slot: &str, image: StoredImage) -> Self {
        let mut slot = format!("{slot} {}", <&str>::from(image.aspect));
        for (noun, number) in [("level", image.level), ("layer", image.layer.unwrap_or(0))] {
            if number > 0 {
                slot += &format!(" {noun} {number}");
            }
        }
        let label = image.object.label.as_ref().map(|label| format!(" \"{label}\"")).unwrap_or_default();
        let object = format!("{} {}{label}", <&str>::from(image.object.kind), image.object.name);
        Self { slot, object, source: Source::Image(Box::new(image)) }
    }

    pub fn render_target(image: StoredImage) -> Self {
        let place = match image.object.kind {
            ObjectKind::Surface => image.object.target.as_deref(),
            _ => image.used_by.first().and_then(|user| user.rsplit(' ').next()),
        };
        Self::image(&String::from(place.unwrap_or("attachment")), image)
    }

    /// The contents of the bound part of a texture, renderbuffer or buffer. Other objects have none.
    pub fn all_of(replayer: &Replayer, model: &Model, slot: &str, object: &Object, part: Part) -> Vec<Self> {
        if let Some(buffer) = object.buffer() {
            let range = match part {
                Part::Range { offset, size } => offset.min(buffer.size)..offset.saturating_add(size).min(buffer.size),
                _ => 0..buffer.size,
            };
            let whole =
                Self { slot: slot.to_owned(), object: title(object), source: Source::Buffer(object.id(), range) };
            return Vec::from_iter((buffer.size > 0).then_some(whole));
        }
        let is_bound = |image: &StoredImage| match part {
            Part::ImageUnit { level, .. } | Part::Level { level, .. } => image.level == level,
            _ => true,
        };
        replayer.images_of(model, object).into_iter().filter(is_bound).map(|image| Self::image(slot, image)).collect()
    }

    pub fn read(&self, replayer: &mut Replayer, model: &Model) -> Result<Contents, String> {
        let image = match &self.source {
            Source::Image(image) => image_of_pixels(replayer.read_image(image)?),
            Source::Picture => image_of_picture(replayer.picture()?),
            Source::Buffer(id, range) => {
                let bytes = replayer.read_buffer(model, model.object(*id).ok_or("it is gone")?, range.clone())?;
                return Ok(Contents { image: None, len: bytes.len(), bytes });
            }
        };
        let image = image.map_err(|error| error.to_string())?;
        let (size, (layout, bytes)) = (image.size(), image.into_values());
        Ok(Contents { image: Some((size, layout)), len: bytes.len(), bytes })
    }

    pub fn summary(&self, contents: &Result<Contents, String>) -> Resource {
        let digest = contents.as_ref().map_err(String::clone).map(|contents| {
            let width = contents.image.map_or(0, |([width, _], _)| width);
            glreel_stream::wire::digest(&contents.bytes) ^ u64::from(width)
        });
        Resource { slot: self.slot.clone(), object: self.object.clone(), digest }
    }
}
