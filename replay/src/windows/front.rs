//! Gives a double-buffered surface its front buffer. Before each call that may touch the default framebuffer, the
//! context is made current on the pbuffer of the side that it has selected.

use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Args, Cmd, frame};

use super::{Side, Surface, Windows};
use crate::egl::GL;

fn side_of(buffer: u32) -> Side {
    if matches!(buffer, GL_FRONT | GL_FRONT_LEFT | GL_LEFT | GL_FRONT_AND_BACK) { Side::Front } else { Side::Back }
}

impl Windows {
    pub fn bound_surface(&self, at: usize) -> Option<&Surface> {
        self.surfaces.get(&self.bound?.surfaces[at]?)
    }

    pub(super) fn draw_surface_mut(&mut self) -> Option<&mut Surface> {
        self.surfaces.get_mut(&self.bound?.surfaces[0]?)
    }

    /// The side that is drawn to (0) or read from (1).
    pub fn side(&self, at: usize) -> Side {
        self.sides[at]
    }

    /// Mesa keeps this with the surface, so it has to be carried over to another pbuffer.
    pub(super) fn default_read_buffer(&self) -> Option<u32> {
        let state = &self.current.as_ref()?.state;
        let askable =
            self.keeps_front && !state.caps.es && !state.primitives.inside && !state.primitives.is_compiling();
        askable.then(|| frame::while_reading_from(&GL, &state.caps, 0, || GL.integer(GL_READ_BUFFER) as u32))
    }

    pub(super) fn restore_with(&self, read_buffer: Option<u32>) {
        self.restore();
        if let Some((context, buffer)) = self.current.as_ref().zip(read_buffer) {
            frame::while_reading_from(&GL, &context.state.caps, 0, || GL.call(Cmd::glReadBuffer, &[buffer]));
        }
    }

    fn switch_sides(&mut self, sides: [Side; 2]) {
        let Some(surface) =
            self.bound_surface(0).filter(|surface| sides != self.sides || surface.depth_side != sides[0])
        else {
            return;
        };
        let read_buffer = self.default_read_buffer();
        if surface.depth_side != sides[0] {
            self.copy(
                surface.pbuffer(surface.depth_side),
                surface.pbuffer(sides[0]),
                GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT,
            );
        }
        self.draw_surface_mut().into_iter().for_each(|surface| surface.depth_side = sides[0]);
        self.sides = sides;
        self.restore_with(read_buffer);
    }

    /// Follows the context's selection, for a call that draws to the bound framebuffer, or else names the default one.
    /// True if it draws to both sides, of which the back is then current.
    pub fn follow_selected_buffers(&mut self, uses_binding: bool) -> bool {
        let Some(read_buffer) =
            self.default_read_buffer().filter(|_| self.bound_surface(0).is_some_and(|surface| surface.front.is_some()))
        else {
            return false;
        };
        let bound = GL.integer(GL_DRAW_FRAMEBUFFER_BINDING) as u32;
        let to_default = bound == 0 || !uses_binding;
        let bind =
            |name| (to_default && bound != 0).then(|| GL.call(Cmd::glBindFramebuffer, &[GL_DRAW_FRAMEBUFFER, name]));
        bind(0);
        let [first, second] =
            [GL_DRAW_BUFFER0, GL_DRAW_BUFFER1].map(|pname| if to_default { GL.integer(pname) as u32 } else { GL_NONE });
        let both =
            matches!(first, GL_FRONT_AND_BACK | GL_LEFT) || second != GL_NONE && side_of(first) != side_of(second);
        let draw = match first {
            GL_NONE => self.sides[0],
            _ if both => Side::Back,
            _ => side_of(first),
        };
        self.switch_sides([draw, side_of(read_buffer)]);
        bind(bound);
        both
    }

    /// Before a call that reads, as a window has one depth and stencil buffer for both of its sides.
    pub fn share_depth_with_read_side(&self) {
        let has_depth = |surface: &&Surface| surface.format.depth + surface.format.stencil > 0;
        let is_apart = |surface: &&Surface| surface.front.is_some() && surface.depth_side != self.sides[1];
        if let Some(surface) = self.bound_surface(1).filter(has_depth).filter(is_apart) {
            let (from, to) = (surface.pbuffer(surface.depth_side), surface.pbuffer(self.sides[1]));
            self.copy(from, to, GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
        }
    }

    /// Runs a call that draws to both sides on the front one, leaving the depth and stencil as they were.
    pub fn also_draw_to_front(&mut self, draw: impl FnOnce(&mut Self)) {
        let read = self.sides[1];
        self.switch_sides([Side::Front, read]);
        draw(self);
        self.draw_surface_mut().into_iter().for_each(|surface| surface.depth_side = Side::Back);
        self.switch_sides([Side::Back, read]);
    }

    /// For a primitive or list that draws to both sides, but cannot be run twice.
    pub fn leave_front_behind(&mut self) {
        self.draw_surface_mut().into_iter().for_each(|surface| surface.front_is_behind = true);
    }

    /// Before the front buffer is used by itself. True if it had to be guessed from the back one.
    pub fn catch_up_front(&mut self) -> bool {
        let uses_front = self.sides.contains(&Side::Front);
        let Some(surface) = self.bound_surface(0).filter(|surface| surface.front_is_behind && uses_front) else {
            return false;
        };
        self.copy(surface.pbuffer(Side::Back), surface.pbuffer(Side::Front), GL_COLOR_BUFFER_BIT);
        self.draw_surface_mut().into_iter().for_each(|surface| surface.front_is_behind = false);
        true
    }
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
