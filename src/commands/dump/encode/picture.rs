//! The PNG of an image: its exact values if they fit, and otherwise something to look at.

use std::path::Path;

use anyhow::Result;
use glreel_replay::{Channels, Element, Number, Pixels};

use super::grid::{Grid, Ramp, alpha_channel, natural_span, needs_stretching};
use super::range::Range;
use crate::png::{self, BitDepth, ColorType, Shape};

/// How values become the PNG's.
#[derive(Clone, Copy)]
pub enum Mapping {
    Exact {
        bias: u32,
    },
    /// `shown` spans black to white.
    View {
        shown: [f64; 2],
    },
}

impl Mapping {
    pub fn choose(pixels: &Pixels, range: &Range, normalize: bool) -> Self {
        if normalize && needs_stretching(pixels) {
            return Self::View { shown: range.stretch(pixels) };
        }
        let within = |least, greatest| {
            range.joint(pixels.channels.count()).is_some_and(|[low, high]| least <= low && high <= greatest)
        };
        match (pixels.element, pixels.number) {
            (Element::U8 | Element::U16, _) => Self::Exact { bias: 0 },
            (Element::I8, _) => Self::Exact { bias: 128 },
            (Element::I16, _) => Self::Exact { bias: 32768 },
            (Element::U32, Number::Uint) if within(0.0, 65535.0) => Self::Exact { bias: 0 },
            (Element::I32, Number::Sint) if within(-32768.0, 32767.0) => Self::Exact { bias: 32768 },
            _ => Self::View { shown: natural_span(pixels).unwrap_or_else(|| range.stretch(pixels)) },
        }
    }

    pub fn bias(self) -> u32 {
        if let Self::Exact { bias } = self { bias } else { 0 }
    }

    pub fn shown(self) -> Option<[f64; 2]> {
        if let Self::View { shown } = self { Some(shown) } else { None }
    }
}

fn color_type(channels: Channels) -> ColorType {
    match channels {
        Channels::Rgba => ColorType::Rgba,
        Channels::Rg | Channels::Rgb => ColorType::Rgb,
        Channels::LuminanceAlpha => ColorType::GrayscaleAlpha,
        _ => ColorType::Grayscale,
    }
}

/// Puts `convert(channel, value)` in `row` for each of `values`, which has `count` channels a pixel.
fn fill(row: &mut [u8], shape: Shape, values: &[f64], count: usize, convert: impl Fn(usize, f64) -> u16) {
    let (pixels, slots) = (values.chunks_exact(count), shape.color.samples());
    if shape.depth == BitDepth::Eight {
        for (out, pixel) in row.chunks_exact_mut(slots).zip(pixels) {
            (0..count).for_each(|channel| out[channel] = convert(channel, pixel[channel]) as u8);
        }
    } else {
        for (out, pixel) in row.as_chunks_mut().0.chunks_exact_mut(slots).zip(pixels) {
            (0..count).for_each(|channel| out[channel] = convert(channel, pixel[channel]).to_be_bytes());
        }
    }
}

pub fn write(path: &Path, input: &Path, grid: Grid, mapping: Mapping) -> Result<()> {
    let Pixels { channels, element, .. } = *grid.pixels;
    let wide = match mapping {
        Mapping::Exact { .. } => element.size() > 1,
        Mapping::View { .. } => channels == Channels::Depth,
    };
    let (depth, white) = if wide { (BitDepth::Sixteen, 65535.0) } else { (BitDepth::Eight, 255.0) };
    let shape = Shape { size: grid.size, color: color_type(channels), depth };
    let (count, mut values) = (channels.count(), Vec::new());
    match mapping {
        Mapping::Exact { .. } if element == Element::U8 && count == shape.color.samples() => {
            png::write(path, input, shape, |y, row| row[..grid.row(y).len()].copy_from_slice(grid.row(y)))
        }
        Mapping::Exact { bias } => png::write(path, input, shape, |y, row| {
            grid.decode_row(y, &mut values);
            fill(row, shape, &values, count, |_, value| (value + f64::from(bias)) as u16);
        }),
        Mapping::View { shown } => {
            let (alpha, color, opacity) =
                (alpha_channel(channels), Ramp::new(shown), natural_span(grid.pixels).map(Ramp::new));
            // The fourth channel of integers is data, and must not hide the other three.
            let level = |channel, value| match opacity {
                _ if Some(channel) != alpha => color.at(value),
                Some(opacity) => opacity.at(value),
                None => 1.0,
            };
            png::write(path, input, shape, |y, row| {
                grid.decode_row(y, &mut values);
                fill(row, shape, &values, count, |channel, value| (level(channel, value) * white + 0.5) as u16);
            })
        }
    }
}
