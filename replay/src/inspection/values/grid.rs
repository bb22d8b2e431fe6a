//! An image's rows in the order that files have them, and its values as numbers.

use crate::{Channels, Element, Number, Pixels};

/// A longer row can only be a buffer texture's. Viewers refuse or crawl on such widths.
const WIDEST: u32 = 32768;
const FOLDED_WIDTH: u32 = 4096;

#[derive(Clone, Copy)]
pub struct Grid<'a> {
    pub pixels: &'a Pixels,
    /// Of the files, which differs from the image's if it is folded.
    pub size: [u32; 2],
}

fn pixel_bytes(pixels: &Pixels) -> usize {
    pixels.channels.count() * pixels.element.size()
}

/// Fails for pixels that make no `Grid`.
pub fn check(pixels: &Pixels) -> Result<(), String> {
    let ([width, height], bytes) = (pixels.size, pixels.bytes.len());
    match width as usize * height as usize * pixel_bytes(pixels) {
        0 => Err(format!("it has {width}x{height} pixels")),
        expected if expected != bytes => Err(format!("reading it gave {bytes} bytes instead of {expected}")),
        _ => Ok(()),
    }
}

impl<'a> Grid<'a> {
    pub fn new(pixels: &'a Pixels) -> Self {
        let size = match pixels.size {
            [width, 1] if width > WIDEST => [FOLDED_WIDTH, width.div_ceil(FOLDED_WIDTH)],
            size => size,
        };
        Self { pixels, size }
    }

    pub fn folded_width(self) -> Option<u32> {
        (self.size != self.pixels.size).then_some(self.size[0])
    }

    /// Counts from the top. The last row of a folded image may be short.
    pub fn row(self, y: usize) -> &'a [u8] {
        let length = self.size[0] as usize * pixel_bytes(self.pixels);
        let index = if self.folded_width().is_some() { y } else { self.size[1] as usize - 1 - y };
        let rest = &self.pixels.bytes[index * length..];
        &rest[..length.min(rest.len())]
    }

    /// Replaces `values` with those of a row.
    pub fn decode_row(self, y: usize, values: &mut Vec<f64>) {
        values.clear();
        decode(self.pixels.element, self.row(y), values);
    }

    /// Replaces `values` with those of some pixels of a row. What a short row lacks is 0.
    pub fn decode_columns(self, y: usize, columns: &[usize], values: &mut Vec<f64>) {
        let (row, size) = (self.row(y), pixel_bytes(self.pixels));
        let mut picked = vec![0; columns.len() * size];
        for (pixel, x) in picked.chunks_exact_mut(size).zip(columns) {
            if let Some(source) = row.get(x * size..(x + 1) * size) {
                pixel.copy_from_slice(source);
            }
        }
        values.clear();
        decode(self.pixels.element, &picked, values);
    }
}

fn decode(element: Element, bytes: &[u8], values: &mut Vec<f64>) {
    fn each<T: Into<f64>, const N: usize>(bytes: &[u8], values: &mut Vec<f64>, read: impl Fn([u8; N]) -> T) {
        values.extend(bytes.as_chunks().0.iter().map(|&value| read(value).into()));
    }
    match element {
        Element::U8 => each(bytes, values, u8::from_le_bytes),
        Element::U16 => each(bytes, values, u16::from_le_bytes),
        Element::U32 => each(bytes, values, u32::from_le_bytes),
        Element::I8 => each(bytes, values, i8::from_le_bytes),
        Element::I16 => each(bytes, values, i16::from_le_bytes),
        Element::I32 => each(bytes, values, i32::from_le_bytes),
        Element::F32 => each(bytes, values, f32::from_le_bytes),
    }
}

/// The channel that is an alpha beside others. An alpha alone is shown as grey.
pub fn alpha_channel(channels: Channels) -> Option<usize> {
    matches!(channels, Channels::Rgba | Channels::LuminanceAlpha).then(|| channels.count() - 1)
}

/// The values that mean none and full. Integers have no such meaning.
pub fn natural_span(pixels: &Pixels) -> Option<[f64; 2]> {
    let values = 256f64.powi(pixels.element.size() as i32);
    match pixels.number {
        _ if pixels.channels == Channels::Stencil => None,
        Number::Unorm => Some([0.0, values - 1.0]),
        Number::Snorm => Some([1.0 - values / 2.0, values / 2.0 - 1.0]),
        Number::Float => Some([0.0, 1.0]),
        Number::Uint | Number::Sint => None,
    }
}

/// Whether the values tend to crowd into a part of their type's range, or to leave the range of a screen.
pub fn needs_stretching(pixels: &Pixels) -> bool {
    matches!(pixels.channels, Channels::Depth | Channels::Stencil)
        || matches!(pixels.number, Number::Float | Number::Uint | Number::Sint)
}

/// Maps a span of values onto 0 to 1.
#[derive(Clone, Copy)]
pub struct Ramp {
    start: f64,
    slope: f64,
}

impl Ramp {
    pub fn new([start, end]: [f64; 2]) -> Self {
        Self { start, slope: 1.0 / (end - start) }
    }

    /// NaN gives 0.
    pub fn at(self, value: f64) -> f64 {
        let level = (value - self.start) * self.slope;
        if level > 0.0 { level.min(1.0) } else { 0.0 }
    }
}
