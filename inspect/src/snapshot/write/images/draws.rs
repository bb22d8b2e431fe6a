//! The calls that put one aspect, or some samples of it, into the bound framebuffer.

use glreel_gl_api::enums::*;
use glreel_pixels::{Aspect, Channels, Element, Image, Layout, Number};
use glreel_stream::compose::{Arg, Composer};
use glreel_stream::{emit, event::SurfaceId};

use crate::{glsl, image::attachment_point, snapshot::writer::Writer};

/// Each three vertices cover the viewport, and the number of the triangle is the bit of stencil that it draws.
const VERTEX: &str = "flat out highp int bit;
void main() {
    int corner = gl_VertexID % 3;
    bit = gl_VertexID / 3;
    gl_Position = vec4(corner % 2 * 4 - 1, corner / 2 * 4 - 1, 0, 1);
}";

/// A fragment shader that copies the bound texture to the aspect of a framebuffer that these pixels are of.
pub fn copy_shader(pixels: &Image) -> String {
    let swizzle = match pixels.channels {
        Channels::Depth | Channels::Stencil => "r",
        Channels::Alpha | Channels::Intensity => "rrrr",
        Channels::Luminance => "rrra",
        Channels::LuminanceAlpha => "rrrg",
        _ => "rgba",
    };
    let prefix = glsl::prefix(pixels.number);
    let texel = format!("texelFetch(texels, ivec2(gl_FragCoord.xy), 0).{swizzle}");
    let (declaration, statement) = match pixels.channels.aspect() {
        Aspect::Color => (format!("out highp {prefix}vec4 color;\n"), format!("color = {texel};")),
        Aspect::Depth => (String::new(), format!("gl_FragDepth = {texel}; if ({texel} < 0.0) discard;")),
        Aspect::Stencil => {
            ("flat in highp int bit;\n".to_owned(), format!("if (({texel} >> bit & 1u) == 0u) discard;"))
        }
    };
    format!("precision highp int;\nuniform highp {prefix}sampler2D texels;\n{declaration}void main() {{ {statement} }}")
}

/// Writes a program of this fragment shader for the entered context, and returns its name.
pub fn link(writer: &mut Writer, fragment: &str) -> u32 {
    let version = if writer.caps().es { "#version 300 es" } else { "#version 150" };
    let stages = [(GL_VERTEX_SHADER, VERTEX), (GL_FRAGMENT_SHADER, fragment)];
    let program = writer.create_program(&stages.map(|(stage, text)| (stage, format!("{version}\n{text}"))));
    emit!(writer.out, glLinkProgram(program));
    program
}

/// What is drawn to, by its name in the set-up.
#[derive(Clone, Copy)]
pub enum RenderTarget {
    Renderbuffer(u64),
    /// A multisample texture, and for an array, the layer.
    Texture(u64, Option<u32>),
    /// A surface, and `GL_BACK` or `GL_FRONT`.
    Surface(SurfaceId, u32),
}

/// A texture that is bound and holds these bytes, and that a shader can fetch from.
fn upload(writer: &mut Writer, [storage, format, kind]: [u32; 3], [width, height]: [u32; 2], bytes: &[u8]) -> u32 {
    let name = writer.spare_name();
    let out = &mut *writer.out;
    emit!(out, glGenTextures(1, Arg::array([name])));
    emit!(out, glBindTexture(GL_TEXTURE_2D, name));
    emit!(out, glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST));
    emit!(out, glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST));
    emit!(out, glTexImage2D(GL_TEXTURE_2D, 0, storage, width, height, 0, format, kind, bytes));
    name
}

/// The internal format, format and type of a texture that has an image's channels in order from red on.
fn as_color(pixels: &Image) -> [u32; 3] {
    // GLES uploads ten bits a channel only if they are packed.
    let bits = if pixels.bits == [10, 10, 10, 2] { [16; 4] } else { pixels.bits };
    let layout = Layout { channels: Channels::first(pixels.channels.count()), bits, ..pixels.layout() };
    [layout.color_storage(), layout.upload_format(), layout.transfer_type()]
}

/// A new framebuffer, bound to `target`, that has no colour buffer unless `point` is one.
pub fn new_framebuffer(writer: &mut Writer, target: u32, point: u32, attached: RenderTarget) -> u32 {
    let name = writer.spare_name();
    let out = &mut *writer.out;
    emit!(out, glGenFramebuffers(1, Arg::array([name])));
    emit!(out, glBindFramebuffer(target, name));
    match attached {
        RenderTarget::Renderbuffer(name) => emit!(out, glFramebufferRenderbuffer(target, point, GL_RENDERBUFFER, name)),
        RenderTarget::Texture(name, Some(layer)) => {
            emit!(out, glFramebufferTextureLayer(target, point, name, 0, layer))
        }
        RenderTarget::Texture(name, None) => emit!(out, glFramebufferTexture(target, point, name, 0)),
        RenderTarget::Surface(..) => {}
    }
    if point != GL_COLOR_ATTACHMENT0 {
        emit!(out, glReadBuffer(GL_NONE));
        emit!(out, glDrawBuffers(1, Arg::array([GL_NONE])));
    }
    name
}

/// Runs the program that is in use over the viewport, and leaves the state as it was.
fn draw_aspect(out: &mut Composer, pixels: &Image) {
    match pixels.channels {
        Channels::Depth => {
            emit!(out, glEnable(GL_DEPTH_TEST));
            emit!(out, glDepthFunc(GL_ALWAYS));
            emit!(out, glDrawArrays(GL_TRIANGLES, 0, 3));
            emit!(out, glDepthFunc(GL_LESS));
            emit!(out, glDisable(GL_DEPTH_TEST));
        }
        // A shader cannot write stencil, so each bit is a pass that discards where the bit is clear.
        Channels::Stencil => {
            let used = pixels.bytes.iter().fold(0, |used, byte| used | byte);
            emit!(out, glEnable(GL_STENCIL_TEST));
            emit!(out, glStencilOp(GL_KEEP, GL_KEEP, GL_INVERT));
            for bit in (0..8).filter(|bit| used >> bit & 1 != 0) {
                emit!(out, glStencilMask(1 << bit));
                emit!(out, glDrawArrays(GL_TRIANGLES, 3 * bit, 3));
            }
            emit!(out, glStencilMask(u32::MAX));
            emit!(out, glStencilOp(GL_KEEP, GL_KEEP, GL_KEEP));
            emit!(out, glDisable(GL_STENCIL_TEST));
        }
        _ => {
            emit!(out, glDisable(GL_DITHER));
            emit!(out, glDrawArrays(GL_TRIANGLES, 0, 3));
            emit!(out, glEnable(GL_DITHER));
        }
    }
}

/// A shader would round 32 bits of depth, flush the smallest floats to zero, and merge the two signed forms of -1.
/// A blit between like formats does none of that.
pub fn blit_format(pixels: &Image) -> Option<[u32; 3]> {
    match (pixels.channels, pixels.number, pixels.bits[0]) {
        (Channels::Depth, Number::Unorm, 32) => Some([GL_DEPTH_COMPONENT32, GL_DEPTH_COMPONENT, GL_UNSIGNED_INT]),
        (Channels::R | Channels::Rg | Channels::Rgba, Number::Float, 32) => Some(as_color(pixels)),
        (Channels::R | Channels::Rg | Channels::Rgba, Number::Snorm, _) => Some(as_color(pixels)),
        (Channels::Rgb, Number::Snorm, 8) => Some([GL_RGB8_SNORM, GL_RGB, GL_BYTE]),
        (Channels::Rgb, Number::Snorm, 16) => Some([GL_RGB16_SNORM, GL_RGB, GL_SHORT]),
        _ => None,
    }
}

pub fn blit(writer: &mut Writer, format: [u32; 3], pixels: &Image) {
    let (point, [width, height]) = (attachment_point(pixels.channels.aspect()), pixels.size);
    let texture = upload(writer, format, pixels.size, &pixels.bytes);
    let source = new_framebuffer(writer, GL_READ_FRAMEBUFFER, point, RenderTarget::Texture(texture.into(), None));
    let mask = if point == GL_DEPTH_ATTACHMENT { GL_DEPTH_BUFFER_BIT } else { GL_COLOR_BUFFER_BIT };
    emit!(writer.out, glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, mask, GL_NEAREST));
    emit!(writer.out, glDeleteFramebuffers(1, Arg::array([source])));
    emit!(writer.out, glDeleteTextures(1, Arg::array([texture])));
}

/// Draws pixels with the program that is in use. `samples` is a mask, and `under` is the depth that the target has already.
pub fn draw(writer: &mut Writer, pixels: &Image, samples: Option<u32>, under: Option<&Image>) {
    let aspect = pixels.channels.aspect();
    let texture = match aspect {
        Aspect::Depth => upload(writer, [GL_R32F, GL_RED, GL_FLOAT], pixels.size, &depth_floats(pixels, under)),
        _ => upload(writer, as_color(pixels), pixels.size, &pixels.bytes),
    };
    let (array, writes_color) = (writer.spare_name(), aspect == Aspect::Color);
    // Mesa's compatibility profile clamps signed colours to 0.
    let clamps = pixels.number == Number::Snorm && writer.caps().fixed_function;
    let out = &mut *writer.out;
    emit!(out, glGenVertexArrays(1, Arg::array([array])));
    emit!(out, glBindVertexArray(array));
    emit!(out, glViewport(0, 0, pixels.size[0], pixels.size[1]));
    emit!(out, glColorMask(writes_color, writes_color, writes_color, writes_color));
    if let Some(mask) = samples {
        emit!(out, glEnable(GL_SAMPLE_MASK));
        emit!(out, glSampleMaski(0, mask));
    }
    if clamps {
        emit!(out, glClampColor(GL_CLAMP_FRAGMENT_COLOR, GL_FALSE));
    }
    draw_aspect(out, pixels);
    if clamps {
        emit!(out, glClampColor(GL_CLAMP_FRAGMENT_COLOR, GL_FIXED_ONLY));
    }
    if samples.is_some() {
        emit!(out, glDisable(GL_SAMPLE_MASK));
    }
    emit!(out, glColorMask(true, true, true, true));
    emit!(out, glUseProgram(0));
    emit!(out, glDeleteVertexArrays(1, Arg::array([array])));
    emit!(out, glDeleteTextures(1, Arg::array([texture])));
}

/// The shader discards a fragment with this depth.
const DISCARDED: f32 = -1.0;

pub fn is_32_bit_depth(pixels: &Image) -> bool {
    (pixels.channels, pixels.number, pixels.bits[0]) == (Channels::Depth, Number::Unorm, 32)
}

/// How far a 32-bit depth is from one that a shader can write. llvmpipe scales a float by 2^31, and doubles that.
fn rounding(stored: [u8; 4]) -> u64 {
    match u32::from_le_bytes(stored) {
        u32::MAX => 0,
        depth => u64::from(depth).abs_diff((depth & !1) as f32 as u64),
    }
}

/// What has to be blitted under these samples of 32-bit depth, if drawing them would round any. Only a clear or a blit
/// gives such a value, and as those set all samples of a pixel, no pixel has two.
pub fn undrawable_depths(samples: &[Image]) -> Option<Image> {
    let first = samples.first().filter(|first| is_32_bit_depth(first))?;
    let mut worst = first.bytes.as_chunks().0.to_vec();
    for sample in samples {
        for (worst, &depth) in worst.iter_mut().zip(sample.bytes.as_chunks().0) {
            *worst = std::cmp::max_by_key(depth, *worst, |&depth| rounding(depth));
        }
    }
    worst.iter().any(|&depth| rounding(depth) > 0).then(|| Image { bytes: worst.into_flattened(), ..*first })
}

/// The depths as the texels of a `GL_R32F` texture. The pixels that equal what is `under` them already are left alone.
fn depth_floats(pixels: &Image, under: Option<&Image>) -> Vec<u8> {
    if pixels.element == Element::F32 {
        return pixels.bytes.clone();
    }
    let to_float = |stored: &[u8]| match *stored {
        [low, high] => f64::from(u16::from_le_bytes([low, high])) / f64::from(u16::MAX),
        [_, low, middle, high] if pixels.bits[0] == 24 => {
            f64::from(u32::from_le_bytes([low, middle, high, 0])) / f64::from(0xff_ffff)
        }
        _ => f64::from(stored.try_into().map_or(0, u32::from_le_bytes)) / f64::from(u32::MAX),
    };
    let mut under = under.map(|under| under.bytes.chunks_exact(pixels.element.size())).into_iter().flatten();
    let depths = pixels.bytes.chunks_exact(pixels.element.size());
    depths.flat_map(|z| if under.next() == Some(z) { DISCARDED } else { to_float(z) as f32 }.to_le_bytes()).collect()
}
