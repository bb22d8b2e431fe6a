//! Finds the frames that a program draws straight to the front buffer, and shows with a flush.
//!
//! The first such picture after a swap is often a cursor or an overlay, which the next swap replaces. So it becomes a
//! frame only once the front buffer is about to change again, or the program ends. The collector sees to the latter,
//! as the program may be killed. Each later picture is a frame at once.

use std::sync::atomic::Ordering::Relaxed;

use glreel_gl_api::{Args, Cmd, caps::Caps, dispatch::GL, enums::*, frame};

use crate::{context::Context, context::surface::Surface};

pub fn draw_framebuffer(caps: &Caps) -> u32 {
    if caps.framebuffers() { GL.integer(GL_FRAMEBUFFER_BINDING) as u32 } else { 0 }
}

fn selects_front(context: &Context, cmd: Cmd) -> bool {
    if matches!(cmd, Cmd::glCallList | Cmd::glCallLists) && context.group.lists_select_front.load(Relaxed) {
        return true;
    }
    let bound = draw_framebuffer(&context.caps);
    let bind = |name| (bound != 0).then(|| GL.call(Cmd::glBindFramebuffer, &[GL_DRAW_FRAMEBUFFER, name]));
    let pnames: &[u32] = if context.caps.shaders() { &[GL_DRAW_BUFFER0, GL_DRAW_BUFFER1] } else { &[GL_DRAW_BUFFER] };
    bind(0);
    let is_front = pnames.iter().any(|&pname| frame::is_front(GL.integer(pname) as u32));
    bind(bound);
    is_front
}

/// Runs before a call that draws to a window that [`Surface::follows_front`].
pub fn before_drawing(context: &mut Context, surface: &Surface, args: Args) {
    let is_front = |context: &mut Context| !context.caps.es && selects_front(context, args.cmd);
    if !surface.format.double_buffered || context.quietly(is_front) {
        surface.drawing_to_front(context.process);
    }
}
