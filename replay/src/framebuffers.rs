//! Binds and clears framebuffers for work of our own, in any version of GL or GLES.

use glreel_gl_api::{Cmd, Vendor, caps::Caps, dispatch::GL, enums::*};

/// A command under the name that the context has for it. Those of `GL_OES_framebuffer_object` are not aliases.
pub fn spelled(caps: &Caps, cmd: Cmd) -> Cmd {
    let older = || cmd.with_vendor(Vendor::OES).filter(|&older| caps.supports(older));
    caps.spelling(cmd).or_else(older).unwrap_or(cmd)
}

/// Runs `work` with a framebuffer bound for drawing.
pub fn while_drawing_to<T>(caps: &Caps, framebuffer: u32, work: impl FnOnce() -> T) -> T {
    let previous = if caps.framebuffers() { GL.integer(GL_DRAW_FRAMEBUFFER_BINDING) as u32 } else { framebuffer };
    if previous == framebuffer {
        return work();
    }
    GL.while_set(spelled(caps, Cmd::glBindFramebuffer), Some(draw_target(caps)), [framebuffer, previous], work)
}

pub fn draw_target(caps: &Caps) -> u32 {
    if caps.read_framebuffer() { GL_DRAW_FRAMEBUFFER } else { GL_FRAMEBUFFER }
}

/// GLES has only the command for floats, and desktop GL before 4.1 only that for doubles.
pub fn set_clear_depth(caps: &Caps, depth: f64) {
    // SAFETY: neither takes a pointer.
    unsafe { if caps.es { GL.glClearDepthf(depth as f32) } else { GL.glClearDepth(depth) } }
}
