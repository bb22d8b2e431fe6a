//! The picture of a frame: the surface that was swapped or, in a capture with no swaps, the bound framebuffer.

pub mod attachments;

use glreel_gl_api::dispatch::GL;
use glreel_gl_api::enums::*;
use glreel_gl_api::frame;
use glreel_inspect::Side;
use glreel_pixels::Picture;
use glreel_stream::event::SurfaceId;

use crate::window_system::surface::Surface;
use crate::window_system::{DRAW, READ, WindowSystem, front};

/// Where the picture of a frame is.
#[derive(Clone, Copy, Default)]
pub enum FrameTarget {
    #[default]
    DrawFramebuffer,
    ReadFramebuffer,
    Surface(SurfaceId, Side),
}

fn of_surface(system: &WindowSystem, surface: Option<&Surface>, side: Side) -> Result<Picture, &'static str> {
    let surface = surface.ok_or("neither a framebuffer nor a surface is bound")?;
    let rgba = system.read_surface(surface, side).ok_or("the surface cannot be read")?;
    Ok(Picture::new(surface.size(), frame::without_alpha(&rgba)))
}

/// The picture in a target, or why it has none.
pub fn of(system: &mut WindowSystem, target: FrameTarget) -> Result<Picture, &'static str> {
    let role = match target {
        FrameTarget::Surface(id, side) => return of_surface(system, system.surfaces.get(&id), side),
        FrameTarget::DrawFramebuffer => DRAW,
        FrameTarget::ReadFramebuffer => READ,
    };
    front::follow_selected_buffers(system, true);
    let state = &system.current.as_ref().ok_or("no context is current")?.state;
    if !state.takes_own_calls() {
        return Err("it ends within a primitive or a display list");
    }
    let is_apart = role == READ && state.caps.read_framebuffer();
    let binding = if is_apart { GL_READ_FRAMEBUFFER_BINDING } else { GL_DRAW_FRAMEBUFFER_BINDING };
    let picture = match if state.caps.framebuffers() { GL.integer(binding) as u32 } else { 0 } {
        0 => of_surface(system, system.bound_surface(role), system.sides[role]),
        framebuffer => attachments::read(&state.caps, framebuffer, role == DRAW),
    };
    GL.error();
    picture
}
