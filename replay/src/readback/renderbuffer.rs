//! Reads a renderbuffer through a framebuffer of our own, resolving its samples if it has several.

use glreel_gl_api::Cmd;
use glreel_gl_api::enums::{self, *};

use super::pixels::Layout;
use super::{Aspect, Channels, Pixels, StoredImage, check, check_size};
use crate::egl::GL;
use crate::names::Live;

/// A framebuffer or renderbuffer of our own, which is deleted with this.
struct Temporary {
    name: u32,
    delete: Cmd,
}

impl Temporary {
    fn new(generate: Cmd, delete: Cmd) -> Self {
        Self { name: GL.get(generate, &[1]), delete }
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        // SAFETY: both commands take a count and that many names.
        unsafe { GL.invoke(self.delete, &[1, &raw const self.name as u64]) };
    }
}

/// The attachment point, the buffer to select, and the bit to blit.
fn route(aspect: Aspect) -> (u32, u32, u32) {
    match aspect {
        Aspect::Color => (GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT0, GL_COLOR_BUFFER_BIT),
        Aspect::Depth => (GL_DEPTH_ATTACHMENT, GL_NONE, GL_DEPTH_BUFFER_BIT),
        Aspect::Stencil => (GL_STENCIL_ATTACHMENT, GL_NONE, GL_STENCIL_BUFFER_BIT),
    }
}

/// Binds a new framebuffer that holds only this aspect, for both drawing and reading.
fn attach(renderbuffer: u32, aspect: Aspect) -> Result<Temporary, String> {
    let framebuffer = Temporary::new(Cmd::glGenFramebuffers, Cmd::glDeleteFramebuffers);
    let (attachment, buffer, _) = route(aspect);
    GL.call(Cmd::glBindFramebuffer, &[GL_FRAMEBUFFER, framebuffer.name]);
    GL.call(Cmd::glFramebufferRenderbuffer, &[GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, renderbuffer]);
    GL.call(Cmd::glDrawBuffer, &[buffer]);
    GL.call(Cmd::glReadBuffer, &[buffer]);
    match GL.call(Cmd::glCheckFramebufferStatus, &[GL_FRAMEBUFFER]) as u32 {
        GL_FRAMEBUFFER_COMPLETE => Ok(framebuffer),
        status => Err(format!("the driver refuses to attach it ({})", enums::label(status))),
    }
}

/// Of the bound renderbuffer.
fn parameter(pname: u32) -> u32 {
    GL.get(Cmd::glGetRenderbufferParameteriv, &[GL_RENDERBUFFER, pname])
}

/// Of the bound renderbuffer, once it is attached.
fn layout(aspect: Aspect) -> Layout {
    match aspect {
        Aspect::Depth => Layout::depth_or_stencil(parameter(GL_RENDERBUFFER_DEPTH_SIZE)),
        Aspect::Stencil => Layout::depth_or_stencil(parameter(GL_RENDERBUFFER_STENCIL_SIZE)),
        Aspect::Color => {
            let colors = [GL_RENDERBUFFER_RED_SIZE, GL_RENDERBUFFER_GREEN_SIZE, GL_RENDERBUFFER_BLUE_SIZE];
            let alpha = parameter(GL_RENDERBUFFER_ALPHA_SIZE);
            let question = [GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE];
            Layout {
                channels: if alpha > 0 { Channels::Rgba } else { Channels::Rgb },
                bits: colors.map(parameter).into_iter().fold(alpha, u32::max),
                component_type: GL.get(Cmd::glGetFramebufferAttachmentParameteriv, &question),
            }
        }
    }
}

/// Copies the bound renderbuffer, attached to `source`, to one with a single sample, and leaves that ready to read.
fn resolve(source: &Temporary, aspect: Aspect, [width, height]: [u32; 2]) -> Result<[Temporary; 2], String> {
    let format = parameter(GL_RENDERBUFFER_INTERNAL_FORMAT);
    let copy = Temporary::new(Cmd::glGenRenderbuffers, Cmd::glDeleteRenderbuffers);
    GL.call(Cmd::glBindRenderbuffer, &[GL_RENDERBUFFER, copy.name]);
    GL.call(Cmd::glRenderbufferStorage, &[GL_RENDERBUFFER, format, width, height]);
    let target = attach(copy.name, aspect)?;
    GL.call(Cmd::glBindFramebuffer, &[GL_READ_FRAMEBUFFER, source.name]);
    GL.call(Cmd::glBlitFramebuffer, &[0, 0, width, height, 0, 0, width, height, route(aspect).2, GL_NEAREST]);
    GL.call(Cmd::glBindFramebuffer, &[GL_READ_FRAMEBUFFER, target.name]);
    check("resolve its samples").map(|()| [target, copy])
}

fn read_attached(renderbuffer: Live, image: &StoredImage) -> Result<Pixels, String> {
    check("bind it")?;
    let size @ [width, height] = check_size(image, [GL_RENDERBUFFER_WIDTH, GL_RENDERBUFFER_HEIGHT].map(parameter))?;
    let framebuffer = attach(renderbuffer.name(), image.aspect)?;
    let layout = layout(image.aspect);
    let resolved =
        (parameter(GL_RENDERBUFFER_SAMPLES) > 0).then(|| resolve(&framebuffer, image.aspect, size)).transpose()?;
    let pixels = layout.read(image.aspect, size, |format, kind, room| {
        // SAFETY: there is room for this size, and this context has no pack buffer.
        unsafe { GL.glReadPixels(0, 0, width as i32, height as i32, format, kind, room.cast()) }
    })?;
    Ok(Pixels { resolved: resolved.is_some(), ..pixels })
}

pub fn read(renderbuffer: Live, image: &StoredImage) -> Result<Pixels, String> {
    GL.call(Cmd::glBindRenderbuffer, &[GL_RENDERBUFFER, renderbuffer.name()]);
    let pixels = read_attached(renderbuffer, image);
    // A binding here would keep it alive after the program deletes it.
    GL.call(Cmd::glBindRenderbuffer, &[GL_RENDERBUFFER, 0]);
    pixels
}
