// TEMPORARY: Replayer::X -> glreel_inspect::Inspector::X

use glreel_inspect::{Inspector, Inventory, StoredImage};
use glreel_pixels::Image;
use glreel_state_model::fact::{Driver, Fact, Value};
use glreel_state_model::{Context, Model, Object};
use glreel_stream::Call;
use glreel_stream::event::SurfaceId;

#[doc(hidden)]
impl crate::Replayer {
    pub fn inventory(&self, model: &Model) -> Inventory {
        Inspector::new(self, model).inventory()
    }
    pub fn images_of(&self, model: &Model, object: &Object) -> Vec<StoredImage> {
        Inspector::new(self, model).images_of(object)
    }
    pub fn surface_images(&self, model: &Model, id: SurfaceId) -> Vec<StoredImage> {
        Inspector::new(self, model).surface_images(id)
    }
    pub fn render_targets(&self, model: &Model, call: &Call) -> Vec<StoredImage> {
        Inspector::new(self, model).render_targets(call)
    }
    pub fn bound_targets(&self, model: &Model, context: &Context) -> Vec<StoredImage> {
        Inspector::new(self, model).bound_targets(context)
    }
    pub fn each_sample(&self, image: StoredImage) -> Vec<StoredImage> {
        Inspector::new(self, &Model::new()).each_sample(image)
    }
    pub fn read_image(&self, image: &StoredImage) -> Result<Image, String> {
        Inspector::new(self, &Model::new()).read_image(image)
    }
    pub fn read_buffer(&self, model: &Model, buffer: &Object, range: std::ops::Range<u64>) -> Result<Vec<u8>, String> {
        Inspector::new(self, model).read_buffer(buffer, range)
    }
}

#[doc(hidden)]
impl Driver for crate::Replayer {
    fn answer(&mut self, model: &Model, facts: &[&Fact]) -> Vec<Result<Value, String>> {
        Inspector::new(self, model).answer(model, facts)
    }
}
