//! Finds the calls of a frame that write and read each texture, renderbuffer and surface. It needs no driver.

use glreel_gl_api::{Class, Cmd, Family, Traits, enums::*, textures::bind_target};
use glreel_state_model::{Context, Model, Object, Part, Point};
use glreel_stream::{Call, CallNumber, EventRecord, Record, event::Event};
use rustc_hash::FxHashMap;

use super::{images::ImageObject, samplers::Samplers};
use crate::{names, reach::Draw};

/// What a call does with an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Clears,
    DrawsTo,
    /// It is the depth or stencil attachment of a draw that tests it, and so may write it.
    Tests,
    /// An upload, a copy, new storage or new mipmaps.
    Writes,
    /// It is bound to an image unit that shaders may write.
    MayStore,
    Samples,
    /// It is bound, and the capture does not tell which units the draw's shaders use.
    MayRead,
    /// A copy or a readback.
    Reads,
    Presents,
    /// Later uses are those of another object with the same name.
    Deletes,
}

impl Access {
    pub fn writes(self) -> bool {
        matches!(self, Self::Clears | Self::DrawsTo | Self::Tests | Self::Writes | Self::MayStore)
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Clears => "clears",
            Self::DrawsTo => "draws to",
            Self::Tests => "tests",
            Self::Writes => "writes",
            Self::MayStore => "may store",
            Self::Samples => "samples",
            Self::MayRead => "may read",
            Self::Reads => "reads",
            Self::Presents => "presents",
            Self::Deletes => "deletes",
        }
    }
}

#[derive(Default)]
pub struct Uses {
    by_image: FxHashMap<ImageObject, Vec<(CallNumber, Access)>>,
    samplers: Samplers,
}

/// What a call does with one attachment of the framebuffer that it draws to.
fn drawn(call: &Call, context: &Context, draw_buffers: &[u32], attachment: u32) -> Option<Access> {
    let (bit, buffer, test) = match attachment {
        GL_DEPTH_ATTACHMENT => (GL_DEPTH_BUFFER_BIT, GL_DEPTH, Some(GL_DEPTH_TEST)),
        GL_STENCIL_ATTACHMENT => (GL_STENCIL_BUFFER_BIT, GL_STENCIL, Some(GL_STENCIL_TEST)),
        _ if draw_buffers.contains(&attachment) => (GL_COLOR_BUFFER_BIT, GL_COLOR, None),
        _ => return None,
    };
    let is_named = match (call.args().named::<u32>("mask"), call.args().named::<u32>("buffer")) {
        (Some(mask), _) => mask & bit != 0,
        (_, Some(GL_COLOR)) => {
            let index = call.args().named::<u32>("drawbuffer");
            index.and_then(|index| draw_buffers.get(index as usize)) == Some(&attachment)
        }
        (_, named) => named == Some(buffer) || (named == Some(GL_DEPTH_STENCIL) && test.is_some()),
    };
    match (call.cmd.family(), test) {
        (Family::Clear, _) => is_named.then_some(Access::Clears),
        (Family::Blit, _) => is_named.then_some(Access::Writes),
        (_, Some(test)) => context.is_enabled(test).then_some(Access::Tests),
        (_, None) => Some(Access::DrawsTo),
    }
}

fn attachments<'a>(model: &'a Model, framebuffer: &Object) -> impl Iterator<Item = (u32, &'a Object)> + use<'a> {
    framebuffer.bindings().filter_map(|(point, binding)| match point {
        Point::Attachment { attachment } => Some((attachment, model.object(binding.object)?)),
        _ => None,
    })
}

/// The texture or renderbuffer that a call picks by its target, and not by name.
fn bound_subject<'a>(call: &Call, model: &'a Model, context: &Context) -> Option<&'a Object> {
    let unit = call.args().named::<u32>("texunit").map(|unit| unit.wrapping_sub(GL_TEXTURE0));
    let point = match call.cmd.bound_subject() {
        Some(Class::Renderbuffer) => Point::Renderbuffer,
        class if class == Some(Class::Texture) || unit.is_some() => {
            let target = bind_target(call.args().named("target")?);
            Point::Texture { unit: unit.unwrap_or(context.active_unit()), target }
        }
        _ => return None,
    };
    model.object(context.bound(point)?)
}

/// The images that a call names, each with the name of the parameter.
fn named<'a>(call: &'a Call, model: &'a Model, context: &'a Context) -> impl Iterator<Item = (&'a str, &'a Object)> {
    let images = names::of(call).filter(|named| matches!(named.class, Class::Texture | Class::Renderbuffer));
    images
        .filter_map(|it| Some((call.cmd.info().params[it.position].name, model.find(context.id(), it.class, it.name)?)))
}

impl Uses {
    /// The calls that use any level, layer or side of the object, in order.
    pub fn of(&self, object: &ImageObject) -> &[(CallNumber, Access)] {
        self.by_image.get(&object.whole()).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, object: ImageObject, call: CallNumber, access: Access) {
        let uses = self.by_image.entry(object.whole()).or_default();
        if !uses.iter().rev().take_while(|(other, _)| *other == call).any(|(_, other)| *other == access) {
            uses.push((call, access));
        }
    }

    fn add_object(&mut self, model: &Model, object: &Object, call: &Call, access: Access) {
        self.add(ImageObject::of(model, object), call.place.call, access);
    }

    fn add_read_framebuffer(&mut self, model: &Model, context: &Context, call: &Call) {
        let framebuffer = match call.args().named::<u32>("readFramebuffer") {
            Some(name) => model.find(context.id(), Class::Framebuffer, name.into()),
            None => context.bound(Point::ReadFramebuffer).and_then(|id| model.object(id)),
        };
        let Some(framebuffer) = framebuffer else {
            let surface = context.read_surface().map(ImageObject::surface);
            return surface.into_iter().for_each(|surface| self.add(surface, call.place.call, Access::Reads));
        };
        let mask = match call.args().any::<u32>(&["mask"]).or(call.args().any(&["format", "internalformat", "type"])) {
            Some(mask) if call.cmd.family() == Family::Blit => mask,
            Some(GL_DEPTH | GL_DEPTH_COMPONENT | GL_DEPTH_COMPONENT16..=GL_DEPTH_COMPONENT32) => GL_DEPTH_BUFFER_BIT,
            Some(GL_STENCIL | GL_STENCIL_INDEX) => GL_STENCIL_BUFFER_BIT,
            Some(GL_DEPTH_STENCIL | GL_DEPTH24_STENCIL8) => GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT,
            _ => GL_COLOR_BUFFER_BIT,
        };
        let color = framebuffer.framebuffer().and_then(|it| it.read_buffer).unwrap_or(GL_COLOR_ATTACHMENT0);
        let read = [(color, GL_COLOR_BUFFER_BIT), (GL_DEPTH_ATTACHMENT, GL_DEPTH_BUFFER_BIT)];
        let read = [read[0], read[1], (GL_STENCIL_ATTACHMENT, GL_STENCIL_BUFFER_BIT)];
        for (attachment, object) in attachments(model, framebuffer) {
            if read.iter().any(|&(wanted, bit)| wanted == attachment && mask & bit != 0) {
                self.add_object(model, object, call, Access::Reads);
            }
        }
    }

    fn add_draw(&mut self, model: &Model, context: &Context, call: &Call, draw: Draw) {
        for (point, binding) in context.bindings().filter(|_| draw.shades()) {
            let access = match (point, binding.part) {
                (Point::Texture { unit, target }, _) => match self.samplers.samples(model, context, unit, target) {
                    Some(true) => Access::Samples,
                    Some(false) => continue,
                    None => Access::MayRead,
                },
                (_, Part::ImageUnit { access: GL_READ_ONLY, .. }) => Access::MayRead,
                (_, Part::ImageUnit { .. }) => Access::MayStore,
                _ => continue,
            };
            model.object(binding.object).into_iter().for_each(|object| self.add_object(model, object, call, access));
        }
        if call.cmd.is(Traits::DISPATCH) {
            return;
        }
        let Some(framebuffer) = draw.framebuffer(model, context) else {
            let access = if call.cmd.family() == Family::Clear { Access::Clears } else { Access::DrawsTo };
            let surface = context.draw_surface().map(ImageObject::surface);
            return surface.into_iter().for_each(|surface| self.add(surface, call.place.call, access));
        };
        let draw_buffers = framebuffer.framebuffer().and_then(|it| it.draw_buffers.as_deref());
        for (attachment, object) in attachments(model, framebuffer) {
            let access = drawn(call, context, draw_buffers.unwrap_or(&[GL_COLOR_ATTACHMENT0]), attachment);
            access.into_iter().for_each(|access| self.add_object(model, object, call, access));
        }
    }

    /// Takes a record before the model does, while the objects that it deletes still have their names.
    pub fn before(&mut self, model: &Model, record: &Record) {
        if let (Record::Call(call), Some(context)) = (record, model.current_context(record.place().thread))
            && call.cmd.is(Traits::DELETES)
        {
            named(call, model, context).for_each(|(_, object)| self.add_object(model, object, call, Access::Deletes));
        }
    }

    /// Takes a record that is none of the frame's calls, after the model has.
    pub fn follow(&mut self, model: &Model, record: &Record) {
        self.samplers.follow(model, record);
    }

    /// Takes a call that the model has just taken.
    pub fn after(&mut self, model: &Model, record: &Record) {
        self.follow(model, record);
        let (call, context) = match (record, model.current_context(record.place().thread)) {
            (Record::Event(EventRecord { event: Event::Swap { surface, .. }, .. }), _) => {
                return self.add(ImageObject::surface(*surface), record.place().call, Access::Presents);
            }
            (Record::Call(call), Some(context)) if !call.had_no_effect() => (call, context),
            _ => return,
        };
        if context.only_compiles() && !call.cmd.is(Traits::NEVER_LISTED) {
            return;
        }
        if call.cmd.is(Traits::READS_FRAMEBUFFER) {
            self.add_read_framebuffer(model, context, call);
        }
        if let Some(draw) = Draw::of(call, context) {
            self.add_draw(model, context, call, draw);
        } else if call.cmd.is(Traits::MAY_WRITE_IMAGE) || call.cmd.canonical() == Cmd::glGetTextureImage {
            let subject = bound_subject(call, model, context).map(|object| ("", object));
            for (parameter, object) in named(call, model, context).chain(subject) {
                let reads = call.cmd.is(Traits::GETS) || parameter == "srcName";
                self.add_object(model, object, call, if reads { Access::Reads } else { Access::Writes });
            }
        }
    }
}

#[cfg(test)]
mod tests;
