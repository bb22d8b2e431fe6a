//! An image's values as they were stored, and their reading as levels of red, green, blue and alpha.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use png::{BitDepth, ColorType, Decoder, Limits, Transformations};
use serde::{Deserialize, Serialize};

use crate::Error;

/// A header of a few bytes can ask for any amount of memory.
const LARGEST_PNG: usize = 2 << 30;
pub(crate) const WHITE: f64 = 255.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Channels {
    /// Any single channel, depth and stencil included.
    Grey,
    GreyAlpha,
    Rg,
    Rgb,
    Rgba,
}

/// The type of one channel, in little-endian order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Element {
    U8,
    U16,
    U32,
    I8,
    I16,
    I32,
    F32,
}

/// How tightly packed bytes hold pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub channels: Channels,
    pub element: Element,
    /// Whether the values are plain integers. Otherwise the element's greatest value, or 1.0, is white.
    pub integer: bool,
    /// Whether the bottom row comes first, as GL has it.
    pub bottom_up: bool,
}

impl Layout {
    fn pixel_bytes(self) -> usize {
        let channels = match self.channels {
            Channels::Grey => 1,
            Channels::GreyAlpha | Channels::Rg => 2,
            Channels::Rgb => 3,
            Channels::Rgba => 4,
        };
        match self.element {
            Element::U8 | Element::I8 => channels,
            Element::U16 | Element::I16 => channels * 2,
            Element::U32 | Element::I32 | Element::F32 => channels * 4,
        }
    }
}

#[derive(Clone)]
pub struct Image {
    size: [u32; 2],
    layout: Layout,
    bytes: Vec<u8>,
}

impl Image {
    /// Reads a PNG of any kind. Its gamma and colour profile are not applied.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        decode(path).map_err(|error| Error::Unreadable { path: path.to_owned(), reason: error.to_string() })
    }

    /// Fails if there are no pixels, or not as many as `size` says.
    pub fn from_values(size: [u32; 2], layout: Layout, bytes: Vec<u8>) -> Result<Self, Error> {
        let expected = u128::from(size[0]) * u128::from(size[1]) * layout.pixel_bytes() as u128;
        if bytes.is_empty() || bytes.len() as u128 != expected {
            return Err(Error::Length { size, bytes: bytes.len() });
        }
        Ok(Self { size, layout, bytes })
    }

    /// Three bytes a pixel, with the bottom row first.
    pub fn from_gl_rgb(size: [u32; 2], rgb: Vec<u8>) -> Result<Self, Error> {
        let layout = Layout { channels: Channels::Rgb, element: Element::U8, integer: false, bottom_up: true };
        Self::from_values(size, layout, rgb)
    }

    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// What [`Self::from_values`] takes.
    pub fn into_values(self) -> (Layout, Vec<u8>) {
        (self.layout, self.bytes)
    }

    /// Three bytes a pixel, with the top row first. Values are rounded and clamped, and alpha is dropped.
    pub fn rgb8(&self) -> Vec<u8> {
        let rows = 0..self.size[1];
        if self.is_8_bit() && self.layout.channels == Channels::Rgb {
            return rows.map(|y| self.row(y)).collect::<Vec<_>>().concat();
        }
        rows.flat_map(|y| self.levels(y)).flat_map(|[r, g, b, _]| [r, g, b].map(|level| level.round() as u8)).collect()
    }

    pub(crate) fn is_8_bit(&self) -> bool {
        self.layout.element == Element::U8 && !self.layout.integer
    }

    pub(crate) fn has_one_channel(&self) -> bool {
        self.layout.channels == Channels::Grey
    }

    pub(crate) fn is_integer(&self) -> bool {
        self.layout.integer
    }

    /// Counts from the top.
    fn row(&self, y: u32) -> &[u8] {
        let length = self.size[0] as usize * self.layout.pixel_bytes();
        let index = if self.layout.bottom_up { self.size[1] - 1 - y } else { y };
        &self.bytes[index as usize * length..][..length]
    }

    /// A quick test that settles most rows. Those that fail it may still have equal levels.
    pub(crate) fn has_same_bytes(&self, other: &Self, y: u32) -> bool {
        Layout { bottom_up: other.layout.bottom_up, ..self.layout } == other.layout && self.row(y) == other.row(y)
    }

    /// A row, counted from the top. Distinct stored values give distinct levels.
    pub(crate) fn levels(&self, y: u32) -> Vec<[f64; 4]> {
        let (row, integer) = (self.row(y), self.layout.integer);
        fn each<T: Into<f64>, const N: usize>(row: &[u8], read: fn([u8; N]) -> T, white: Option<T>) -> Vec<f64> {
            let white = white.map_or(WHITE, Into::into);
            row.as_chunks().0.iter().map(|&value| read(value).into() * WHITE / white).collect()
        }
        let values = match self.layout.element {
            Element::U8 => row.iter().map(|&value| value.into()).collect(),
            Element::U16 => each(row, u16::from_le_bytes, (!integer).then_some(u16::MAX)),
            Element::U32 => each(row, u32::from_le_bytes, (!integer).then_some(u32::MAX)),
            Element::I8 => each(row, i8::from_le_bytes, (!integer).then_some(i8::MAX)),
            Element::I16 => each(row, i16::from_le_bytes, (!integer).then_some(i16::MAX)),
            Element::I32 => each(row, i32::from_le_bytes, (!integer).then_some(i32::MAX)),
            Element::F32 => each(row, f32::from_le_bytes, Some(1.0)),
        };
        match self.layout.channels {
            Channels::Grey => values.iter().map(|&grey| [grey, grey, grey, WHITE]).collect(),
            Channels::GreyAlpha => values.as_chunks().0.iter().map(|&[grey, a]| [grey, grey, grey, a]).collect(),
            Channels::Rg => values.as_chunks().0.iter().map(|&[r, g]| [r, g, 0.0, WHITE]).collect(),
            Channels::Rgb => values.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, WHITE]).collect(),
            Channels::Rgba => values.as_chunks().0.to_vec(),
        }
    }
}

fn decode(path: &Path) -> Result<Image, Box<dyn std::error::Error>> {
    // Opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err("it is not a regular file".into());
    }
    let mut file = BufReader::new(File::open(path)?);
    glreel_stream::lfs::check(file.fill_buf()?)?;
    let mut decoder = Decoder::new_with_limits(file, Limits { bytes: LARGEST_PNG });
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info()?;
    if reader.info().is_animated() {
        return Err("it is animated".into());
    }
    let length = reader.output_buffer_size().filter(|&length| length <= LARGEST_PNG);
    let mut bytes = vec![0; length.ok_or("it has more than 2 GiB of pixels")?];
    let frame = reader.next_frame(&mut bytes)?;
    let channels = match frame.color_type {
        ColorType::Grayscale => Channels::Grey,
        ColorType::GrayscaleAlpha => Channels::GreyAlpha,
        ColorType::Rgb | ColorType::Indexed => Channels::Rgb,
        ColorType::Rgba => Channels::Rgba,
    };
    let element = if frame.bit_depth == BitDepth::Sixteen { Element::U16 } else { Element::U8 };
    if element == Element::U16 {
        bytes.as_chunks_mut::<2>().0.iter_mut().for_each(|value| value.reverse());
    }
    let layout = Layout { channels, element, integer: false, bottom_up: false };
    Ok(Image::from_values([frame.width, frame.height], layout, bytes)?)
}
