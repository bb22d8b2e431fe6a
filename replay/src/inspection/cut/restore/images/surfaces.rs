//! The contents of windows, pbuffers and pixmaps.

use glreel_gl_api::enums::*;
use glreel_state_model::Context;
use glreel_stream::emit;
use glreel_stream::event::{Event, SurfaceId};

use super::paint::{Canvas, Easel, Painter};
use crate::inspection::cut::snapshot::Snapshot;
use crate::{Aspect, Channels, Element, Number, Pixels};

/// Adds up the accumulation buffer a bit at a time, from a back buffer that is black or white in each channel.
/// True if that has drawn to the back buffer.
fn accumulate(snapshot: &mut Snapshot, painter: &mut Painter, id: SurfaceId, back: Easel) -> bool {
    let Some(surface) = snapshot.replayer.windows.surfaces.get(&id) else { return false };
    let (size, values, has_alpha) = (surface.size(), surface.accumulation.concat(), surface.format.alpha > 0);
    let used = values.iter().fold(0, |used, &value| used | value as u16);
    if used == 0 {
        return false;
    }
    let draws_there = |context: &&Context| {
        snapshot.surfaces.get(&context.id()).is_some_and(|surfaces| surfaces[0] == Some(id))
            && snapshot.usage.contexts.contains(&context.id())
    };
    let what = format!("the accumulation buffer of surface {}", id.0);
    let Some(context) = snapshot.model.contexts().find(draws_there) else {
        snapshot.fall_short(what, "no context draws to the surface at the start of the cut");
        return false;
    };
    // With no alpha in the surface, none of the accumulated alpha can ever be seen.
    let is_shown = |at: usize| has_alpha || at % 4 != 3;
    for bit in (0..16).filter(|bit| used >> bit & 1 != 0) {
        let plane = |(at, value): (usize, &i16)| if is_shown(at) && value >> bit & 1 != 0 { u8::MAX } else { 0 };
        let (channels, number, element) = (Channels::Rgba, Number::Unorm, Element::U8);
        let bytes = values.iter().enumerate().map(plane).collect();
        let pixels = Pixels { size, channels, number, element, bits: [8; 4], resolved: false, bytes };
        painter.paint(snapshot, back, &pixels, None);
        snapshot.enter(context);
        // The product is truncated, so the half keeps rounding from reaching the whole part.
        emit!(snapshot.out, glAccum(GL_ACCUM, (f64::from(1 << bit) + 0.5) / f64::from(i16::MAX)));
    }
    true
}

fn restore(snapshot: &mut Snapshot, painter: &mut Painter, id: SurfaceId) {
    let mut used = snapshot.usage.contexts.iter().filter_map(|&context| snapshot.model.context(context));
    let Some(group) = used.next().or_else(|| snapshot.model.contexts().find(|context| context.is_alive())) else {
        return;
    };
    let easel = |buffer| Easel { group: group.share_group(), canvas: Canvas::Surface(id, buffer), is_srgb: false };
    let is_blank = !accumulate(snapshot, painter, id, easel(GL_BACK));
    for image in snapshot.replayer.surface_images(snapshot.model, id) {
        let is_front = image.object.target.as_deref() == Some("front");
        if !is_front && snapshot.usage.cleared.contains(&(id, image.aspect)) {
            continue;
        }
        if is_front {
            snapshot.out.event(&Event::FrontBufferUsed);
        }
        let (buffer, side) = if is_front { (GL_FRONT, "front") } else { (GL_BACK, "back") };
        let is_blank = is_blank || is_front || image.aspect != Aspect::Color;
        if let Err(reason) = painter.restore_aspect(snapshot, easel(buffer), &image, is_blank) {
            let what = format!("the {side} {} of surface {}", <&str>::from(image.aspect), id.0);
            snapshot.fall_short(what, reason);
        }
        if is_front {
            // A replay stays on the side that was last drawn to.
            snapshot.enter_desktop(group.share_group(), Some(id));
            emit!(snapshot.out, glBindFramebuffer(GL_FRAMEBUFFER, 0));
            emit!(snapshot.out, glDrawBuffer(GL_BACK));
            emit!(snapshot.out, glReadBuffer(GL_BACK));
            emit!(snapshot.out, glClear(0));
        }
    }
}

pub fn restore_all(snapshot: &mut Snapshot, painter: &mut Painter) {
    snapshot.usage.surfaces.iter().for_each(|&id| restore(snapshot, painter, id));
}
