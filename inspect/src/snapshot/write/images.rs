//! Textures, samplers, renderbuffers, EGL images and surfaces.

mod copier;
mod copy_shader;
mod depths;
mod draws;
mod egl_images;
mod renderbuffers;
mod surfaces;
mod textures;
mod upload;

use glreel_gl_api::{Class, Cmd};
use glreel_stream::emit;

use crate::snapshot::journal::images::Images;
use crate::snapshot::writer::Writer;
use copier::Copier;

fn create_samplers(writer: &mut Writer) {
    for sampler in writer.objects(Class::Sampler) {
        let name = writer.generate(sampler, Cmd::glGenSamplers);
        if sampler.is_created() {
            emit!(writer.out, glBindSampler(0, name));
            emit!(writer.out, glBindSampler(0, 0));
            sampler.restore_parameters(writer.out, name);
        }
    }
}

pub fn create(journal: &Images, writer: &mut Writer) {
    let mut copier = Copier::default();
    textures::create_all(writer, journal, &mut copier);
    renderbuffers::create_all(writer, &mut copier);
    textures::create_views(writer, journal, &mut copier);
    egl_images::create_all(writer, journal, &mut copier);
    create_samplers(writer);
    surfaces::restore_all(writer, &mut copier);
    copier.finish(writer);
}
