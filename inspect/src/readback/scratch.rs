//! Objects of our own that reading needs for a moment, and the blit that copies an image into one.

use glreel_gl_api::{Cmd, dispatch::GL, enums, enums::*};
use glreel_pixels::{Aspect, Layout};

use super::access::{check, context_version};
use crate::image::attachment_point;

/// An object that is deleted, and so also unbound, on drop.
pub struct Temporary {
    pub name: u32,
    delete: Cmd,
}

impl Temporary {
    fn new(generate: Cmd, delete: Cmd) -> Self {
        Self { name: GL.get(generate, &[1]), delete }
    }

    /// A texture that is bound to `target`.
    pub fn texture(target: u32) -> Self {
        let texture = Self::new(Cmd::glGenTextures, Cmd::glDeleteTextures);
        GL.call(Cmd::glBindTexture, &[target, texture.name]);
        texture
    }

    /// A renderbuffer with one sample.
    pub fn renderbuffer(format: u32, [width, height]: [u32; 2]) -> Self {
        let renderbuffer = Self::new(Cmd::glGenRenderbuffers, Cmd::glDeleteRenderbuffers);
        GL.call(Cmd::glBindRenderbuffer, &[GL_RENDERBUFFER, renderbuffer.name]);
        GL.call(Cmd::glRenderbufferStorage, &[GL_RENDERBUFFER, format, width, height]);
        renderbuffer
    }

    /// A vertex array that is bound.
    pub fn vertex_array() -> Self {
        let array = Self::new(Cmd::glGenVertexArrays, Cmd::glDeleteVertexArrays);
        GL.call(Cmd::glBindVertexArray, &[array.name]);
        array
    }

    /// A framebuffer that is bound for drawing and reading. Depth and stencil are attached together where `image` has
    /// both, since llvmpipe blits one alone by way of a shader, which rounds depth.
    pub fn framebuffer(image: Attached, aspect: Aspect) -> Result<Self, String> {
        if aspect != Aspect::Color {
            if let Ok(both) = Self::attach(image, GL_DEPTH_STENCIL_ATTACHMENT) {
                return Ok(both);
            }
            // Mesa raises an error for a renderbuffer that lacks one of them.
            GL.error();
        }
        Self::attach(image, attachment_point(aspect))
    }

    fn attach(image: Attached, point: u32) -> Result<Self, String> {
        let framebuffer = Self::new(Cmd::glGenFramebuffers, Cmd::glDeleteFramebuffers);
        GL.call(Cmd::glBindFramebuffer, &[GL_FRAMEBUFFER, framebuffer.name]);
        match image {
            Attached::Renderbuffer(name) => {
                GL.call(Cmd::glFramebufferRenderbuffer, &[GL_FRAMEBUFFER, point, GL_RENDERBUFFER, name])
            }
            Attached::Texture(target, name) => {
                GL.call(Cmd::glFramebufferTexture2D, &[GL_FRAMEBUFFER, point, target, name, 0])
            }
            Attached::Layer { texture, level, layer } => {
                GL.call(Cmd::glFramebufferTextureLayer, &[GL_FRAMEBUFFER, point, texture, level, layer])
            }
        };
        if point != GL_COLOR_ATTACHMENT0 && !context_version().es {
            GL.call(Cmd::glDrawBuffer, &[GL_NONE]);
            GL.call(Cmd::glReadBuffer, &[GL_NONE]);
        }
        match GL.call(Cmd::glCheckFramebufferStatus, &[GL_FRAMEBUFFER]) as u32 {
            GL_FRAMEBUFFER_COMPLETE => Ok(framebuffer),
            status => Err(format!("the driver refuses to attach it ({})", enums::label(status))),
        }
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        GL.delete(self.delete, self.name);
    }
}

/// An image to attach, by the live name of its object. A 2D texture has its target before that.
#[derive(Clone, Copy)]
pub enum Attached {
    Renderbuffer(u32),
    Texture(u32, u32),
    Layer { texture: u32, level: u32, layer: u32 },
}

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
        check("to make room for a copy of it")?;
        let ([width, height], aspect) = (self.size, self.layout.aspect());
        // A blit passes over a buffer that is not there.
        let mask =
            if aspect == Aspect::Color { GL_COLOR_BUFFER_BIT } else { GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT };
        let target = Temporary::framebuffer(copy, aspect)?;
        GL.call(Cmd::glBindFramebuffer, &[GL_READ_FRAMEBUFFER, self.framebuffer]);
        let [bottom, top] = if upside_down { [height, 0] } else { [0, height] };
        GL.call(Cmd::glBlitFramebuffer, &[0, 0, width, height, 0, bottom, width, top, mask, GL_NEAREST]);
        GL.call(Cmd::glBindFramebuffer, &[GL_READ_FRAMEBUFFER, target.name]);
        check("to copy its samples").map(|()| target)
    }
}
