//! Chooses how to ask the driver for an image so that its values survive.

use std::ffi::c_void;

use glreel_gl_api::{Cmd, dispatch::GL, enums, enums::*};
use glreel_pixels::{Aspect, Channels, Element, Image, Layout, Number};

use super::access::{check, context_version};
use crate::limits;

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

/// Runs `fetch` with zeroed room for tightly packed pixels of `pixel_size` bytes.
pub fn receive(
    [width, height]: [u32; 2],
    pixel_size: usize,
    fetch: impl FnOnce(*mut c_void, usize),
) -> Result<Vec<u8>, String> {
    let mut bytes: Vec<u8> = limits::zeroed((u64::from(width) * u64::from(height)).saturating_mul(pixel_size as u64))?;
    GL.call(Cmd::glPixelStorei, &[GL_PACK_ALIGNMENT, 1]);
    fetch(bytes.as_mut_ptr().cast(), bytes.len());
    check("to read it").map(|()| bytes)
}

/// The four words of each pixel of the framebuffer that is bound for reading.
pub fn read_words(size @ [width, height]: [u32; 2], format: u32, kind: u32) -> Result<Vec<u8>, String> {
    // SAFETY: there is room for four words a pixel, and this context has no pack buffer.
    receive(size, 16, |room, _| unsafe {
        GL.glReadPixels(0, 0, width as i32, height as i32, format, kind, room.cast())
    })
}

/// The layout that a driver reports by the bits of each channel. `component_type` is such as `GL_UNSIGNED_NORMALIZED`.
pub fn reported_layout(channels: Channels, stored: &[u32], component_type: u32) -> Result<Layout, String> {
    let bits = std::array::from_fn(|at| stored.get(at).copied().unwrap_or(0));
    let number = match (channels, component_type) {
        _ if bits == [0; 4] => return Err(format!("the driver stores no {} for it", <&str>::from(channels.aspect()))),
        (Channels::Stencil, _) => Number::Uint,
        (_, GL_FLOAT) => Number::Float,
        (Channels::Depth, _) | (_, GL_UNSIGNED_NORMALIZED) => Number::Unorm,
        (_, GL_SIGNED_NORMALIZED) => Number::Snorm,
        (_, GL_UNSIGNED_INT) => Number::Uint,
        (_, GL_INT) => Number::Sint,
        (_, other) => return Err(format!("the driver gives {} as the type of its values", enums::label(other))),
    };
    Ok(Layout { channels, number, bits })
}

/// The layout of a colour, from the bits of red, green, blue, alpha, luminance and intensity.
pub fn color_layout(bits: [u32; 6], component_type: u32) -> Result<Layout, String> {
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
    reported_layout(channels, stored, component_type)
}

/// Reads an image. `fetch` gets a format, a type, and room for `size` tightly packed pixels of those, with its length.
pub fn read(layout: Layout, size: [u32; 2], fetch: impl FnOnce(u32, u32, *mut c_void, usize)) -> Result<Image, String> {
    // Luminance and intensity come back as red (GL 4.6 compatibility profile, §8.11.4). Alpha is picked out of
    // RGBA, as a core profile has no format for it, and glReadPixels makes luminance by adding up the colours.
    let (format, count, picks): (_, _, &[usize]) = match layout.channels {
        Channels::Depth => (GL_DEPTH_COMPONENT, 1, &[]),
        Channels::Stencil => (GL_STENCIL_INDEX, 1, &[]),
        Channels::Alpha => (layout.color_format(4), 4, &[3]),
        Channels::LuminanceAlpha => (layout.color_format(4), 4, &[0, 3]),
        channels => (layout.color_format(channels.count()), channels.count(), &[]),
    };
    let step = layout.element().size();
    let mut bytes = receive(size, count * step, |room, len| fetch(format, layout.transfer_type(), room, len))?;
    if !picks.is_empty() {
        let mut picked = Vec::with_capacity(bytes.len() / count * picks.len());
        for pixel in bytes.chunks_exact(count * step) {
            picks.iter().for_each(|at| picked.extend_from_slice(&pixel[at * step..][..step]));
        }
        bytes = picked;
    }
    if layout.channels == Channels::Depth && layout.bits[0] == 24 && layout.number == Number::Unorm {
        // Mesa converts by way of a float, whose rounding can carry into the stored bits.
        for word in bytes.as_chunks_mut().0 {
            *word = widen_depth_24(f64::from(u32::from_le_bytes(*word)) / f64::from(u32::MAX)).to_le_bytes();
        }
    }
    Ok(Image::new(size, layout, bytes))
}

/// Reads the read buffer of the bound framebuffer.
pub fn read_pixels(layout: Layout, size @ [width, height]: [u32; 2]) -> Result<Image, String> {
    // By default, signed normalised values are clamped to 0.
    GL.call(Cmd::glClampColor, &[GL_CLAMP_READ_COLOR, GL_FALSE]);
    // A driver too old to have them refuses that.
    GL.error();
    read(layout, size, |format, kind, room, _| {
        // SAFETY: there is room for this size, and this context has no pack buffer.
        unsafe { GL.glReadPixels(0, 0, width as i32, height as i32, format, kind, room.cast()) }
    })
}

/// Reads a colour buffer to which a shader has written the values of this layout, starting at red.
pub fn read_fetched(layout: Layout, size: [u32; 2]) -> Result<Image, String> {
    if context_version().es {
        return Ok(of_shader_words(layout, size, &read_words(size, GL_RGBA, GL_FLOAT)?));
    }
    let channels = if layout.aspect() == Aspect::Color { layout.channels } else { Channels::R };
    // Mesa clamps to 0 when it makes signed integers of floats, so those are converted here, as deep depths are.
    if layout.number != Number::Snorm && (layout.channels, layout.element()) != (Channels::Depth, Element::U32) {
        return Ok(Image::new(size, layout, read_pixels(Layout { channels, ..layout }, size)?.bytes));
    }
    let floats = read_pixels(Layout { channels, number: Number::Float, ..layout }, size)?.bytes;
    Ok(Image::new(size, layout, stored(layout, floats.as_chunks().0.iter())))
}

/// Makes an image of the four channels that a shader sees in each texel.
pub fn of_shader_words(layout: Layout, size: [u32; 2], words: &[u8]) -> Image {
    let picks = match layout.channels {
        Channels::Alpha => &[3][..],
        Channels::LuminanceAlpha => &[0, 3],
        channels => &[0, 1, 2, 3][..channels.count()],
    };
    let texels = words.as_chunks::<4>().0.chunks_exact(4);
    Image::new(size, layout, stored(layout, texels.flat_map(|texel| picks.iter().map(|&at| &texel[at]))))
}

/// The elements of values that a shader has seen: integers as they are, and all others as floats.
fn stored<'a>(layout: Layout, words: impl Iterator<Item = &'a [u8; 4]>) -> Vec<u8> {
    let (step, llvmpipe) =
        (layout.element().size(), GL.string(Cmd::glGetString, &[GL_RENDERER]).starts_with("llvmpipe"));
    let scaled = |value: f32, one: u32| (f64::from(value) * f64::from(one >> (32 - 8 * step))).round();
    let element = |&word: &[u8; 4]| match (layout.number, f32::from_le_bytes(word), layout.bits[0]) {
        (Number::Unorm, depth, 24) if llvmpipe => widen_depth_24(undo_reciprocal(depth)),
        (Number::Unorm, depth, 24) => widen_depth_24(depth.into()),
        (Number::Unorm, value, _) => scaled(value, u32::MAX) as u32,
        (Number::Snorm, value, _) => scaled(value, u32::MAX >> 1) as i32 as u32,
        _ => u32::from_le_bytes(word),
    };
    words.flat_map(|word| element(word).to_le_bytes().into_iter().take(step)).collect()
}
