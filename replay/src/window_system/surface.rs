//! What stands in for a captured surface: a pbuffer of its size and format, and the buffers that a pbuffer lacks.

use glreel_gl_api::{Cmd, caps::Caps, dispatch::GL, enums::*, frame};
use glreel_inspect::Side;
use glreel_stream::event::{ContextId, SurfaceFormat};

use crate::{device::Pbuffer, framebuffers::while_drawing_to};

pub struct Surface {
    pub format: SurfaceFormat,
    pub back: Pbuffer,
    /// Whether the surface should be sRGB, and is so only to desktop GL.
    pub is_linear_to_gles: bool,
    /// Mesa's pbuffers have one colour buffer, so a front buffer is a second pbuffer.
    pub front: Option<Pbuffer>,
    /// Which of the two has the current depth and stencil.
    pub depth_side: Side,
    /// Whether a primitive that was meant for both sides has only reached the back.
    pub front_is_behind: bool,
    /// Pbuffers have no accumulation buffer, so one is kept here from its first use.
    pub accumulation: Vec<[i16; 4]>,
    pub destroyed: bool,
    /// The context that last had this surface to draw to.
    pub drawn_by: Option<ContextId>,
}

impl Surface {
    pub fn new(format: SurfaceFormat, back: Pbuffer, front: Option<Pbuffer>) -> Self {
        let (is_linear_to_gles, depth_side, front_is_behind, accumulation, destroyed, drawn_by) = Default::default();
        Self { format, back, is_linear_to_gles, front, depth_side, front_is_behind, accumulation, destroyed, drawn_by }
    }

    pub fn pbuffer(&self, side: Side) -> &Pbuffer {
        self.front.as_ref().filter(|_| side == Side::Front).unwrap_or(&self.back)
    }

    pub fn size(&self) -> [u32; 2] {
        self.back.size
    }

    /// Gives the current context the state that its first surface gave it in the capture. A context with no
    /// configuration that was first current with no surface has no buffer selected, and may have no viewport.
    pub fn set_initial_state(&self, caps: &Caps, is_new: bool) {
        if is_new && self.front.is_none() {
            return;
        }
        let [width, height] = self.size();
        for (pname, setter) in [(GL_VIEWPORT, Cmd::glViewport), (GL_SCISSOR_BOX, Cmd::glScissor)] {
            if GL.integers::<4>(pname) == [0; 4] {
                GL.call(setter, &[0, 0, width, height]);
            }
        }
        if !caps.since(10, 30, &[]) {
            return;
        }
        let color = if caps.es || self.front.is_some() { GL_BACK } else { self.back.color };
        frame::while_reading_from(&GL, caps, 0, || GL.call(Cmd::glReadBuffer, &[color]));
        while_drawing_to(caps, 0, || match caps.es {
            // SAFETY: the pointer is to the one buffer.
            true => unsafe { GL.glDrawBuffers(1, &color) },
            false => _ = GL.call(Cmd::glDrawBuffer, &[color]),
        });
    }
}
