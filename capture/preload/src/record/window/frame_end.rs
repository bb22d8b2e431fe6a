//! Records what a window shows: at a swap, at the copy of a part, or at a flush of its front buffer.

use std::sync::atomic::Ordering::Relaxed;

use glreel_gl_api::enums::*;
use glreel_stream::{encode::Encoder, event::Event};

use super::{drawing::can_read, drawing::follow_size, registry};
use crate::context::surface::{Handle, Surface};
use crate::context::{self, Context};
use crate::frames;
use crate::process::{self, Process};
use crate::record::{bindings, digests, external, maps};

/// The digest of a colour buffer, or of a region of it, if this frame is to have one.
fn digest(context: &mut Context, surface: &Surface, buffer: u32, region: Option<[i32; 4]>) -> Option<Event> {
    let process = context.process;
    if !can_read(context, surface) || !surface.is_defined() {
        return None;
    }
    frames::take_digest(process, surface.size(), || {
        // The digest is of what the window shows, so it must not share a mistake of ours about the size.
        let old = surface.size();
        if let Some(new) =
            surface.new_size().filter(|&new| digests::has_become(context, buffer, old, new) == Some(true))
        {
            surface.resize(process, new);
        }
        digests::frame_digest(context, surface.size(), buffer, region)
    })
}

fn record(process: &Process, digest: Option<Event>, function: &str, event: &Event) {
    let mut records = Encoder::default();
    digest.iter().for_each(|digest| _ = records.event(None, digest));
    records.event(Some(function), event);
    process.output.append_here(records.bytes());
    frames::swapped(process);
}

/// Records a swap before the real call, so that a frame that was shown is never missing. With a region, only that is shown.
pub fn swapping(function: &str, handle: Handle, region: Option<[i32; 4]>) {
    let Some(process) = process::current() else { return };
    context::current().iter().for_each(|entry| entry.activity.has_unflushed_work.store(false, Relaxed));
    let mut context = context::current_mut();
    context.iter_mut().for_each(|context| maps::sweep(context));
    if process.output.is_abandoned() {
        return;
    }
    let is_behind = |surface: &Surface| surface.drawable.native_handle() == Some(handle);
    let behind = || context.as_ref()?.surfaces.draw.clone().filter(|surface| is_behind(surface));
    let Some(surface) = registry::of(process).surfaces.get(&handle).cloned().or_else(behind) else { return };
    let region = region.filter(|_| surface.format.double_buffered);
    if region.is_some() && !process.front_buffer_used.swap(true, Relaxed) {
        process.event(None, &Event::FrontBufferUsed);
    }
    surface.swapped(process);
    process.has_swapped.store(true, Relaxed);
    let digest = context.and_then(|context| {
        bindings::before_swap(context, function);
        external::flushed(context);
        if context.surfaces.draw.as_ref().is_some_and(|draw| draw.id == surface.id)
            && surface.stale.swap(false, Relaxed)
        {
            follow_size(context, &surface);
        }
        digest(context, &surface, surface.drawn_buffer(&context.caps), region)
    });
    record(process, digest, function, &Event::Swap { surface: surface.id, region });
    surface.may_have_changed();
}

/// Records the frame, if any, that a flush of the context shows.
pub fn flushed(context: &mut Context) {
    context.surfaces.flushed();
    let process = context.process;
    if let Some(surface) = context.surfaces.draw.clone().filter(|surface| surface.flushed(process)) {
        let digest = digest(context, &surface, if context.caps.es { GL_BACK } else { GL_FRONT }, None);
        let (function, event) = Event::front_shown(surface.id);
        record(process, digest, function, &event);
    }
}
