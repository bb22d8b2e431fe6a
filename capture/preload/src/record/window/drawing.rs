//! Follows the size of surfaces. No call announces a resize, so we ask at the moments when drivers do: on making a
//! context current, and on first drawing to the window after a swap or a new viewport.

use std::sync::atomic::Ordering::Relaxed;

use glreel_gl_api::{Args, Cmd};

use super::front::{self, draw_framebuffer};
use crate::{context::Context, context::surface::Surface, record::digests};

pub const fn sets_viewport(cmd: Cmd) -> bool {
    matches!(
        cmd.canonical(),
        Cmd::glViewport | Cmd::glViewportIndexedf | Cmd::glViewportIndexedfv | Cmd::glViewportArrayv
    )
}

/// Whether a read of our own from the default framebuffer would be of this surface, and may be made now.
pub fn can_read(context: &Context, surface: &Surface) -> bool {
    context.surfaces.read == Some(surface.id) && !context.primitives.inside && !context.primitives.is_compiling()
}

/// A driver may go on with the old size until a later frame, so the driver is asked too.
pub fn follow_size(context: &mut Context, surface: &Surface) {
    let Some(new) = surface.new_size() else { return };
    let buffer = surface.drawn_buffer(&context.caps);
    if !can_read(context, surface) || digests::has_become(context, buffer, surface.size(), new) != Some(false) {
        surface.resize(context.process, new);
        context.surfaces.viewports.clear();
    }
}

/// Measures a window whose new size may show only once it is drawn to. This comes before the call is recorded, so a
/// replay resizes first.
pub fn after_rendering(context: &mut Context) {
    if std::mem::take(&mut context.surfaces.unconfirmed)
        && let Some(surface) = context.surfaces.draw.clone()
    {
        follow_size(context, &surface);
    }
}

/// Follows the size and the front buffer of the window, before a call that can write to a framebuffer.
pub fn before_rendering(context: &mut Context, args: Args) {
    let Context { surfaces, process, caps, .. } = context;
    let Some(surface) = surfaces.draw.as_ref().filter(|_| !context.primitives.only_compiles()) else { return };
    let (is_stale, follows_front) = (surface.stale.load(Relaxed), surface.follows_front(process));
    let wants_check = is_stale || surfaces.checks < surfaces.allowed_checks;
    let target = || args.any(&["drawFramebuffer", "framebuffer"]).unwrap_or_else(|| draw_framebuffer(caps));
    if !(wants_check || follows_front || !surface.is_defined()) || target() != 0 {
        return;
    }
    surface.is_defined.store(true, Relaxed);
    let surface = surface.clone();
    if wants_check {
        surface.stale.store(false, Relaxed);
        (surfaces.checks, surfaces.allowed_checks) = (if is_stale { 0 } else { surfaces.checks + 1 }, 0);
        surfaces.unconfirmed = surface.is_window() && surface.drawable.resizes_by_drawing();
        follow_size(context, &surface);
    }
    if follows_front {
        front::before_drawing(context, &surface, args);
    }
}
