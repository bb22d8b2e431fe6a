//! Writes the contents of buffers, and the sources of shaders and programs.

use std::io::Write;

use anyhow::{Result, anyhow};
use glreel_gl_api::enums::{self, *};
use glreel_os::files::whole;
use glreel_state_model::{Class, Model, Object, Owner};

use super::manifest::{Extra, Subject, Unavailable};
use super::{encode::Output, select::Filter};
use crate::Session;

/// How much of a buffer is in memory at once.
const PIECE: u64 = 16 << 20;

/// An object to write, with the number of its share group.
pub struct Chosen<'a>(u32, &'a Object);

pub fn choose<'a>(model: &'a Model, filter: &mut Filter, classes: &[Class]) -> Vec<Chosen<'a>> {
    let mut chosen = Vec::new();
    for group in model.share_groups().filter(|group| group.is_alive()) {
        let owners = std::iter::once(Owner::ShareGroup(group.id())).chain(group.contexts().map(Owner::Context));
        let objects = owners.flat_map(|owner| model.objects(owner));
        let wanted = objects.filter(|object| object.is_created() && classes.contains(&object.class()));
        chosen.extend(wanted.filter(|object| filter.takes_extra(object)).map(|object| Chosen(group.id().0, object)));
    }
    chosen
}

/// These are the endings that glslang knows.
fn extension(source_type: u32) -> &'static str {
    match source_type {
        GL_VERTEX_SHADER => "vert",
        GL_TESS_CONTROL_SHADER => "tesc",
        GL_TESS_EVALUATION_SHADER => "tese",
        GL_GEOMETRY_SHADER => "geom",
        GL_FRAGMENT_SHADER => "frag",
        GL_COMPUTE_SHADER => "comp",
        _ => "txt",
    }
}

pub struct Writer<'a> {
    pub output: &'a Output<'a>,
    pub session: &'a Session,
    pub unavailable: &'a mut Vec<Unavailable>,
}

impl Writer<'_> {
    fn entry(&self, chosen: &Chosen, kind: &'static str, ending: &str, mut detail: String, bytes: u64) -> Extra {
        let Chosen(share_group, object) = *chosen;
        let (name, label) = (object.name(), object.label().map(str::to_owned));
        let mut file = format!("group-{share_group}-{kind}-{name:06}");
        if let Owner::Context(context) = object.owner() {
            let target = object.target().map(enums::label).unwrap_or_default();
            file += &format!("-context-{}-{target}", context.0);
        }
        if object.is_deleted() {
            file += &format!("-deleted-{}", self.session.model().generation(object));
            detail += ", deleted";
        }
        Extra { kind, share_group, name, label, detail, bytes, file: file + ending }
    }

    fn refuse(&mut self, kind: &'static str, &Chosen(share_group, object): &Chosen, reason: String) {
        let subject = Subject::Extra { kind, share_group, name: object.name() };
        self.unavailable.push(Unavailable { subject, reason });
    }

    pub fn buffers(&mut self, chosen: &[Chosen]) -> Result<Vec<Extra>> {
        let mut written = Vec::new();
        for chosen @ &Chosen(_, object) in chosen {
            let Some(buffer) = object.buffer() else { continue };
            let mut detail = match buffer.usage {
                _ if buffer.immutable => "immutable".to_owned(),
                0 => "no storage".to_owned(),
                usage => enums::label(usage),
            };
            detail += if buffer.mapped.is_some() { ", mapped" } else { "" };
            let (entry, mut refusal) = (self.entry(chosen, "buffer", ".bin", detail, buffer.size), None);
            let result = whole::write(&self.output.out.join(&entry.file), self.output.input, |out| {
                for start in (0..buffer.size).step_by(PIECE as usize) {
                    let piece = self.session.read_buffer(object, start..buffer.size.min(start + PIECE));
                    out.write_all(&piece.map_err(|reason| anyhow!(refusal.insert(reason.to_string()).clone()))?)?;
                }
                Ok(())
            });
            match refusal {
                Some(reason) => self.refuse("buffer", chosen, reason),
                None => written.push(result.map(|()| entry)?),
            }
        }
        Ok(written)
    }

    pub fn shaders(&mut self, chosen: &[Chosen]) -> Result<Vec<Extra>> {
        let mut written = Vec::new();
        for chosen @ &Chosen(_, object) in chosen {
            let kind = match object.class() {
                Class::Shader => "shader",
                Class::Program => "program",
                _ => "assembly-program",
            };
            for (position, source) in object.sources().into_iter().enumerate() {
                let Some((source_type, text)) = source else {
                    let reason = "it was given as a binary, which has no source".to_owned();
                    self.refuse(kind, chosen, reason);
                    continue;
                };
                // A program may have several shaders of one stage.
                let number = if object.class() == Class::Program { format!("-{position}") } else { String::new() };
                let ending = format!("{number}.{}", extension(source_type));
                let entry = self.entry(chosen, kind, &ending, enums::label(source_type), text.len() as u64);
                let path = self.output.out.join(&entry.file);
                whole::write(&path, self.output.input, |out| Ok(out.write_all(text.as_bytes())?))?;
                written.push(entry);
            }
        }
        Ok(written)
    }
}
