//! Chooses how to ask the driver for an image so that its values survive.

use std::ffi::c_void;

use glreel_gl_api::Cmd;
use glreel_gl_api::dispatch::GL;
use glreel_gl_api::enums::{self, *};

use super::access::{check, context_version};
use crate::{Aspect, Channels, Element, Number, Pixels, limits};

/// How the driver stores one aspect of an image.
#[derive(Clone, Copy)]
pub struct Layout {
    pub channels: Channels,
    pub number: Number,
    pub bits: [u32; 4],
}

const DEPTH_24_MAX: f64 = 0xff_ffff as f64;

/// Repeats the high bits below, so that the top 24 are the stored value and 1.0 is `u32::MAX`.
fn widen_depth_24(depth: f64) -> u32 {
    let stored = (depth * DEPTH_24_MAX).round() as u32;
    stored << 8 | stored >> 16
}

/// llvmpipe gives a shader 24-bit depth times a rounded reciprocal, which is up to two steps too high. No two depths
/// give the same float, so this finds the one that was stored.
fn undo_reciprocal(fetched: f32) -> f64 {
    let nearest = (f64::from(fetched) * DEPTH_24_MAX).round() as u32;
    let stored =
        (nearest.saturating_sub(2)..=nearest).find(|&depth| depth as f32 * (1.0 / DEPTH_24_MAX) as f32 == fetched);
    f64::from(stored.unwrap_or(nearest)) / DEPTH_24_MAX
}

fn map_words(bytes: &mut [u8], map: impl Fn(u32) -> u32) {
    for word in bytes.chunks_exact_mut(4) {
        let mapped = map(u32::from_le_bytes([word[0], word[1], word[2], word[3]]));
        word.copy_from_slice(&mapped.to_le_bytes());
    }
}

/// Runs `fetch` with zeroed room for tightly packed pixels of `pixel_size` bytes.
pub fn receive(
    [width, height]: [u32; 2],
    pixel_size: usize,
    fetch: impl FnOnce(*mut c_void, usize),
) -> Result<Vec<u8>, String> {
    let mut bytes: Vec<u8> = limits::zeroed((u64::from(width) * u64::from(height)).saturating_mul(pixel_size as u64))?;
    GL.call(Cmd::glPixelStorei, &[GL_PACK_ALIGNMENT, 1]);
    fetch(bytes.as_mut_ptr().cast(), bytes.len());
    check("read it").map(|()| bytes)
}

/// The four words of each pixel of the framebuffer that is bound for reading.
pub fn read_words(size @ [width, height]: [u32; 2], format: u32, kind: u32) -> Result<Vec<u8>, String> {
    // SAFETY: there is room for four words a pixel, and this context has no pack buffer.
    receive(size, 16, |room, _| unsafe {
        GL.glReadPixels(0, 0, width as i32, height as i32, format, kind, room.cast())
    })
}

impl Layout {
    /// `component_type` is such as `GL_UNSIGNED_NORMALIZED`.
    pub fn new(channels: Channels, stored: &[u32], component_type: u32) -> Result<Self, String> {
        let bits = std::array::from_fn(|at| stored.get(at).copied().unwrap_or(0));
        let number = match (channels, component_type) {
            _ if bits == [0; 4] => {
                let aspect = Self { channels, number: Number::Uint, bits }.aspect();
                return Err(format!("the driver stores no {} for it", <&str>::from(aspect)));
            }
            (Channels::Stencil, _) => Number::Uint,
            (_, GL_FLOAT) => Number::Float,
            (Channels::Depth, _) | (_, GL_UNSIGNED_NORMALIZED) => Number::Unorm,
            (_, GL_SIGNED_NORMALIZED) => Number::Snorm,
            (_, GL_UNSIGNED_INT) => Number::Uint,
            (_, GL_INT) => Number::Sint,
            (_, other) => return Err(format!("the driver gives {} as the type of its values", enums::label(other))),
        };
        Ok(Self { channels, number, bits })
    }

    /// From the bits of red, green, blue, alpha, luminance and intensity.
    pub fn color(bits: [u32; 6], component_type: u32) -> Result<Self, String> {
        let (channels, stored): (_, &[u32]) = match bits {
            [.., intensity @ (1..)] => (Channels::Intensity, &[intensity]),
            [.., 0, luminance @ (1..), _] => (Channels::Luminance, &[luminance]),
            [.., alpha, luminance @ (1..), _] => (Channels::LuminanceAlpha, &[luminance, alpha]),
            [0, 0, 0, alpha, ..] => (Channels::Alpha, &[alpha]),
            [_, 0, 0, 0, ..] => (Channels::R, &bits[..1]),
            [_, _, 0, 0, ..] => (Channels::Rg, &bits[..2]),
            [_, _, _, 0, ..] => (Channels::Rgb, &bits[..3]),
            _ => (Channels::Rgba, &bits[..4]),
        };
        Self::new(channels, stored, component_type)
    }

    pub fn aspect(self) -> Aspect {
        match self.channels {
            Channels::Depth => Aspect::Depth,
            Channels::Stencil => Aspect::Stencil,
            _ => Aspect::Color,
        }
    }

    pub fn element(self) -> Element {
        let widest = self.bits.into_iter().fold(0, u32::max);
        match (self.number, widest) {
            (Number::Float, _) => Element::F32,
            (Number::Unorm | Number::Uint, ..=8) => Element::U8,
            (Number::Unorm | Number::Uint, ..=16) => Element::U16,
            (Number::Unorm | Number::Uint, _) => Element::U32,
            (_, ..=8) => Element::I8,
            (_, ..=16) => Element::I16,
            _ => Element::I32,
        }
    }

    pub fn transfer_type(self) -> u32 {
        match self.element() {
            Element::U8 => GL_UNSIGNED_BYTE,
            Element::U16 => GL_UNSIGNED_SHORT,
            Element::U32 => GL_UNSIGNED_INT,
            Element::I8 => GL_BYTE,
            Element::I16 => GL_SHORT,
            Element::I32 => GL_INT,
            Element::F32 => GL_FLOAT,
        }
    }

    /// The format that gives the first `count` of red, green, blue and alpha.
    pub fn color_format(self, count: usize) -> u32 {
        match self.number {
            Number::Uint | Number::Sint => [GL_RED_INTEGER, GL_RG_INTEGER, GL_RGB_INTEGER, GL_RGBA_INTEGER][count - 1],
            _ => [GL_RED, GL_RG, GL_RGB, GL_RGBA][count - 1],
        }
    }

    pub fn holding(self, size: [u32; 2], bytes: Vec<u8>) -> Pixels {
        let Self { channels, number, bits } = self;
        Pixels { size, channels, number, element: self.element(), bits, resolved: false, bytes }
    }

    /// `fetch` gets a format, a type, and room for `size` tightly packed pixels of those, with its length.
    pub fn read(self, size: [u32; 2], fetch: impl FnOnce(u32, u32, *mut c_void, usize)) -> Result<Pixels, String> {
        // Luminance and intensity come back as red (GL 4.6 compatibility profile, §8.11.4). Alpha is picked out of
        // RGBA, as a core profile has no format for it, and glReadPixels makes luminance by adding up the colours.
        let (format, count, picks): (_, _, &[usize]) = match self.channels {
            Channels::Depth => (GL_DEPTH_COMPONENT, 1, &[]),
            Channels::Stencil => (GL_STENCIL_INDEX, 1, &[]),
            Channels::Alpha => (self.color_format(4), 4, &[3]),
            Channels::LuminanceAlpha => (self.color_format(4), 4, &[0, 3]),
            channels => (self.color_format(channels.count()), channels.count(), &[]),
        };
        let step = self.element().size();
        let mut bytes = receive(size, count * step, |room, len| fetch(format, self.transfer_type(), room, len))?;
        if !picks.is_empty() {
            let mut picked = Vec::with_capacity(bytes.len() / count * picks.len());
            for pixel in bytes.chunks_exact(count * step) {
                picks.iter().for_each(|at| picked.extend_from_slice(&pixel[at * step..][..step]));
            }
            bytes = picked;
        }
        if self.channels == Channels::Depth && self.bits[0] == 24 && self.number == Number::Unorm {
            // Mesa converts by way of a float, whose rounding can carry into the stored bits.
            map_words(&mut bytes, |word| widen_depth_24(f64::from(word) / f64::from(u32::MAX)));
        }
        Ok(self.holding(size, bytes))
    }

    /// Reads the read buffer of the bound framebuffer.
    pub fn read_pixels(self, size @ [width, height]: [u32; 2]) -> Result<Pixels, String> {
        // By default, signed normalised values are clamped to 0.
        GL.call(Cmd::glClampColor, &[GL_CLAMP_READ_COLOR, GL_FALSE]);
        // A driver too old to have them refuses that.
        GL.error();
        self.read(size, |format, kind, room, _| {
            // SAFETY: there is room for this size, and this context has no pack buffer.
            unsafe { GL.glReadPixels(0, 0, width as i32, height as i32, format, kind, room.cast()) }
        })
    }

    /// Reads a colour buffer to which a shader has written the values of this layout, starting at red.
    pub fn read_fetched(self, size: [u32; 2]) -> Result<Pixels, String> {
        if context_version().es {
            return Ok(self.of_shader_words(size, &read_words(size, GL_RGBA, GL_FLOAT)?));
        }
        let channels = if self.aspect() == Aspect::Color { self.channels } else { Channels::R };
        if self.number == Number::Snorm {
            // Mesa clamps to 0 when it makes signed integers of floats.
            let floats = Self { number: Number::Float, ..self }.read_pixels(size)?.bytes;
            return Ok(self.holding(size, self.stored(floats.as_chunks().0.iter())));
        }
        if self.channels != Channels::Depth || self.element() != Element::U32 {
            return Ok(self.holding(size, Self { channels, ..self }.read_pixels(size)?.bytes));
        }
        let floats = Self { channels, number: Number::Float, ..self }.read_pixels(size)?.bytes;
        Ok(self.holding(size, self.stored(floats.as_chunks().0.iter())))
    }

    /// From the four channels that a shader sees in each texel.
    pub fn of_shader_words(self, size: [u32; 2], words: &[u8]) -> Pixels {
        let picks = match self.channels {
            Channels::Alpha => &[3][..],
            Channels::LuminanceAlpha => &[0, 3],
            channels => &[0, 1, 2, 3][..channels.count()],
        };
        let texels = words.as_chunks::<4>().0.chunks_exact(4);
        self.holding(size, self.stored(texels.flat_map(|texel| picks.iter().map(|&at| &texel[at]))))
    }

    /// The elements of values that a shader has seen: integers as they are, and all others as floats.
    fn stored<'a>(self, words: impl Iterator<Item = &'a [u8; 4]>) -> Vec<u8> {
        let (step, llvmpipe) =
            (self.element().size(), GL.string(Cmd::glGetString, &[GL_RENDERER]).starts_with("llvmpipe"));
        let scaled = |value: f32, one: u32| (f64::from(value) * f64::from(one >> (32 - 8 * step))).round();
        let element = |&word: &[u8; 4]| match (self.number, f32::from_le_bytes(word), self.bits[0]) {
            (Number::Unorm, depth, 24) if llvmpipe => widen_depth_24(undo_reciprocal(depth)),
            (Number::Unorm, depth, 24) => widen_depth_24(depth.into()),
            (Number::Unorm, value, _) => scaled(value, u32::MAX) as u32,
            (Number::Snorm, value, _) => scaled(value, u32::MAX >> 1) as i32 as u32,
            _ => u32::from_le_bytes(word),
        };
        words.flat_map(|word| element(word).to_le_bytes().into_iter().take(step)).collect()
    }

    /// A renderable format that holds these colours unchanged. It is never sRGB, so that nothing decodes them.
    pub fn color_storage(self) -> u32 {
        let choices = match (self.number, self.bits, self.element()) {
            (Number::Unorm, [5, 6, 5, 0], _) => [GL_RGB565; 4],
            (Number::Unorm, [4, 4, 4, 4], _) => [GL_RGBA4; 4],
            (Number::Unorm, [5, 5, 5, 1], _) => [GL_RGB5_A1; 4],
            (Number::Unorm, [10, 10, 10, 2], _) => [GL_RGB10_A2; 4],
            (Number::Uint, [10, 10, 10, 2], _) => [GL_RGB10_A2UI; 4],
            (Number::Float, [11, 11, 10, 0], _) => [GL_R11F_G11F_B10F; 4],
            (Number::Float, [..=16, ..], _) => [GL_R16F, GL_RG16F, GL_RGB16F, GL_RGBA16F],
            (Number::Unorm, _, Element::U8) => [GL_R8, GL_RG8, GL_RGB8, GL_RGBA8],
            (Number::Unorm, _, Element::U16) => [GL_R16, GL_RG16, GL_RGB16, GL_RGBA16],
            (Number::Snorm, _, Element::I8) => [GL_R8_SNORM, GL_RG8_SNORM, GL_RGBA8_SNORM, GL_RGBA8_SNORM],
            (Number::Snorm, _, Element::I16) => [GL_R16_SNORM, GL_RG16_SNORM, GL_RGBA16_SNORM, GL_RGBA16_SNORM],
            (Number::Uint, _, Element::U8) => [GL_R8UI, GL_RG8UI, GL_RGBA8UI, GL_RGBA8UI],
            (Number::Uint, _, Element::U16) => [GL_R16UI, GL_RG16UI, GL_RGBA16UI, GL_RGBA16UI],
            (Number::Uint, ..) => [GL_R32UI, GL_RG32UI, GL_RGBA32UI, GL_RGBA32UI],
            (Number::Sint, _, Element::I8) => [GL_R8I, GL_RG8I, GL_RGBA8I, GL_RGBA8I],
            (Number::Sint, _, Element::I16) => [GL_R16I, GL_RG16I, GL_RGBA16I, GL_RGBA16I],
            (Number::Sint, ..) => [GL_R32I, GL_RG32I, GL_RGBA32I, GL_RGBA32I],
            _ => [GL_R32F, GL_RG32F, GL_RGBA32F, GL_RGBA32F],
        };
        let has_alpha = matches!(self.channels, Channels::Alpha | Channels::LuminanceAlpha);
        choices[if has_alpha { 3 } else { self.channels.count() - 1 }]
    }
}
