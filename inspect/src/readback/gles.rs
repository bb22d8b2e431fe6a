//! Reads images where our own context is GLES, which has no `glGetTexImage` and reads no depth or stencil. A shader
//! copies the bits of each texel into an image of integers, which every GLES can read.

use glreel_gl_api::{Cmd, dispatch::GL, enums::*};
use glreel_pixels::{Aspect, Channels, Format, Image, Layout, Number};

use super::access::{check, context_version};
use super::level::{Layer, Level};
use super::scratch::{Attached, ReadFramebuffer, Temporary};
use super::shaders;
use super::transfer::{self, read_words};
use crate::glsl;

/// A cube has no `texelFetch`, so this points at the middle of a texel (GL 4.6, table 8.19).
const TOWARDS: &str = "vec3 towards() {
    vec2 on = gl_FragCoord.xy / float(width) * 2.0 - 1.0;
    return vec3[](vec3(1, -on.y, -on.x), vec3(-1, -on.y, on.x), vec3(on.x, 1, on.y),
                  vec3(on.x, -1, -on.y), vec3(on.x, -on.y, 1), vec3(-on.x, -on.y, -1))[layer % 6];
}";

/// The type of sampler for floats, and the function and arguments that fetch through it.
fn fetching(target: u32) -> Result<[&'static str; 3], String> {
    Ok(match target {
        GL_TEXTURE_2D => ["sampler2D", "texelFetch", "at, 0"],
        GL_TEXTURE_3D => ["sampler3D", "texelFetch", "ivec3(at, layer), 0"],
        GL_TEXTURE_2D_ARRAY => ["sampler2DArray", "texelFetch", "ivec3(at, layer), 0"],
        GL_TEXTURE_2D_MULTISAMPLE => ["sampler2DMS", "texelFetch", "at, chosen"],
        GL_TEXTURE_2D_MULTISAMPLE_ARRAY => ["sampler2DMSArray", "texelFetch", "ivec3(at, layer), chosen"],
        GL_TEXTURE_BUFFER => ["samplerBuffer", "texelFetch", "at.y * width + at.x"],
        GL_TEXTURE_CUBE_MAP => ["samplerCube", "textureLod", "towards(), 0.0"],
        GL_TEXTURE_CUBE_MAP_ARRAY => ["samplerCubeArray", "textureLod", "vec4(towards(), layer / 6), 0.0"],
        _ => return Err("GLES has no such kind of texture".to_owned()),
    })
}

fn use_program(target: u32, number: Number, uniforms: &[(&str, u32)]) -> Result<(), String> {
    let [sampler, function, arguments] = fetching(target)?;
    let (prefix, to_bits) = (glsl::prefix(number), if number.is_integer() { "uvec4" } else { "floatBitsToUint" });
    let texels = format!("bits_{prefix}{sampler}");
    let version = match context_version().version {
        32.. => "#version 320 es",
        _ => {
            "#version 310 es
            #extension GL_OES_texture_buffer : enable
            #extension GL_OES_texture_cube_map_array : enable
            #extension GL_OES_texture_storage_multisample_2d_array : enable"
        }
    };
    let fragment = format!(
        "precision highp float;
        precision highp int;
        uniform highp {prefix}{sampler} {texels};
        uniform int width, layer, chosen;
        out uvec4 bits;
        {TOWARDS}
        void main() {{
            ivec2 at = ivec2(gl_FragCoord.xy);
            bits = {to_bits}({function}({texels}, {arguments}));
        }}"
    );
    shaders::use_program(version, &fragment, &texels, uniforms)
}

/// Runs `work` while the bound texture shows one level as it is stored, whatever the program has set.
fn while_plain<T>(target: u32, level: u32, aspect: Aspect, work: impl FnOnce() -> T) -> T {
    let mode = if aspect == Aspect::Stencil { GL_STENCIL_INDEX } else { GL_DEPTH_COMPONENT };
    let plain = [
        (GL_TEXTURE_SWIZZLE_R, GL_RED),
        (GL_TEXTURE_SWIZZLE_G, GL_GREEN),
        (GL_TEXTURE_SWIZZLE_B, GL_BLUE),
        (GL_TEXTURE_SWIZZLE_A, GL_ALPHA),
        (GL_DEPTH_STENCIL_TEXTURE_MODE, mode),
        (GL_TEXTURE_MAX_LEVEL, level),
        (GL_TEXTURE_BASE_LEVEL, level),
        (GL_TEXTURE_MIN_FILTER, GL_NEAREST),
        (GL_TEXTURE_MAG_FILTER, GL_NEAREST),
        (GL_TEXTURE_COMPARE_MODE, GL_NONE),
        (GL_TEXTURE_SRGB_DECODE_EXT, GL_DECODE_EXT),
    ];
    // A target refuses the parameters that it lacks.
    let differing = plain.into_iter().filter_map(|(pname, plain)| {
        let own = GL.get::<u32>(Cmd::glGetTexParameteriv, &[target, pname]);
        (GL.error() == 0 && own != plain).then_some((pname, [plain, own]))
    });
    let differing: Vec<_> = differing.collect();
    let set = |which: usize| {
        for (pname, values) in &differing {
            GL.call(Cmd::glTexParameteri, &[target, *pname, values[which]]);
        }
        GL.error();
    };
    set(0);
    let result = work();
    set(1);
    result
}

/// One image of the bound texture.
#[derive(Clone, Copy)]
pub struct ShaderRead {
    pub target: u32,
    pub level: u32,
    /// The layer, of which each cube has six.
    pub layer: u32,
    pub sample: u32,
    pub size: [u32; 2],
    pub internal_format: u32,
}

/// Undoes a shader's decoding. Eight bits come through both ways unchanged.
fn encode_srgb(words: &mut [u8]) {
    for word in words.as_chunks_mut::<16>().0.iter_mut().flat_map(|texel| &mut texel.as_chunks_mut::<4>().0[..3]) {
        let linear = f32::from_le_bytes(*word);
        let encoded = if linear < 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
        *word = encoded.to_le_bytes();
    }
}

impl ShaderRead {
    pub fn read(self, layout: Layout) -> Result<Image, String> {
        let Self { target, level, size, .. } = self;
        use_program(target, layout.number, &[("width", size[0]), ("layer", self.layer), ("chosen", self.sample)])?;
        let bits = Temporary::renderbuffer(GL_RGBA32UI, size);
        check("to make room for a copy of it")?;
        let _framebuffer = Temporary::framebuffer(Attached::Renderbuffer(bits.name), Aspect::Color)?;
        // Mesa 22 can crash in a read too, if the program in use has a texture whose base level has no image.
        let mut words = while_plain(target, level, layout.aspect(), || {
            shaders::cover(size);
            check("to fetch its texels").and_then(|()| read_words(size, GL_RGBA_INTEGER, GL_UNSIGNED_INT))
        })?;
        if Format::of(self.internal_format).srgb {
            encode_srgb(&mut words);
        }
        Ok(transfer::of_shader_words(layout, size, &words))
    }
}

impl Layer {
    /// A shader sees black in a cube whose faces differ, so that is refused.
    fn shader_read(&self) -> Result<ShaderRead, String> {
        let Level { target, level } = self.level;
        let internal_format = self.level.get(GL_TEXTURE_INTERNAL_FORMAT);
        let read = ShaderRead { target, level, layer: self.index, sample: 0, size: self.size, internal_format };
        let faces = GL_TEXTURE_CUBE_MAP_POSITIVE_X..=GL_TEXTURE_CUBE_MAP_NEGATIVE_Z;
        if !faces.contains(&target) {
            return Ok(read);
        }
        let is_alike =
            |face: Level| (face.shape().0, face.get(GL_TEXTURE_INTERNAL_FORMAT)) == (self.size, internal_format);
        if !faces.map(|target| Level { target, level }).all(is_alike) {
            return Err("GLES reads a cube map only where a level has six like faces".to_owned());
        }
        Ok(ShaderRead { target: GL_TEXTURE_CUBE_MAP, layer: target - GL_TEXTURE_CUBE_MAP_POSITIVE_X, ..read })
    }

    pub fn read_by_shader(&self, layout: Layout, sample: u32) -> Result<Image, String> {
        ShaderRead { sample, ..self.shader_read()? }.read(layout)
    }

    /// The blocks of each layer of this level, or of this face. A copy takes a block to a texel of the same size.
    pub fn copy_blocks(&self) -> Result<Vec<u8>, String> {
        let ShaderRead { target, level, layer, size: [width, height], internal_format, .. } = self.shader_read()?;
        let block = Format::of(internal_format).block().filter(|_| context_version().version >= 32);
        let block = block.ok_or("this GLES has no way to read its compressed blocks")?;
        let (count, mut bytes) = (block.count(self.size), Vec::new());
        let copy = flat_texture(if block.bytes == 8 { GL_RG32UI } else { GL_RGBA32UI }, count)?;
        let _framebuffer = Temporary::framebuffer(Attached::Texture(GL_TEXTURE_2D, copy.name), Aspect::Color)?;
        GL.call(Cmd::glBindTexture, &[target, self.texture]);
        for layer in if target == GL_TEXTURE_CUBE_MAP { layer..layer + 1 } else { 0..self.of } {
            let [from, to] = [[self.texture, target, level, 0, 0, layer], [copy.name, GL_TEXTURE_2D, 0, 0, 0, 0]];
            let words = while_plain(target, level, Aspect::Color, || {
                GL.call(Cmd::glCopyImageSubData, &[&from[..], &to, &[width, height, 1]].concat());
                check("to copy its compressed blocks")
                    .and_then(|()| read_words(count, GL_RGBA_INTEGER, GL_UNSIGNED_INT))
            })?;
            bytes.extend(words.chunks_exact(16).flat_map(|texel| &texel[..block.bytes as usize]));
        }
        Ok(bytes)
    }
}

/// A 2D texture that is bound, and is complete whatever its format.
fn flat_texture(format: u32, [width, height]: [u32; 2]) -> Result<Temporary, String> {
    let texture = Temporary::texture(GL_TEXTURE_2D);
    GL.call(Cmd::glTexStorage2D, &[GL_TEXTURE_2D, 1, format, width, height]);
    for filter in [GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER] {
        GL.call(Cmd::glTexParameteri, &[GL_TEXTURE_2D, filter, GL_NEAREST]);
    }
    check("to make room for a copy of it").map(|()| texture)
}

impl ReadFramebuffer {
    /// Reads through a copy, which resolves any samples. GLES does that only between equal formats.
    fn read_by_blit(&self, internal_format: u32) -> Result<Image, String> {
        // Like desktop GL, this averages the stored values of sRGB, unless the driver refuses the choice.
        GL.call(Cmd::glDisable, &[GL_FRAMEBUFFER_SRGB]);
        GL.error();
        let copy = flat_texture(internal_format, self.size)?;
        drop(self.blit_to(Attached::Texture(GL_TEXTURE_2D, copy.name), false)?);
        let read =
            ShaderRead { target: GL_TEXTURE_2D, level: 0, layer: 0, sample: 0, size: self.size, internal_format };
        Ok(Image { resolved: self.samples > 0, ..read.read(self.layout)? })
    }

    /// GLES does not blit to a multisample image.
    pub fn read_sample_of(&self, renderbuffer: u32, internal_format: u32, sample: u32) -> Result<Image, String> {
        const TARGET: u32 = GL_TEXTURE_2D_MULTISAMPLE;
        if context_version().version < 32 {
            return Err("single samples of a renderbuffer need GLES 3.2, which this driver lacks".to_owned());
        }
        let (copy, [width, height]) = (Temporary::texture(TARGET), self.size);
        GL.call(Cmd::glTexStorage2DMultisample, &[TARGET, self.samples, internal_format, width, height, GL_TRUE]);
        let [from, to] = [[renderbuffer, GL_RENDERBUFFER, 0, 0, 0, 0], [copy.name, TARGET, 0, 0, 0, 0]];
        GL.call(Cmd::glCopyImageSubData, &[&from[..], &to, &[width, height, 1]].concat());
        check("to copy its samples")?;
        ShaderRead { target: TARGET, level: 0, layer: 0, sample, size: self.size, internal_format }.read(self.layout)
    }

    /// `read_sample` gives one sample of a source that has several.
    pub fn read_on_gles(
        &self,
        internal_format: u32,
        sample: Option<u32>,
        read_sample: impl Fn(u32) -> Result<Image, String>,
    ) -> Result<Image, String> {
        match sample {
            Some(sample) if sample >= self.samples.max(1) => {
                Err(format!("the replay has only {} samples for it", self.samples.max(1)))
            }
            Some(sample) if self.samples > 0 => read_sample(sample),
            // llvmpipe resolves depth to its first sample too, but can change the last of 24 bits on the way.
            None if self.samples > 0 && self.layout.channels == Channels::Depth => read_sample(0)
                .map(|first| Image { resolved: true, ..first })
                .or_else(|_| self.read_by_blit(internal_format)),
            _ => self.read_by_blit(internal_format),
        }
    }
}
