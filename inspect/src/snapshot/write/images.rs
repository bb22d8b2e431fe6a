//! Textures, samplers, renderbuffers, EGL images, surfaces and bindless handles.

mod copier;
mod depths;
mod draws;
mod egl_images;
mod renderbuffers;
mod surfaces;
mod textures;
mod upload;

use glreel_gl_api::{Class, Cmd};
use glreel_stream::emit;

use crate::snapshot::journal::handles::Handles;
use crate::snapshot::journal::images::Images;
use crate::snapshot::writer::{Writer, repeat};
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

/// A handle freezes the state of its texture and sampler, so this comes after all of that.
fn create_handles(journal: &Handles, writer: &mut Writer) {
    let usage = writer.usage;
    for &group in &usage.groups {
        let handles = journal.of_group(group, writer.model);
        for handle in handles.filter(|handle| handle.objects.iter().all(|id| usage.objects.contains(id))) {
            writer.enter_group(group);
            let names: Vec<_> = handle.objects.iter().map(|&id| writer.name(id).into()).enumerate().collect();
            repeat(writer.out, &handle.made_by, &names);
        }
    }
}

pub fn create(journal: &Images, handles: &Handles, writer: &mut Writer) {
    let mut copier = Copier::default();
    textures::create_all(writer, journal, &mut copier);
    renderbuffers::create_all(writer, &mut copier);
    textures::create_views(writer, journal, &mut copier);
    egl_images::create_all(writer, journal, &mut copier);
    create_samplers(writer);
    surfaces::restore_all(writer, &mut copier);
    copier.finish(writer);
    create_handles(handles, writer);
}
