//! Textures, samplers, renderbuffers, EGL images and surfaces.

mod brushes;
mod depths;
mod egl_images;
mod journal;
mod paint;
mod renderbuffers;
mod strokes;
mod surfaces;
mod textures;
mod upload;

use glreel_gl_api::{Class, Cmd};
use glreel_state_model::{Model, Object, ObjectId};
use glreel_stream::compose::Arg;
use glreel_stream::{Record, emit};

use super::Restorer;
use crate::inspection::cut::snapshot::{Snapshot, describe};
use crate::{Replayer, StoredImage};
use journal::Journal;
use paint::Painter;
pub use upload::is_generic;

#[derive(Default)]
pub struct Images {
    journal: Journal,
}

/// The registry does not make aliases of the commands that older contexts have for renderbuffers.
fn call(snapshot: &mut Snapshot, cmd: Cmd, args: &[Arg]) {
    let older = ["", "OES", "EXT"].into_iter().filter_map(|suffix| Cmd::by_name(&format!("{}{suffix}", cmd.name())));
    let spelling = older.into_iter().find(|&older| snapshot.caps().supports(older)).unwrap_or(cmd);
    snapshot.out.call(spelling, args);
}

/// Enters where an object is made, and generates its name.
fn generate(snapshot: &mut Snapshot, object: &Object, generator: Cmd) {
    snapshot.enter_owner(object);
    call(snapshot, generator, &[1.into(), Arg::array([snapshot.name(object.id()) as u32])]);
}

/// The aspects of each layer in turn.
fn by_layer(images: &[StoredImage]) -> impl Iterator<Item = &[StoredImage]> {
    images.chunk_by(|one, next| one.layer == next.layer)
}

fn note_failure(snapshot: &mut Snapshot, object: &Object, result: Result<(), String>) {
    let Err(reason) = result else { return };
    let what = format!("the contents of {}", describe(object));
    if snapshot.shortfalls.last().is_none_or(|last| last.what != what) {
        snapshot.fall_short(what, reason);
    }
}

fn create_samplers(snapshot: &mut Snapshot) {
    for sampler in snapshot.objects(Class::Sampler) {
        let name = snapshot.name(sampler.id());
        generate(snapshot, sampler, Cmd::glGenSamplers);
        if sampler.is_created() {
            emit!(snapshot.out, glBindSampler(0, name));
            emit!(snapshot.out, glBindSampler(0, 0));
            sampler.restore_parameters(snapshot.out, name);
        }
    }
}

impl Restorer for Images {
    fn after(&mut self, record: &Record, _: &mut Replayer, model: &Model) {
        self.journal.follow(record, model);
    }

    fn needs_of_object(&self, object: &Object, model: &Model) -> Vec<ObjectId> {
        let original = object.texture().and_then(|texture| texture.view).map(|view| view.original);
        let shared = egl_images::shared(&self.journal, object);
        let source = shared.and_then(|shared| egl_images::source_object(model, shared.source.as_ref()?));
        let needs = [original, shared.map(|shared| shared.id), source.map(Object::id)];
        needs.into_iter().flatten().filter(|&id| model.object(id).is_some()).collect()
    }

    fn create(&self, snapshot: &mut Snapshot) {
        let mut painter = Painter::default();
        textures::create_all(snapshot, &self.journal, &mut painter);
        renderbuffers::create_all(snapshot, &mut painter);
        textures::create_views(snapshot, &self.journal, &mut painter);
        egl_images::create_all(snapshot, &self.journal, &mut painter);
        create_samplers(snapshot);
        surfaces::restore_all(snapshot, &mut painter);
        painter.finish(snapshot);
    }
}
