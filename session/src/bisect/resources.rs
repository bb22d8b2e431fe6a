//! Lists and reads the images and buffers of a side.

use std::ops::Range;

use anyhow::{Context, Result};
use glreel_inspect::{ObjectKind, StoredImage};
use glreel_state_model::{Object, ObjectId, Part};

use super::messages::{Contents, Resource};
use crate::{Session, comparison::image_of_picture, description::identity};

enum Origin {
    Image(Box<StoredImage>),
    Buffer(ObjectId, Range<u64>),
    Picture,
}

pub struct Readback {
    pub slot: String,
    object: String,
    origin: Origin,
}

pub fn title(object: &Object) -> String {
    identity::object(object) + &object.label().map(|label| format!(" \"{label}\"")).unwrap_or_default()
}

impl Readback {
    pub fn picture() -> Self {
        Self { slot: "picture".to_owned(), object: "the frame".to_owned(), origin: Origin::Picture }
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
        Self { slot, object, origin: Origin::Image(Box::new(image)) }
    }

    pub fn render_target(image: StoredImage) -> Self {
        let place = match image.object.kind {
            ObjectKind::Surface => image.object.target.as_deref(),
            _ => image.used_by.first().and_then(|user| user.rsplit(' ').next()),
        };
        Self::image(&String::from(place.unwrap_or("attachment")), image)
    }

    /// The contents of the bound part of a texture, renderbuffer or buffer. Other objects have none.
    pub fn all_of(session: &Session, slot: &str, object: &Object, part: Part) -> Vec<Self> {
        if let Some(buffer) = object.buffer() {
            let range = match part {
                Part::Range { offset, size } => offset.min(buffer.size)..offset.saturating_add(size).min(buffer.size),
                _ => 0..buffer.size,
            };
            let whole =
                Self { slot: slot.to_owned(), object: title(object), origin: Origin::Buffer(object.id(), range) };
            return Vec::from_iter((buffer.size > 0).then_some(whole));
        }
        let is_bound = |image: &StoredImage| match part {
            Part::ImageUnit { level, .. } | Part::Level { level, .. } => image.level == level,
            _ => true,
        };
        session.images_of(object).into_iter().filter(is_bound).map(|image| Self::image(slot, image)).collect()
    }

    pub fn read(&self, session: &mut Session) -> Result<Contents> {
        Ok(match &self.origin {
            Origin::Image(image) => Contents::Image(session.read_image(image)?),
            Origin::Picture => Contents::Image(image_of_picture(session.picture()?)?),
            Origin::Buffer(id, range) => {
                let buffer = session.model().object(*id).context("it is gone")?;
                Contents::Buffer(session.read_buffer(buffer, range.clone())?)
            }
        })
    }

    pub fn summary(&self, contents: &Result<Contents>) -> Resource {
        let digest = contents.as_ref().map_err(ToString::to_string).map(|contents| {
            let width = if let Contents::Image(image) = contents { image.size[0] } else { 0 };
            glreel_stream::wire::digest(contents.bytes()) ^ u64::from(width)
        });
        Resource { slot: self.slot.clone(), object: self.object.clone(), digest }
    }
}
