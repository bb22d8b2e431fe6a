//! The files that keep an image's values: a PNG where they fit in one, and otherwise OpenEXR or raw rows beside it.

use std::io::{self, Write};

use ::png::{BitDepth, ColorType};
use serde::Serialize;

use crate::image::{Grid, Image};
use crate::layout::{Channels, Element, Number};
use crate::png::{self, Header};
use crate::{display::Ramp, exr, range::Range};

/// How an image's values become those of its PNG.
#[derive(Clone, Copy)]
pub enum PngMapping {
    /// The PNG holds each value plus `bias`.
    Exact { bias: u32 },
    /// The PNG is only to look at, and `shown` spans black to white.
    View { shown: [f64; 2] },
}

/// Puts `convert(channel, value)` in `row` for each of `values`, which has `count` channels a pixel.
fn fill(row: &mut [u8], header: Header, values: &[f64], count: usize, convert: impl Fn(usize, f64) -> u16) {
    let (pixels, slots) = (values.chunks_exact(count), header.color.samples());
    if header.depth == BitDepth::Eight {
        for (out, pixel) in row.chunks_exact_mut(slots).zip(pixels) {
            (0..count).for_each(|channel| out[channel] = convert(channel, pixel[channel]) as u8);
        }
    } else {
        for (out, pixel) in row.as_chunks_mut().0.chunks_exact_mut(slots).zip(pixels) {
            (0..count).for_each(|channel| out[channel] = convert(channel, pixel[channel]).to_be_bytes());
        }
    }
}

impl PngMapping {
    pub fn choose(image: &Image, range: &Range, normalize: bool) -> Self {
        if normalize && image.needs_stretching() {
            return Self::View { shown: range.stretch(image) };
        }
        let within = |least, greatest| {
            range.joint(0..image.channels.count()).is_some_and(|[low, high]| least <= low && high <= greatest)
        };
        match (image.element, image.number) {
            (Element::U8 | Element::U16, _) => Self::Exact { bias: 0 },
            (Element::I8, _) => Self::Exact { bias: 128 },
            (Element::I16, _) => Self::Exact { bias: 32768 },
            (Element::U32, Number::Uint) if within(0.0, 65535.0) => Self::Exact { bias: 0 },
            (Element::I32, Number::Sint) if within(-32768.0, 32767.0) => Self::Exact { bias: 32768 },
            _ => Self::View { shown: image.natural_span().unwrap_or_else(|| range.stretch(image)) },
        }
    }

    pub fn bias(self) -> u32 {
        if let Self::Exact { bias } = self { bias } else { 0 }
    }

    pub fn shown(self) -> Option<[f64; 2]> {
        if let Self::View { shown } = self { Some(shown) } else { None }
    }

    pub fn write(self, out: &mut dyn Write, grid: Grid) -> io::Result<()> {
        let Image { channels, element, .. } = *grid.image;
        let wide = match self {
            Self::Exact { .. } => element.size() > 1,
            Self::View { .. } => channels == Channels::Depth,
        };
        let color = match channels {
            Channels::Rgba => ColorType::Rgba,
            Channels::Rg | Channels::Rgb => ColorType::Rgb,
            Channels::LuminanceAlpha => ColorType::GrayscaleAlpha,
            _ => ColorType::Grayscale,
        };
        let (depth, white) = if wide { (BitDepth::Sixteen, 65535.0) } else { (BitDepth::Eight, 255.0) };
        let header = Header { size: grid.size, color, depth, signature: None };
        let (count, mut values) = (channels.count(), Vec::new());
        match self {
            Self::Exact { .. } if element == Element::U8 && count == color.samples() => {
                png::write(out, header, &mut |y, row| row[..grid.row(y).len()].copy_from_slice(grid.row(y)))
            }
            Self::Exact { bias } => png::write(out, header, &mut |y, row| {
                element.decode(grid.row(y), &mut values);
                fill(row, header, &values, count, |_, value| (value + f64::from(bias)) as u16);
            }),
            Self::View { shown } => {
                let (alpha, color) = (channels.alpha(), Ramp::new(shown));
                let opacity = grid.image.natural_span().map(Ramp::new);
                // The fourth channel of integers is data, and must not hide the other three.
                let level = |channel, value| match opacity {
                    _ if Some(channel) != alpha => color.at(value),
                    Some(opacity) => opacity.at(value),
                    None => 1.0,
                };
                png::write(out, header, &mut |y, row| {
                    element.decode(grid.row(y), &mut values);
                    fill(row, header, &values, count, |channel, value| (level(channel, value) * white + 0.5) as u16);
                })
            }
        }
    }
}

/// The elements that an exact PNG was made of, with the top row first. It undoes a bias, a third channel beside two,
/// and 16 bits in place of 32.
pub fn of_exact_png(png: &Image, channels: Channels, element: Element, bias: i64) -> Result<Vec<u8>, String> {
    if png.element.size() != element.size().min(2) {
        return Err("its bit depth is not the manifest's".into());
    }
    let values = (0..png.size[1]).flat_map(|y| png.row(y).chunks(png.element.size())).enumerate();
    let values = values.filter(|(at, _)| channels != Channels::Rg || at % 3 != 2);
    let values = values.map(|(_, value)| value.iter().rfold(0, |high, &low| high << 8 | i64::from(low)));
    Ok(values.flat_map(|value| value.wrapping_sub(bias).to_le_bytes().into_iter().take(element.size())).collect())
}

/// The kind of file that holds the values which a PNG cannot. It serialises as a dump's manifest describes it.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "encoding", rename_all = "lowercase")]
pub enum Lossless {
    Exr { channel_names: &'static [&'static str] },
    Raw { byte_order: &'static str, first_row: &'static str, row_bytes: usize },
}

impl Lossless {
    pub fn choose(grid: Grid) -> Self {
        match grid.image.element {
            Element::F32 => Self::Exr { channel_names: exr::channel_names(grid.image.channels) },
            _ => Self::Raw { byte_order: "little", first_row: "top", row_bytes: grid.row(0).len() },
        }
    }

    pub fn extension(self) -> &'static str {
        if let Self::Exr { .. } = self { "exr" } else { "raw" }
    }

    pub fn write(self, out: &mut dyn exr::Output, grid: Grid) -> io::Result<()> {
        match self {
            Self::Exr { .. } => exr::write(out, grid),
            Self::Raw { .. } => (0..grid.size[1] as usize).try_for_each(|y| out.write_all(grid.row(y))),
        }
    }
}
