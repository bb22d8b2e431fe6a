//! A model together with the live contexts that have had the same records: all that can be listed, read and asked.

use std::ops::Range;

use glreel_gl_api::{Class, Cmd, Traits};
use glreel_pixels::Image;
use glreel_state_model::fact::{Driver, Fact, Value};
use glreel_state_model::{Context, Model, Object, Point};
use glreel_stream::Call;
use glreel_stream::event::SurfaceId;

use crate::inventory::{self, Inventory};
use crate::{LiveContexts, StoredImage, questions, readback};

/// Lists, reads and asks, and leaves the program's state as it is. An error is the reason why something is unavailable.
#[derive(Clone, Copy)]
pub struct Inspector<'a> {
    pub live: &'a dyn LiveContexts,
    pub model: &'a Model,
}

impl<'a> Inspector<'a> {
    /// Both must have had the same records.
    pub fn new(live: &'a dyn LiveContexts, model: &'a Model) -> Self {
        Self { live, model }
    }

    /// Every image of every texture, renderbuffer and surface, whether or not it can be read.
    pub fn inventory(&self) -> Inventory {
        let mut inventory = inventory::of_objects(self.model);
        inventory.images.extend(self.model.surfaces().flat_map(|(id, _)| self.surface_images(id)));
        inventory.images.sort_by_key(|image| image.object.share_group);
        inventory
    }

    /// The images of one texture or renderbuffer, by level, layer and aspect.
    pub fn images_of(&self, object: &Object) -> Vec<StoredImage> {
        inventory::of_object(self.model, object)
    }

    /// The colour, depth and stencil of a window, pbuffer or pixmap.
    pub fn surface_images(&self, id: SurfaceId) -> Vec<StoredImage> {
        self.live.surface(id).map_or_else(Vec::new, |surface| inventory::of_surface(self.model, id, &surface))
    }

    /// The images that the latest call drew to, if it drew. A primitive is drawn by the call that ends it.
    pub fn render_targets(&self, call: &Call) -> Vec<StoredImage> {
        let drew = |context: &&Context| {
            (call.cmd.is(Traits::RENDER) || call.cmd == Cmd::glEnd)
                && !call.had_no_effect()
                && !context.only_compiles()
                && self.live.context(context.id()).is_some_and(|status| !status.is_between_begin_and_end)
        };
        let Some(context) = self.model.current_context(call.place.thread).filter(drew) else { return Vec::new() };
        let mut images = match call.args().any::<u32>(&["framebuffer", "drawFramebuffer"]) {
            Some(name) => self.targets_of(context, self.model.find(context.id(), Class::Framebuffer, name.into())),
            None => self.bound_targets(context),
        };
        images.iter_mut().for_each(|image| image.after_call = Some(call.place.call));
        images
    }

    /// The images that a draw in this context would draw to.
    pub fn bound_targets(&self, context: &Context) -> Vec<StoredImage> {
        self.targets_of(context, context.bound(Point::DrawFramebuffer).and_then(|id| self.model.object(id)))
    }

    fn targets_of(&self, context: &Context, framebuffer: Option<&Object>) -> Vec<StoredImage> {
        match framebuffer {
            Some(framebuffer) => inventory::of_framebuffer(self.model, context.share_group(), framebuffer),
            None => context.draw_surface().map_or_else(Vec::new, |id| self.surface_images(id)),
        }
    }

    /// An image for each sample. An image with a single sample stays as it is.
    pub fn each_sample(&self, image: StoredImage) -> Vec<StoredImage> {
        readback::each_sample(self.live, image)
    }

    /// The contents of an image. No record may have been executed since the image was listed.
    pub fn read_image(&self, image: &StoredImage) -> Result<Image, String> {
        readback::read_image(self.live, image)
    }

    /// A range of a buffer's bytes, even while the buffer is mapped.
    pub fn read_buffer(&self, buffer: &Object, range: Range<u64>) -> Result<Vec<u8>, String> {
        readback::read_buffer(self.live, self.model, buffer, range)
    }
}

impl Driver for Inspector<'_> {
    fn answer(&mut self, model: &Model, facts: &[&Fact]) -> Vec<Result<Value, String>> {
        questions::answer(self.live, model, facts)
    }
}
