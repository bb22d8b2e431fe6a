//! Each captured surface is a pbuffer of its size and format. It keeps its contents across a swap and a resize.

use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_gl_api::pixels::Direction;
use glreel_gl_api::{Cmd, frame};
pub use glreel_inspect::Side;
use glreel_stream::event::{ContextId, SurfaceFormat, SurfaceId};

use super::{Shortfall, Windows, check_alive};
use crate::Error;
use crate::egl::{GL, Pbuffer};
use crate::limits::{MAX_SURFACE_PIXELS, MAX_SURFACE_SIDE};

pub(super) const ALL_BUFFERS: u32 = GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT;

pub struct Surface {
    pub format: SurfaceFormat,
    back: Pbuffer,
    /// Whether it should be sRGB, and is so only to desktop GL.
    is_linear_to_gles: bool,
    /// Mesa's pbuffers have one colour buffer, so a front buffer is a second pbuffer.
    pub front: Option<Pbuffer>,
    /// Which of the two has the current depth and stencil.
    pub depth_side: Side,
    /// Whether a primitive that was meant for both sides has only reached the back.
    pub front_is_behind: bool,
    /// Pbuffers have none, so it is kept here once it is used.
    pub accumulation: Vec<[i16; 4]>,
    pub(super) destroyed: bool,
    /// The context that last had it to draw to.
    pub drawn_by: Option<ContextId>,
}

impl Surface {
    pub fn pbuffer(&self, side: Side) -> &Pbuffer {
        self.front.as_ref().filter(|_| side == Side::Front).unwrap_or(&self.back)
    }

    pub fn size(&self) -> [u32; 2] {
        self.back.size
    }

    /// Gives the current context the state that its first surface gave it in the capture. A context with no
    /// configuration that was first current with no surface has no buffer selected, and may have no viewport.
    pub(super) fn greet(&self, caps: &Caps, is_new: bool) {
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
        crate::inspection::state::while_drawing_to(caps, 0, || match caps.es {
            // SAFETY: the pointer is to the one buffer.
            true => unsafe { GL.glDrawBuffers(1, &color) },
            false => _ = GL.call(Cmd::glDrawBuffer, &[color]),
        });
    }
}

fn describe(format: &SurfaceFormat) -> String {
    let SurfaceFormat { red, green, blue, alpha, depth, stencil, samples, .. } = format;
    let kind = if format.float {
        " float"
    } else if format.srgb {
        " sRGB"
    } else {
        ""
    };
    format!("R{red} G{green} B{blue} A{alpha}{kind}, depth {depth}, stencil {stencil}, {samples} samples")
}

impl Windows {
    /// A zeroed pbuffer, and its format if that is not the one wanted.
    fn new_pbuffer(&self, format: &SurfaceFormat, size: [u32; 2]) -> Result<(Pbuffer, Option<SurfaceFormat>), Error> {
        let [width, height] = size;
        if width.max(height) > MAX_SURFACE_SIDE || u64::from(width) * u64::from(height) > MAX_SURFACE_PIXELS {
            let limit = format!("{MAX_SURFACE_SIDE} pixels a side and {MAX_SURFACE_PIXELS} in all");
            return Err(Error::TooLarge(format!("a surface of {width}x{height} is past the limit of {limit}")));
        }
        let made = self.display.pbuffer(format, size);
        let made = made.ok_or_else(|| self.unsupported(format!("a {width}x{height} surface")))?;
        self.detour(&self.display.helper, [Some(&made.0); 2], || {
            let caps = &self.display.helper_caps;
            // A pbuffer that stands for a front buffer is drawn to as one, where the driver gives it two.
            if !caps.es && made.0.color == GL_BACK && self.keeps_front {
                GL.call(Cmd::glDrawBuffer, &[GL_FRONT_AND_BACK]);
            }
            crate::inspection::state::set_clear_depth(caps, 0.0);
            GL.call(Cmd::glClear, &[ALL_BUFFERS]);
        });
        Ok(made)
    }

    /// Mesa lets desktop GL encode to sRGB in a pbuffer that EGL calls linear, and from version 26 makes no other.
    fn is_srgb_anyway(&self, pbuffer: &Pbuffer) -> bool {
        let buffer = if pbuffer.color == GL_FRONT { GL_FRONT_LEFT } else { GL_BACK_LEFT };
        let ask = || {
            let question = [GL_FRAMEBUFFER, buffer, GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING];
            let encoding = GL.get::<u32>(Cmd::glGetFramebufferAttachmentParameteriv, &question);
            GL.error() == 0 && encoding == GL_SRGB
        };
        self.detour(&self.display.helper, [Some(pbuffer); 2], ask) == Some(true)
    }

    /// After a context is made current.
    pub(super) fn lacks_srgb(&self) -> Shortfall {
        let (context, surface) = (self.current.as_ref()?, self.bound_surface(0)?);
        (context.state.caps.es && context.stands_in_for.is_none() && surface.is_linear_to_gles)
            .then(|| "the driver has no sRGB surface for GLES, so a linear one is used".to_owned())
    }

    /// Copies the part that both have, from the bottom left corner.
    pub(super) fn copy(&self, from: &Pbuffer, to: &Pbuffer, buffers: u32) {
        self.copy_region(from, to, buffers, [0, 0, i32::MAX, i32::MAX]);
    }

    fn copy_region(&self, from: &Pbuffer, to: &Pbuffer, buffers: u32, [x, y, width, height]: [i32; 4]) {
        let within = |at: i32, axis: usize| (at.max(0) as u32).min(from.size[axis]).min(to.size[axis]);
        let [left, bottom] = [within(x, 0), within(y, 1)];
        let [right, top] = [within(x.saturating_add(width), 0), within(y.saturating_add(height), 1)];
        if left < right && bottom < top {
            let blit = [left, bottom, right, top, left, bottom, right, top, buffers, GL_NEAREST];
            self.detour(&self.display.helper, [Some(to), Some(from)], || GL.call(Cmd::glBlitFramebuffer, &blit));
        }
    }

    pub(super) fn create_surface(
        &mut self,
        id: SurfaceId,
        format: SurfaceFormat,
        size: [u32; 2],
    ) -> Result<Shortfall, Error> {
        check_alive(self.surfaces.len(), "surfaces")?;
        let (back, mut instead) = self.new_pbuffer(&format, size)?;
        let is_linear_to_gles =
            instead.is_some_and(|instead| format.srgb && !instead.srgb) && self.is_srgb_anyway(&back);
        if is_linear_to_gles {
            let is_other = |instead: &SurfaceFormat| describe(instead) != describe(&format);
            instead = instead.map(|instead| SurfaceFormat { srgb: true, ..instead }).filter(is_other);
        }
        let front = (self.keeps_front && format.double_buffered)
            .then(|| self.new_pbuffer(&format, size))
            .transpose()?
            .map(|made| made.0.into_front());
        let (depth_side, front_is_behind, accumulation, destroyed, drawn_by) = Default::default();
        let surface = Surface {
            format,
            back,
            is_linear_to_gles,
            front,
            depth_side,
            front_is_behind,
            accumulation,
            destroyed,
            drawn_by,
        };
        self.surfaces.insert(id, surface);
        Ok(instead.map(|instead| {
            format!("the driver has no surface of {}, so one of {} is used", describe(&format), describe(&instead))
        }))
    }

    pub(super) fn resize_surface(&mut self, id: SurfaceId, size: [u32; 2]) -> Result<(), Error> {
        let Some(surface) = self.surfaces.get(&id) else { return Ok(()) };
        let resized = |old: &Pbuffer| {
            let (mut new, _) = self.new_pbuffer(&surface.format, size)?;
            new.color = old.color;
            self.copy(old, &new, ALL_BUFFERS);
            Ok(new)
        };
        let (back, front) = (resized(&surface.back)?, surface.front.as_ref().map(resized).transpose()?);
        let read_buffer = self.default_read_buffer();
        self.surfaces
            .entry(id)
            .and_modify(|surface| (surface.back, surface.front, surface.accumulation) = (back, front, Vec::new()));
        self.restore_with(read_buffer);
        Ok(())
    }

    pub(super) fn swap(&mut self, id: SurfaceId, region: Option<[i32; 4]>) {
        if let Some(surface) = self.surfaces.get_mut(&id).filter(|surface| surface.front.is_some()) {
            // What was drawn to both sides has reached only the back one.
            let is_behind = std::mem::take(&mut surface.front_is_behind);
            let region = region.filter(|_| !is_behind);
            let [back, front] = [Side::Back, Side::Front].map(|side| self.surfaces[&id].pbuffer(side));
            return self.copy_region(back, front, GL_COLOR_BUFFER_BIT, region.unwrap_or([0, 0, i32::MAX, i32::MAX]));
        }
        let Some(context) = self.current.as_ref().filter(|context| !context.state.primitives.inside) else { return };
        // A program with a persistent map may count on a swap to keep it from overwriting what is still to be drawn.
        GL.call(if context.group.borrow().maps.is_empty() { Cmd::glFlush } else { Cmd::glFinish }, &[]);
    }

    /// Gives the bound 2D texture a copy of a surface, which cannot be drawn to while it is bound.
    pub(super) fn upload_surface(&self, id: SurfaceId, alpha: bool) -> Option<()> {
        let (surface, caps) = (self.surfaces.get(&id)?, &self.current.as_ref()?.state.caps);
        let (rgba, [width, height]) = (self.read_surface(surface, Side::Back)?, surface.size().map(|side| side as i32));
        let (format, pixels) = if alpha { (GL_RGBA, rgba) } else { (GL_RGB, frame::without_alpha(&rgba)) };
        // SAFETY: the pixels are tight, and of this size and format.
        frame::while_unconverted(&GL, caps, Direction::Unpack, || unsafe {
            GL.glTexImage2D(
                GL_TEXTURE_2D,
                0,
                format as i32,
                width,
                height,
                0,
                format,
                GL_UNSIGNED_BYTE,
                pixels.as_ptr(),
            );
        });
        Some(())
    }

    /// The colour of one side, bottom row first.
    pub fn read_surface(&self, surface: &Surface, side: Side) -> Option<Vec<u8>> {
        let [width, height] = surface.size();
        let read = || frame::read_rgba(&GL, &self.display.helper_caps, width, height);
        self.detour(&self.display.helper, [Some(surface.pbuffer(side)); 2], read)
    }
}
