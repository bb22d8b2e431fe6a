//! Reads with a shader what no GL command returns: single samples, buffer textures and external textures.

use std::ptr::null;

use glreel_gl_api::{Cmd, dispatch::GL, enums, enums::*};
use glreel_pixels::{Aspect, Format, Image, Layout, Number};
use glreel_stream::event::{ContextRequest, Profile};

use super::access::{check, context_version, with_object};
use super::scratch::{Attached, Temporary};
use super::shaders::{self, preamble};
use super::{gles, level::Level, transfer};
use crate::{LiveContexts, LiveName, StoredImage, WhichContext, glsl, image::ObjectRef};

/// How to fetch from the texture that is bound to unit 0.
struct Fetch {
    /// The lines that open each shader.
    preamble: &'static str,
    /// The type of the sampler for floats.
    sampler: &'static str,
    /// What follows the sampler in `texelFetch`, in terms of the pixel `at` and the uniform `given`.
    arguments: &'static str,
    given: u32,
}

impl Fetch {
    /// Fills this much of the bound framebuffer.
    fn draw(&self, number: Number, size: [u32; 2]) -> Result<(), String> {
        let (&Self { preamble, sampler, arguments, given }, prefix) = (self, glsl::prefix(number));
        let texels = format!("texels_{prefix}{sampler}");
        let fragment = format!(
            "uniform highp {prefix}{sampler} {texels};
            uniform highp int given;
            out highp {prefix}vec4 color;
            void main() {{
                highp ivec2 at = ivec2(gl_FragCoord.xy);
                color = texelFetch({texels}, {arguments});
            }}"
        );
        shaders::use_program(preamble, &fragment, &texels, &[("given", given)])?;
        let _array = Temporary::vertex_array();
        shaders::cover(size);
        check("to fetch its texels")
    }

    fn read(&self, layout: Layout, size: [u32; 2]) -> Result<Image, String> {
        let format = match layout.number {
            Number::Uint => GL_RGBA32UI,
            Number::Sint => GL_RGBA32I,
            _ => GL_RGBA32F,
        };
        let target = Temporary::renderbuffer(format, size);
        check("to make room for a copy of it")?;
        let _framebuffer = Temporary::framebuffer(Attached::Renderbuffer(target.name), Aspect::Color)?;
        self.draw(layout.number, size)?;
        transfer::read_fetched(layout, size)
    }
}

/// Reads one sample of the bound `GL_TEXTURE_2D_MULTISAMPLE`.
pub fn sample(layout: Layout, size: [u32; 2], sample: u32) -> Result<Image, String> {
    Fetch { preamble: preamble(), sampler: "sampler2DMS", arguments: "at, given", given: sample }.read(layout, size)
}

/// Reads the bound `GL_TEXTURE_BUFFER`, whose buffer may be mapped or have lost its name, and so cannot be copied.
pub fn buffer(layout: Layout, texels: u32) -> Result<Image, String> {
    let limit = GL.integer(GL_MAX_TEXTURE_BUFFER_SIZE) as u32;
    if texels == 0 {
        return Err("its buffer holds no texels".to_owned());
    } else if texels > limit {
        return Err(format!("it has {texels} texels, and the driver reaches only {limit}"));
    }
    // One row would be too wide to draw.
    let row = texels.min(GL.integer(GL_MAX_RENDERBUFFER_SIZE) as u32).max(1);
    let fetch = Fetch { preamble: preamble(), sampler: "samplerBuffer", arguments: "at.y * given + at.x", given: row };
    let size = [row, texels.div_ceil(row)];
    let on_gles =
        gles::ShaderRead { target: GL_TEXTURE_BUFFER, level: 0, layer: 0, sample: 0, size, internal_format: GL_NONE };
    let mut bytes = if context_version().es { on_gles.read(layout) } else { fetch.read(layout, size) }?.bytes;
    bytes.truncate(texels as usize * layout.channels.count() * layout.element().size());
    Ok(Image::new([texels, 1], layout, bytes))
}

/// An external texture answers no questions, so this asks about another of the same format.
fn external_layout(format: u32) -> Result<Layout, String> {
    let refusal =
        || format!("an external texture is read by a shader, which cannot give {} exactly", enums::label(format));
    if Format::of(format).srgb {
        return Err(refusal());
    }
    let _example = Temporary::texture(GL_TEXTURE_2D);
    let allocate = |(channels, kind)| {
        // SAFETY: there are no pixels, and this context has no unpack buffer.
        unsafe { GL.glTexImage2D(GL_TEXTURE_2D, 0, format as i32, 1, 1, 0, channels, kind, null()) };
        GL.error() == 0
    };
    // GLES takes only the format's own channels and type. All fail for integers, depth and stencil.
    let kinds = [GL_UNSIGNED_BYTE, GL_FLOAT, GL_UNSIGNED_SHORT, GL_UNSIGNED_INT_2_10_10_10_REV];
    let transfers = [GL_RGBA, GL_RGB, GL_RG, GL_RED, GL_BGRA].map(|channels| kinds.map(|kind| (channels, kind)));
    if !transfers.into_iter().flatten().any(allocate) {
        return Err(refusal());
    }
    Level { target: GL_TEXTURE_2D, level: 0 }.layout(Aspect::Color)
}

/// Draws the texture to `target`, in a GLES context that ends afterwards and takes its bindings with it.
fn copy_external(texture: LiveName, target: &Temporary, size: [u32; 2]) -> Result<(), String> {
    GL.call(Cmd::glBindTexture, &[GL_TEXTURE_EXTERNAL_OES, texture.name()]);
    let preamble = "#version 300 es\n#extension GL_OES_EGL_image_external_essl3 : require";
    let fetch = Fetch { preamble, sampler: "samplerExternalOES", arguments: "at, given", given: 0 };
    let _framebuffer = Temporary::framebuffer(Attached::Renderbuffer(target.name), Aspect::Color)?;
    fetch.draw(Number::Float, size)
}

/// Reads a `GL_TEXTURE_EXTERNAL_OES`. Only a GLES shader can see one, so that makes a copy for our own context.
pub fn external(live: &dyn LiveContexts, texture: ObjectRef, image: &StoredImage) -> Result<Image, String> {
    let size: [u32; 2] = image.width.zip(image.height).ok_or("the capture does not tell its size")?.into();
    let (layout, name, target) = with_object(live, texture, |name| {
        Ok((external_layout(image.internal_format)?, name, Temporary::renderbuffer(GL_RGBA32F, size)))
    })?;
    let request = ContextRequest { profile: Profile::Es, major: 3, minor: 0, ..Default::default() };
    let gles = WhichContext::Temporary { request, share: Some(texture.context) };
    let copied = live.in_context(gles, || copy_external(name, &target, size));
    with_object(live, texture, move |_| {
        // The renderbuffer is moved in, so that it is deleted while our context is current.
        let target = target;
        copied.ok_or("the driver makes no GLES 3 context in its share group")??;
        let _framebuffer = Temporary::framebuffer(Attached::Renderbuffer(target.name), Aspect::Color)?;
        transfer::read_fetched(layout, size)
    })
}
