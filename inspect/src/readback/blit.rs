//! Copies one aspect of a framebuffer into an image of our own.

use glreel_gl_api::Cmd;
use glreel_gl_api::dispatch::GL;
use glreel_gl_api::enums::*;
use glreel_pixels::{Aspect, Layout};

use super::access::check;
use super::scratch::{Attached, Temporary};
use crate::image::attachment_point;

/// One aspect of a framebuffer, which is bound for reading.
pub struct ReadFramebuffer {
    /// 0 for the read surface.
    pub framebuffer: u32,
    pub layout: Layout,
    pub size: [u32; 2],
    /// As the driver has them; 0 if it is not multisampled.
    pub samples: u32,
}

/// A parameter of an attachment of the framebuffer that is bound for reading.
pub fn attachment(point: u32, pname: u32) -> u32 {
    GL.get(Cmd::glGetFramebufferAttachmentParameteriv, &[GL_READ_FRAMEBUFFER, point, pname])
}

impl ReadFramebuffer {
    /// A format that a blit can copy it to. For depth and stencil, that must match in both (GL 4.6 §18.3.1).
    pub fn storage(&self) -> u32 {
        if self.layout.aspect() == Aspect::Color {
            return self.layout.color_storage();
        }
        let [depth, stencil] = match self.framebuffer {
            0 => [GL_DEPTH, GL_STENCIL],
            _ => [attachment_point(self.layout.aspect()); 2],
        };
        let float = attachment(depth, GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE) == GL_FLOAT;
        let depth = attachment(depth, GL_FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE);
        let stencil = attachment(stencil, GL_FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE);
        // A surface refuses questions on a buffer that it lacks.
        GL.error();
        match (depth, stencil) {
            (0, _) => GL_STENCIL_INDEX8,
            (32, 1..) => GL_DEPTH32F_STENCIL8,
            (_, 1..) => GL_DEPTH24_STENCIL8,
            _ if float => GL_DEPTH_COMPONENT32F,
            (..=16, _) => GL_DEPTH_COMPONENT16,
            (..=24, _) => GL_DEPTH_COMPONENT24,
            _ => GL_DEPTH_COMPONENT32,
        }
    }

    /// Returns a framebuffer that holds the copy, and is bound for reading.
    pub fn blit_to(&self, copy: Attached, upside_down: bool) -> Result<Temporary, String> {
        check("make room for a copy of it")?;
        let ([width, height], aspect) = (self.size, self.layout.aspect());
        // A blit passes over a buffer that is not there.
        let mask =
            if aspect == Aspect::Color { GL_COLOR_BUFFER_BIT } else { GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT };
        let target = Temporary::framebuffer(copy, aspect)?;
        GL.call(Cmd::glBindFramebuffer, &[GL_READ_FRAMEBUFFER, self.framebuffer]);
        let [bottom, top] = if upside_down { [height, 0] } else { [0, height] };
        GL.call(Cmd::glBlitFramebuffer, &[0, 0, width, height, 0, bottom, width, top, mask, GL_NEAREST]);
        GL.call(Cmd::glBindFramebuffer, &[GL_READ_FRAMEBUFFER, target.name]);
        check("copy its samples").map(|()| target)
    }
}
