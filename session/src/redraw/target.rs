//! The images that a draw would write.

use glreel_gl_api::enums::{self, *};
use glreel_inspect::StoredImage;
use glreel_pixels::Aspect;
use glreel_state_model::{Context, Point};

use crate::Session;

/// A layered attachment is given by its first layer.
#[derive(Default)]
pub struct Target {
    /// The part that all attachments have.
    pub size: [u32; 2],
    /// By draw buffer.
    pub colors: Vec<Option<StoredImage>>,
    pub depth: Option<StoredImage>,
    pub stencil: Option<StoredImage>,
    /// Whether any colour image is attached, even if no draw buffer leads to it.
    pub has_color: bool,
}

impl Target {
    /// The draw framebuffer of a context.
    pub fn of(session: &Session, context: &Context) -> Self {
        let images = session.inspector().bound_targets(context);
        let object = context.bound(Point::DrawFramebuffer).and_then(|id| session.model().object(id));
        let selected = object.and_then(|object| object.framebuffer()).unwrap_or(context.default_framebuffer());
        let colors = Vec::from_iter(images.iter().filter(|image| image.aspect == Aspect::Color));
        let color = |&buffer: &u32| match buffer {
            GL_NONE => None,
            _ if object.is_some() => {
                let point = enums::label(buffer);
                colors.iter().find(|image| image.used_by.iter().any(|place| place.ends_with(&point)))
            }
            GL_FRONT | GL_FRONT_LEFT => colors.last(),
            _ => colors.first(),
        };
        let buffers = selected.draw_buffers.as_deref().unwrap_or(&[GL_COLOR_ATTACHMENT0]);
        let of_aspect = |aspect| images.iter().find(|image| image.aspect == aspect).cloned();
        let least = |side: fn(&StoredImage) -> Option<u32>| images.iter().filter_map(side).min().unwrap_or(0);
        Self {
            size: [least(|image| image.width), least(|image| image.height)],
            colors: buffers.iter().map(|buffer| color(buffer).map(|&image| image.clone())).collect(),
            depth: of_aspect(Aspect::Depth),
            stencil: of_aspect(Aspect::Stencil),
            has_color: !colors.is_empty(),
        }
    }

    /// Colours first.
    pub fn images(&self) -> impl Iterator<Item = &StoredImage> {
        self.colors.iter().chain([&self.depth, &self.stencil]).flatten()
    }
}
