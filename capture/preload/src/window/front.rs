//! Finds the frames that a program draws straight to the front buffer, and shows with a flush.
//!
//! The first such picture after a swap is often a cursor or an overlay, which the next swap replaces. So it becomes a
//! frame only once the front buffer is about to change again, or the program ends. The collector sees to the latter,
//! as the program may be killed. Each later picture is a frame at once.

use std::sync::atomic::Ordering::Relaxed;

use glreel_gl_api::enums::*;
use glreel_gl_api::{Args, Cmd, frame};
use glreel_stream::event::Event;

use super::drawing::{Surface, draw_framebuffer};
use crate::context::Context;
use crate::frames;
use crate::guard::lock;
use crate::loader::GL;
use crate::process::Process;

/// What has happened to a window's front buffer since its latest swap.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Front {
    #[default]
    Swapped,
    Drawn,
    /// It is on the screen, but is no frame yet.
    Flushed,
    Shown,
    Redrawn,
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

/// Whether a window's front buffer is worth following. A program that never swaps has its frames found otherwise.
pub fn is_followed(process: &Process, surface: &Surface) -> bool {
    let flag = if surface.format.double_buffered { &process.front_buffer_used } else { &process.has_swapped };
    flag.load(Relaxed) && surface.is_window()
}

/// Before a call that draws to a window that [`is_followed`].
pub fn before_drawing(context: &mut Context, surface: &Surface, args: Args) {
    let is_front = |context: &mut Context| !context.caps.es && selects_front(context, args.cmd);
    if !surface.format.double_buffered || context.quietly(is_front) {
        show_flushed(context.process, surface);
        let mut front = lock(&surface.front);
        *front = if matches!(*front, Front::Swapped | Front::Drawn) { Front::Drawn } else { Front::Redrawn };
    }
}

/// Ends the frame that a flush has shown, before its picture is lost.
pub fn show_flushed(process: &Process, surface: &Surface) {
    let mut front = lock(&surface.front);
    if *front == Front::Flushed {
        *front = Front::Shown;
        process.output.with_mailbox(|mailbox| mailbox.withdraw_last_frame(surface.id.0));
        let (function, event) = Event::front_shown(surface.id);
        process.event(Some(function), &event);
        frames::swapped(process);
    }
}

/// After a flush. True if it ends a frame, which is then the caller's to record.
pub fn flushed(process: &Process, surface: &Surface) -> bool {
    let mut front = lock(&surface.front);
    match *front {
        Front::Drawn => {
            *front = Front::Flushed;
            process.output.with_mailbox(|mailbox| mailbox.leave_last_frame(surface.id.0));
            false
        }
        Front::Redrawn => {
            *front = Front::Shown;
            true
        }
        _ => false,
    }
}

pub fn swapped(process: &Process, surface: &Surface) {
    if std::mem::take(&mut *lock(&surface.front)) == Front::Flushed {
        process.output.with_mailbox(|mailbox| mailbox.withdraw_last_frame(surface.id.0));
    }
}
