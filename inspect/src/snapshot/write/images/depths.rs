//! Depths as the floats that a fragment shader writes, and the 32-bit values that no float gives.

use glreel_pixels::{Channels, Element, Image, Number};

/// The shader discards a fragment with this depth.
const DISCARDED: f32 = -1.0;

pub fn is_32_bit(pixels: &Image) -> bool {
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
pub fn undrawable(samples: &[Image]) -> Option<Image> {
    let first = samples.first().filter(|first| is_32_bit(first))?;
    let mut worst = first.bytes.as_chunks().0.to_vec();
    for sample in samples {
        for (worst, &depth) in worst.iter_mut().zip(sample.bytes.as_chunks().0) {
            *worst = std::cmp::max_by_key(depth, *worst, |&depth| rounding(depth));
        }
    }
    worst.iter().any(|&depth| rounding(depth) > 0).then(|| Image { bytes: worst.into_flattened(), ..*first })
}

/// The depths as the texels of a `GL_R32F` texture. The pixels that equal what is `under` them already are left alone.
pub fn floats(pixels: &Image, under: Option<&Image>) -> Vec<u8> {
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
