//! Textures, samplers, renderbuffers, EGL images, surfaces and bindless handles.

mod copier;
mod draws;
mod egl_images;
mod renderbuffers;
mod surfaces;
mod textures;
mod upload;

use glreel_gl_api::{Class, Cmd};
use glreel_stream::emit;

use crate::snapshot::writer::{Writer, repeat};
use crate::{snapshot::journal::handles::Handles, snapshot::journal::images::Images};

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
    textures::create_all(writer, journal);
    renderbuffers::create_all(writer);
    textures::create_views(writer, journal);
    egl_images::create_all(writer, journal);
    create_samplers(writer);
    writer.usage.surfaces.iter().for_each(|&id| surfaces::restore(writer, id));
    copier::delete_programs(writer);
    create_handles(handles, writer);
}
