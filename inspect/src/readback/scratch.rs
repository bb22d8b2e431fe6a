//! Objects of our own that reading needs for a moment.

use glreel_gl_api::Cmd;
use glreel_gl_api::dispatch::GL;
use glreel_gl_api::enums::{self, *};
use glreel_pixels::Aspect;

use super::access::context_version;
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
        let alone = || Self::attach(image, attachment_point(aspect));
        if aspect == Aspect::Color {
            alone()
        } else {
            Self::attach(image, GL_DEPTH_STENCIL_ATTACHMENT).or_else(|_| {
                // Mesa raises an error for a renderbuffer that lacks one of them.
                GL.error();
                alone()
            })
        }
    }

    fn attach(image: Attached, point: u32) -> Result<Self, String> {
        let framebuffer = Self::new(Cmd::glGenFramebuffers, Cmd::glDeleteFramebuffers);
        GL.call(Cmd::glBindFramebuffer, &[GL_FRAMEBUFFER, framebuffer.name]);
        match image {
            Attached::Renderbuffer(name) => {
                GL.call(Cmd::glFramebufferRenderbuffer, &[GL_FRAMEBUFFER, point, GL_RENDERBUFFER, name])
            }
            Attached::Texture(name) => {
                GL.call(Cmd::glFramebufferTexture2D, &[GL_FRAMEBUFFER, point, GL_TEXTURE_2D_MULTISAMPLE, name, 0])
            }
            Attached::Flat(name) => {
                GL.call(Cmd::glFramebufferTexture2D, &[GL_FRAMEBUFFER, point, GL_TEXTURE_2D, name, 0])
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
        // SAFETY: each of these commands takes a count and that many names.
        unsafe { GL.invoke(self.delete, &[1, &raw const self.name as u64]) };
    }
}

/// An image to attach, by the live name of its object.
#[derive(Clone, Copy)]
pub enum Attached {
    Renderbuffer(u32),
    /// A `GL_TEXTURE_2D_MULTISAMPLE`.
    Texture(u32),
    /// A `GL_TEXTURE_2D`.
    Flat(u32),
    Layer {
        texture: u32,
        level: u32,
        layer: u32,
    },
}
