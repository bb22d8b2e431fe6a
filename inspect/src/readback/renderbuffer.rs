//! Reads through a framebuffer: renderbuffers, surfaces and multisample textures, resolved or a sample at a time.

use glreel_gl_api::{Cmd, caps::Caps, dispatch::GL, enums::*};
use glreel_pixels::{Aspect, Channels, Format, Image, Layout};

use super::access::{check, check_size, context_version};
use super::scratch::{Attached, ReadFramebuffer, Temporary, attachment};
use super::{depth_samples, fetch, transfer};
use crate::{StoredImage, image::attachment_point};

/// The bits of luminance and of intensity, for which a framebuffer has no query.
fn legacy_bits(internal_format: u32) -> [u32; 2] {
    let Layout { channels, bits, .. } = Format::of(internal_format).layout;
    // A driver may store more than was asked for.
    let bits = bits[0].max(1).next_multiple_of(8);
    match channels {
        Channels::Luminance | Channels::LuminanceAlpha => [bits, 0],
        Channels::Intensity => [0, bits],
        _ => [0, 0],
    }
}

fn layout(point: u32, image: &StoredImage) -> Result<Layout, String> {
    let get = |pname| attachment(point, pname);
    if get(GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) == GL_NONE {
        return Err(format!("the driver stores no {} for it", <&str>::from(image.aspect)));
    }
    let kind = get(GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE);
    match image.aspect {
        Aspect::Depth => transfer::reported_layout(Channels::Depth, &[get(GL_FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE)], kind),
        Aspect::Stencil => {
            transfer::reported_layout(Channels::Stencil, &[get(GL_FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE)], kind)
        }
        Aspect::Color => {
            let [red, green, blue, alpha] = [0, 1, 2, 3].map(|at| get(GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE + at));
            let [luminance, intensity] = legacy_bits(image.internal_format);
            transfer::color_layout([red, green, blue, alpha, luminance, intensity], kind)
        }
    }
}

impl ReadFramebuffer {
    fn resolve(&self) -> Result<Image, String> {
        // llvmpipe resolves depth to its first sample too, but can change the last of 24 bits on the way.
        if self.layout.channels == Channels::Depth
            && self.layout.bits[0] == 24
            && let Ok(first) = self.sample(0)
        {
            return Ok(Image { resolved: true, ..first });
        }
        let copy = Temporary::renderbuffer(self.storage(), self.size);
        let _framebuffer = self.blit_to(Attached::Renderbuffer(copy.name), false)?;
        Ok(Image { resolved: true, ..transfer::read_pixels(self.layout, self.size)? })
    }

    /// Even a texture is copied first, so that the program's parameters have no say and need not be changed.
    fn sample(&self, sample: u32) -> Result<Image, String> {
        const TARGET: u32 = GL_TEXTURE_2D_MULTISAMPLE;
        if sample >= self.samples {
            return Err(format!("the replay has only {} samples for it", self.samples));
        }
        let (format, [width, height]) = (self.storage(), self.size);
        let copy = Temporary::texture(TARGET);
        GL.call(Cmd::glTexImage2DMultisample, &[TARGET, self.samples, format, width, height, GL_TRUE]);
        // llvmpipe keeps a surface top row first, and turns it over by way of a shader, which rounds depth.
        let upside_down = (self.framebuffer, self.layout.aspect()) == (0, Aspect::Depth)
            && GL.string(Cmd::glGetString, &[GL_RENDERER]).starts_with("llvmpipe");
        drop(self.blit_to(Attached::Texture(TARGET, copy.name), upside_down)?);
        if self.layout.aspect() == Aspect::Stencil {
            if !Caps::query(&GL).since(43, 31, &["GL_ARB_stencil_texturing"]) {
                return Err("single samples of stencil need OpenGL 4.3, which this driver lacks".to_owned());
            }
            GL.call(Cmd::glTexParameteri, &[TARGET, GL_DEPTH_STENCIL_TEXTURE_MODE, GL_STENCIL_INDEX]);
        }
        let fetched = fetch::sample(self.layout, self.size, sample)?;
        let mut pixels = depth_samples::refine(copy.name, self.samples, sample, fetched)?;
        if upside_down {
            let row = width.max(1) as usize * pixels.element.size();
            pixels.bytes = pixels.bytes.rchunks(row).collect::<Vec<_>>().concat();
        }
        Ok(pixels)
    }

    pub fn read(&self, sample: Option<u32>) -> Result<Image, String> {
        match (self.samples, sample) {
            (0, None | Some(0)) => transfer::read_pixels(self.layout, self.size),
            (0, Some(_)) => Err("the replay has only one sample for it".to_owned()),
            (_, None) => self.resolve(),
            (_, Some(sample)) => self.sample(sample),
        }
    }
}

/// Reads the bound renderbuffer.
pub fn read(name: u32, image: &StoredImage) -> Result<Image, String> {
    check("to bind it")?;
    let get = |pname| GL.get::<u32>(Cmd::glGetRenderbufferParameteriv, &[GL_RENDERBUFFER, pname]);
    let size = check_size([image.width, image.height], [GL_RENDERBUFFER_WIDTH, GL_RENDERBUFFER_HEIGHT].map(get))?;
    let framebuffer = Temporary::framebuffer(Attached::Renderbuffer(name), image.aspect)?;
    let layout = layout(attachment_point(image.aspect), image)?;
    let source = ReadFramebuffer { framebuffer: framebuffer.name, layout, size, samples: get(GL_RENDERBUFFER_SAMPLES) };
    if context_version().es {
        let format = get(GL_RENDERBUFFER_INTERNAL_FORMAT);
        return source.read_on_gles(format, image.sample, |sample| source.read_sample_of(name, format, sample));
    }
    source.read(image.sample)
}

/// Reads the current read surface, which must be the draw surface too, as only that tells its samples.
pub fn read_surface(image: &StoredImage) -> Result<Image, String> {
    GL.call(Cmd::glBindFramebuffer, &[GL_FRAMEBUFFER, 0]);
    let point = match image.aspect {
        Aspect::Depth => GL_DEPTH,
        Aspect::Stencil => GL_STENCIL,
        Aspect::Color if context_version().es => GL_BACK,
        Aspect::Color if GL.integer(GL_READ_BUFFER) as u32 == GL_BACK => GL_BACK_LEFT,
        Aspect::Color => GL_FRONT_LEFT,
    };
    let size = image.width.zip(image.height).ok_or("the capture does not tell its size")?.into();
    let (layout, samples) = (layout(point, image)?, GL.integer(GL_SAMPLES) as u32);
    let source = ReadFramebuffer { framebuffer: 0, layout, size, samples };
    if context_version().es {
        let refusal = |_| Err("GLES has no way to read one sample of a surface".to_owned());
        return source.read_on_gles(image.internal_format, image.sample, refusal);
    }
    source.read(image.sample)
}
