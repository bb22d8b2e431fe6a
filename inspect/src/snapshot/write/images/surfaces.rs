//! The contents of windows, pbuffers and pixmaps.

use glreel_gl_api::enums::*;
use glreel_pixels::{Aspect, Channels, Image, Layout, Number};
use glreel_state_model::Context;
use glreel_stream::emit;
use glreel_stream::event::{Event, SurfaceId};

use super::{copier::Destination, draws::RenderTarget};
use crate::snapshot::writer::Writer;

/// Adds up the accumulation buffer a bit at a time, from a back buffer that is black or white in each channel.
/// True if that has drawn to the back buffer.
fn accumulate(writer: &mut Writer, id: SurfaceId, back: Destination) -> bool {
    let Some(surface) = writer.inspector.live.surface(id) else { return false };
    let (size, values, has_alpha) = (surface.size, surface.accumulation.concat(), surface.format.alpha > 0);
    let used = values.iter().fold(0, |used, &value| used | value as u16);
    if used == 0 {
        return false;
    }
    let draws_there = |context: &&Context| {
        writer.surfaces.get(&context.id()).is_some_and(|surfaces| surfaces[0] == Some(id))
            && writer.usage.contexts.contains(&context.id())
    };
    let what = format!("the accumulation buffer of surface {}", id.0);
    let Some(context) = writer.model.contexts().find(draws_there) else {
        writer.fall_short(what, "no context draws to the surface at the start of the cut");
        return false;
    };
    // With no alpha in the surface, none of the accumulated alpha can ever be seen.
    let is_shown = |at: usize| has_alpha || at % 4 != 3;
    for bit in (0..16).filter(|bit| used >> bit & 1 != 0) {
        let plane = |(at, value): (usize, &i16)| if is_shown(at) && value >> bit & 1 != 0 { u8::MAX } else { 0 };
        let bytes = values.iter().enumerate().map(plane).collect();
        let pixels = Image::new(size, Layout::uniform(Channels::Rgba, Number::Unorm, 8), bytes);
        back.copy(writer, &pixels, 1);
        writer.enter(context);
        // The product is truncated, so the half keeps rounding from reaching the whole part.
        emit!(writer.out, glAccum(GL_ACCUM, (f64::from(1 << bit) + 0.5) / f64::from(i16::MAX)));
    }
    true
}

pub fn restore(writer: &mut Writer, id: SurfaceId) {
    if writer.inspector.live.surface(id).is_none() && writer.model.surfaces().any(|it| it.0 == id && !it.1.deleted) {
        return writer.fall_short(format!("the contents of surface {}", id.0), "the driver does not have it");
    }
    let alive = || writer.model.contexts().find(|context| context.is_alive());
    let Some(group) = writer.used_contexts().first().copied().or_else(alive).map(Context::share_group) else { return };
    let to = |buffer| Destination::new(group, RenderTarget::Surface(id, buffer));
    let is_blank = !accumulate(writer, id, Destination { is_blank: false, ..to(GL_BACK) });
    for image in writer.inspector.surface_images(id) {
        let is_front = image.object.target.as_deref() == Some("front");
        if !is_front && writer.usage.cleared.contains(&(id, image.aspect)) {
            continue;
        }
        if is_front {
            writer.out.event(&Event::FrontBufferUsed);
        }
        let (buffer, side) = if is_front { (GL_FRONT, "front") } else { (GL_BACK, "back") };
        let is_blank = is_blank || is_front || image.aspect != Aspect::Color;
        let destination = Destination { is_blank, is_multisample: image.samples > 0, ..to(buffer) };
        if let Err(reason) = destination.restore(writer, &image) {
            let what = format!("the {side} {} of surface {}", <&str>::from(image.aspect), id.0);
            writer.fall_short(what, reason);
        }
        if is_front {
            // A replay stays on the side that was last drawn to.
            writer.enter_desktop(group, Some(id));
            emit!(writer.out, glBindFramebuffer(GL_FRAMEBUFFER, 0));
            emit!(writer.out, glDrawBuffer(GL_BACK));
            emit!(writer.out, glReadBuffer(GL_BACK));
            emit!(writer.out, glClear(0));
        }
    }
}
