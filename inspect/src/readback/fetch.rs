//! Reads with a shader what no GL command returns: one sample of a multisample texture, and buffer textures.

use glreel_gl_api::dispatch::GL;
use glreel_gl_api::enums::*;
use glreel_pixels::{Aspect, Image, Layout, Number};

use super::access::{check, context_version};
use super::gles;
use super::scratch::{Attached, Temporary};
use super::shaders::{self, preamble};
use super::transfer;
use crate::glsl;

/// How to fetch from the texture that is bound to unit 0.
pub struct Fetch {
    /// The lines that open each shader.
    pub preamble: &'static str,
    /// The type of the sampler for floats.
    pub sampler: &'static str,
    /// What follows the sampler in `texelFetch`, in terms of the pixel `at` and the uniform `given`.
    pub arguments: &'static str,
    pub given: u32,
}

impl Fetch {
    /// Fills this much of the bound framebuffer.
    pub fn draw(&self, number: Number, size: [u32; 2]) -> Result<(), String> {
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
        check("fetch its texels")
    }

    fn read(&self, layout: Layout, size: [u32; 2]) -> Result<Image, String> {
        let format = match layout.number {
            Number::Uint => GL_RGBA32UI,
            Number::Sint => GL_RGBA32I,
            _ => GL_RGBA32F,
        };
        let target = Temporary::renderbuffer(format, size);
        check("make room for a copy of it")?;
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
