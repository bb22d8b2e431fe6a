//! Gives a double-buffered surface its front buffer. Before each call that may touch the default framebuffer, the
//! context is made current on the pbuffer of the side that it has selected.

use glreel_gl_api::{Args, Cmd, caps::Caps, dispatch::GL, enums::*, frame};
use glreel_inspect::Side;

use super::{DRAW, READ, WindowSystem, surface::Surface};

fn side_of(buffer: u32) -> Side {
    if frame::is_front(buffer) { Side::Front } else { Side::Back }
}

/// The default framebuffer's read buffer. Mesa keeps that with the surface, so it is carried over to another pbuffer.
pub fn default_read_buffer(system: &WindowSystem) -> Option<u32> {
    let state = &system.current.as_ref()?.state;
    let askable = system.keeps_front && !state.caps.es && state.takes_own_calls();
    askable.then(|| frame::while_reading_from(&GL, &state.caps, 0, || GL.integer(GL_READ_BUFFER) as u32))
}

pub fn rebind_with(system: &WindowSystem, read_buffer: Option<u32>) {
    system.rebind();
    if let Some((context, buffer)) = system.current.as_ref().zip(read_buffer) {
        frame::while_reading_from(&GL, &context.state.caps, 0, || GL.call(Cmd::glReadBuffer, &[buffer]));
    }
}

fn switch_sides(system: &mut WindowSystem, sides: [Side; 2]) {
    let Some(surface) =
        system.bound_surface(DRAW).filter(|surface| sides != system.sides || surface.depth_side != sides[DRAW])
    else {
        return;
    };
    let read_buffer = default_read_buffer(system);
    if surface.depth_side != sides[DRAW] {
        system.copy(
            surface.pbuffer(surface.depth_side),
            surface.pbuffer(sides[DRAW]),
            GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT,
            None,
        );
    }
    system.draw_surface_mut().into_iter().for_each(|surface| surface.depth_side = sides[DRAW]);
    system.sides = sides;
    rebind_with(system, read_buffer);
}

/// Follows the context's selection, for a call that draws to the bound framebuffer, or else names the default one.
/// True if the call draws to both sides, of which the back is then current.
pub fn follow_selected_buffers(system: &mut WindowSystem, uses_binding: bool) -> bool {
    let Some(read_buffer) = default_read_buffer(system)
        .filter(|_| system.bound_surface(DRAW).is_some_and(|surface| surface.front.is_some()))
    else {
        return false;
    };
    let bound = GL.integer(GL_DRAW_FRAMEBUFFER_BINDING) as u32;
    let to_default = bound == 0 || !uses_binding;
    let bind = |name| (to_default && bound != 0).then(|| GL.call(Cmd::glBindFramebuffer, &[GL_DRAW_FRAMEBUFFER, name]));
    bind(0);
    let [first, second] =
        [GL_DRAW_BUFFER0, GL_DRAW_BUFFER1].map(|pname| if to_default { GL.integer(pname) as u32 } else { GL_NONE });
    let both = matches!(first, GL_FRONT_AND_BACK | GL_LEFT) || second != GL_NONE && side_of(first) != side_of(second);
    let draw = match first {
        GL_NONE => system.sides[DRAW],
        _ if both => Side::Back,
        _ => side_of(first),
    };
    switch_sides(system, [draw, side_of(read_buffer)]);
    bind(bound);
    both
}

/// Copies depth and stencil to the side that a call is to read, as a window has one such buffer for both sides.
pub fn share_depth_with_read_side(system: &WindowSystem) {
    let has_depth = |surface: &&Surface| surface.format.depth + surface.format.stencil > 0;
    let is_apart = |surface: &&Surface| surface.front.is_some() && surface.depth_side != system.sides[READ];
    if let Some(surface) = system.bound_surface(READ).filter(has_depth).filter(is_apart) {
        let (from, to) = (surface.pbuffer(surface.depth_side), surface.pbuffer(system.sides[READ]));
        system.copy(from, to, GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT, None);
    }
}

/// Runs a call that draws to both sides on the front one, leaving the depth and stencil as they were.
pub fn also_draw_to_front(system: &mut WindowSystem, draw: impl FnOnce(&mut WindowSystem)) {
    let read = system.sides[READ];
    switch_sides(system, [Side::Front, read]);
    draw(system);
    system.draw_surface_mut().into_iter().for_each(|surface| surface.depth_side = Side::Back);
    switch_sides(system, [Side::Back, read]);
}

/// Notes that a primitive or list was meant for both sides, but cannot be run twice.
pub fn leave_front_behind(system: &mut WindowSystem) {
    system.draw_surface_mut().into_iter().for_each(|surface| surface.front_is_behind = true);
}

/// Brings the front buffer up to date, if it is to be used by itself. True if it had to be guessed from the back.
pub fn catch_up_front(system: &mut WindowSystem) -> bool {
    let uses_front = system.sides.contains(&Side::Front);
    let Some(surface) = system.bound_surface(DRAW).filter(|surface| surface.front_is_behind && uses_front) else {
        return false;
    };
    system.copy(surface.pbuffer(Side::Back), surface.pbuffer(Side::Front), GL_COLOR_BUFFER_BIT, None);
    system.draw_surface_mut().into_iter().for_each(|surface| surface.front_is_behind = false);
    true
}

/// Mesa draws to a pbuffer's only colour buffer when `GL_BACK` is selected, but `glClearBuffer` then clears nothing.
/// So a clear of the default framebuffer's colour runs with `GL_FRONT` selected.
pub fn while_clearable<T>(caps: &Caps, args: Args, clear: impl FnOnce() -> T) -> T {
    let is_clear = args.cmd.position("drawbuffer").is_some() && args.named("buffer") == Some(GL_COLOR);
    if caps.es || !is_clear || args.named("drawbuffer") != Some(0u32) {
        return clear();
    }
    let bound = GL.integer(GL_DRAW_FRAMEBUFFER_BINDING) as u32;
    if args.named("framebuffer").unwrap_or(bound) != 0 {
        return clear();
    }
    GL.call(Cmd::glBindFramebuffer, &[GL_DRAW_FRAMEBUFFER, 0]);
    let selected = GL.integer(GL_DRAW_BUFFER) as u32;
    let ignored = matches!(selected, GL_BACK | GL_BACK_LEFT) && GL.integer(GL_DOUBLEBUFFER) == 0;
    let select = |buffer| ignored.then(|| GL.call(Cmd::glDrawBuffer, &[buffer]));
    select(GL_FRONT);
    let result = clear();
    select(selected);
    GL.call(Cmd::glBindFramebuffer, &[GL_DRAW_FRAMEBUFFER, bound]);
    result
}
