//! Builds the attribute stacks again: the saved state is set and pushed, and what is not a setting is then put back.

use glreel_gl_api::{Class, enums::*};
use glreel_stream::{compose::Arg, compose::Composer, emit};

use super::{arrays::arrays, arrays::reset_arrays, readings::Readings, settings::SettingsWriter};
use crate::attribute_stacks::{PIXEL_BUFFERS, SavedArrays, SavedTextures, ServerEntry};
use crate::parameters::{Border, PARAMETERS, Parameters};
use crate::{Context, Framebuffer, Model, Object, ObjectId, Point};

/// The name of an object in the set-up.
type Name<'a> = &'a dyn Fn(ObjectId) -> u64;

impl Context {
    /// The objects that a pop would bind.
    pub fn stacked_objects(&self, model: &Model) -> Vec<ObjectId> {
        let mut ids = Vec::new();
        for entry in &self.stacks.server {
            let names = entry.textures.iter().flat_map(|saved| &saved.names);
            ids.extend(names.filter_map(|&(_, name)| model.find(self.id, Class::Texture, name)).map(Object::id));
            ids.extend(entry.draw_buffers.as_ref().and_then(|saved| saved.0));
            ids.extend(entry.read_buffer.and_then(|saved| saved.0));
        }
        for entry in &self.stacks.client {
            ids.extend(entry.pixel_buffers.into_iter().flatten().flatten());
            if let Some(saved) = &entry.arrays {
                ids.extend(saved.array_buffer.into_iter().chain([saved.vertex_array]));
                ids.extend(saved.buffers.iter().map(|(_, binding)| binding.object));
            }
        }
        ids.retain(|&id| model.object(id).is_some());
        ids
    }
}

/// Takes the texture that is bound to `target` from one set of parameters to another.
fn change_parameters(out: &mut Composer, target: u32, from: &Parameters, to: &Parameters) {
    if from == to {
        return;
    }
    let mut complete = to.clone();
    let dropped = PARAMETERS.iter().filter(|known| from.get(known.pname).is_some() && to.get(known.pname).is_none());
    complete.values.extend(dropped.map(|known| (known.pname, known.initial_for(Some(target)))));
    complete.border = to.border.or(from.border.map(|_| Border::Float([0.0; 4])));
    complete.restore(out, Class::Texture, target.into());
}

fn select_draw_buffers(out: &mut Composer, buffers: &[u32]) {
    match *buffers {
        [buffer] => emit!(out, glDrawBuffer(buffer)),
        _ => emit!(out, glDrawBuffers(buffers.len(), Arg::array(buffers.iter().copied()))),
    }
}

fn framebuffer(model: &Model, id: Option<ObjectId>) -> Option<(ObjectId, &Framebuffer)> {
    id.zip(model.object(id?)?.framebuffer())
}

/// Enters the framebuffers and buffers that a push saved or, once it is made, leaves them. The buffers of the default
/// framebuffer stay, as they are set last.
fn buffers(out: &mut Composer, model: &Model, name: Name, entry: &ServerEntry, enters: bool) {
    const FIRST: u32 = GL_COLOR_ATTACHMENT0;
    if let Some((id, saved)) = &entry.draw_buffers {
        if let Some((id, present)) = framebuffer(model, *id) {
            enters.then(|| emit!(out, glBindFramebuffer(GL_DRAW_FRAMEBUFFER, name(id))));
            select_draw_buffers(out, if enters { saved } else { &present.draw_buffers }.as_deref().unwrap_or(&[FIRST]));
            (!enters).then(|| emit!(out, glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0)));
        } else if let (None, Some(saved), true) = (id, saved, enters) {
            select_draw_buffers(out, saved);
        }
    }
    if let Some((id, saved)) = entry.read_buffer {
        if let Some((id, present)) = framebuffer(model, id) {
            enters.then(|| emit!(out, glBindFramebuffer(GL_READ_FRAMEBUFFER, name(id))));
            emit!(out, glReadBuffer(if enters { saved } else { present.read_buffer }.unwrap_or(FIRST)));
            (!enters).then(|| emit!(out, glBindFramebuffer(GL_READ_FRAMEBUFFER, 0)));
        } else if let (None, Some(saved), true) = (id, saved, enters) {
            emit!(out, glReadBuffer(saved));
        }
    }
}

impl SettingsWriter<'_> {
    /// As [`buffers`], for textures and their parameters.
    fn textures(&mut self, out: &mut Composer, model: &Model, saved: &SavedTextures, enters: bool) {
        let change = |out: &mut Composer, object: &Object, untouched: Option<&Parameters>| {
            let then = saved.parameters.iter().find(|saved| saved.0 == object.id).map(|saved| &saved.1).or(untouched);
            if let (Some(then), Some(texture), Some(target)) = (then, object.texture(), object.target) {
                let now = &texture.parameters;
                change_parameters(out, target, if enters { now } else { then }, if enters { then } else { now });
            }
        };
        let defaults = |out: &mut Composer| {
            let objects = self.context.defaults.iter().filter_map(|&id| model.object(id));
            objects.for_each(|object| change(out, object, Some(&Parameters::default())));
        };
        enters.then(|| defaults(out));
        let mut names = saved.names.clone();
        names.sort_unstable();
        for (point, name) in names {
            let Point::Texture { unit, target } = point else { continue };
            let found = model.find(self.context.id, Class::Texture, name);
            let Some(object) = found.filter(|object| object.target == Some(target)) else {
                let what = format!("texture {name} on the attribute stack");
                self.shortfalls.extend(enters.then_some((what, "it was deleted after the push")));
                continue;
            };
            emit!(out, glActiveTexture(GL_TEXTURE0 + unit));
            enters.then(|| emit!(out, glBindTexture(target, name)));
            change(out, object, None);
            (!enters).then(|| emit!(out, glBindTexture(target, 0)));
        }
        emit!(out, glActiveTexture(GL_TEXTURE0 + if enters { saved.active_unit } else { 0 }));
        (!enters).then(|| defaults(out));
    }

    /// Pushes one level of the server's stack, from 0, with what was read when the program pushed it.
    pub fn push_server(
        &mut self,
        out: &mut Composer,
        model: &Model,
        name: Name,
        level: usize,
        readings: Option<&Readings>,
    ) {
        let entry = &self.context.stacks.server[level];
        self.saved(out, &entry.settings, readings);
        entry.list_base.into_iter().for_each(|base| emit!(out, glListBase(base)));
        for enters in [true, false] {
            buffers(out, model, name, entry, enters);
            entry.textures.iter().for_each(|saved| self.textures(out, model, saved, enters));
            enters.then(|| emit!(out, glPushAttrib(entry.mask)));
        }
    }

    /// As [`buffers`], for a vertex array. The default one is in its initial state, as it is set last.
    fn arrays(&mut self, out: &mut Composer, model: &Model, name: Name, saved: &SavedArrays, enters: bool) {
        let Some(object) = model.object(saved.vertex_array) else {
            let what = "a vertex array on the client attribute stack".to_owned();
            return self.shortfalls.extend(enters.then_some((what, "it was deleted after the push")));
        };
        if enters && saved.buffers.iter().any(|(_, binding)| model.object(binding.object).is_none()) {
            let what = "a buffer on the client attribute stack".to_owned();
            self.shortfalls.push((what, "it was deleted after the push"));
        }
        let (is_named, untouched) = (object.name != 0, Default::default());
        let then = (saved.state.arrays(), &saved.buffers);
        let now = if is_named { (object.arrays(), &object.bindings) } else { (Vec::new(), &untouched) };
        let (from, to) = if enters { (now, then) } else { (then, now) };
        let select = |out: &mut Composer, unit, buffer: Option<ObjectId>| {
            emit!(out, glClientActiveTexture(GL_TEXTURE0 + unit));
            saved.array_buffer.is_some().then(|| emit!(out, glBindBuffer(GL_ARRAY_BUFFER, buffer.map_or(0, name))));
        };
        match enters {
            true if is_named => emit!(out, glBindVertexArray(name(object.id))),
            true => {}
            false => select(out, 0, None),
        }
        reset_arrays(out, &from.0);
        arrays(out, &to.0, |point| to.1.get(point).map_or(0, name), true);
        if from.1.get(Point::ELEMENTS) != to.1.get(Point::ELEMENTS) {
            emit!(out, glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, to.1.get(Point::ELEMENTS).map_or(0, name)));
        }
        match enters {
            true => select(out, saved.client_active_unit, saved.array_buffer),
            false if is_named => emit!(out, glBindVertexArray(0)),
            false => {}
        }
    }

    /// Pushes the whole of the client's stack.
    pub fn push_client(&mut self, out: &mut Composer, model: &Model, name: Name) {
        for entry in &self.context.stacks.client {
            self.saved(out, &entry.settings, None);
            for enters in [true, false] {
                for (point, id) in PIXEL_BUFFERS.into_iter().zip(entry.pixel_buffers.into_iter().flatten()) {
                    if let (Point::Buffer { target }, Some(id)) = (point, id) {
                        emit!(out, glBindBuffer(target, if enters { name(id) } else { 0 }));
                    }
                }
                entry.arrays.iter().for_each(|saved| self.arrays(out, model, name, saved, enters));
                enters.then(|| emit!(out, glPushClientAttrib(entry.mask)));
            }
        }
    }
}
