//! The values of one image, its rows as files and screens have them, and the 8-bit colours of a frame.

use serde::{Deserialize, Serialize};

use crate::layout::{Channels, Element, Layout, Number};

/// One level, layer or face, aspect and sample.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// Width and height.
    pub size: [u32; 2],
    pub channels: Channels,
    pub number: Number,
    /// The smallest type that loses nothing. Normalised values span its whole range, and sRGB stays encoded.
    pub element: Element,
    /// The stored bits of each channel, as the driver reports them.
    pub bits: [u32; 4],
    /// Whether several samples were made one.
    pub resolved: bool,
    /// Tightly packed. The bottom row comes first, as GL has it.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl Image {
    pub fn new(size: [u32; 2], layout: Layout, bytes: Vec<u8>) -> Self {
        let Layout { channels, number, bits } = layout;
        Self { size, channels, number, element: layout.element(), bits, resolved: false, bytes }
    }

    /// Takes rows in the order that files have them. Fails if there are none, or not as many as `size` says.
    pub fn from_top_down(size: [u32; 2], layout: Layout, bytes: Vec<u8>) -> Result<Self, String> {
        let ([width, height], length) = (size, bytes.len());
        let mut image = (Self::new(size, layout, bytes).checked())
            .map_err(|_| format!("{length} bytes do not make an image of {width}x{height} pixels"))?;
        let mut rows = image.bytes.chunks_exact_mut(length / height as usize);
        while let (Some(top), Some(bottom)) = (rows.next(), rows.next_back()) {
            top.swap_with_slice(bottom);
        }
        Ok(image)
    }

    /// Fails unless the image has pixels, and the bytes for them. Whatever reads rows relies on that.
    pub fn checked(self) -> Result<Self, String> {
        let ([width, height], bytes) = (self.size, self.bytes.len() as u128);
        match u128::from(width) * u128::from(height) * self.pixel_bytes() as u128 {
            0 => Err(format!("it has {width}x{height} pixels")),
            expected if expected != bytes => Err(format!("reading it gave {bytes} bytes instead of {expected}")),
            _ => Ok(self),
        }
    }

    pub fn layout(&self) -> Layout {
        Layout { channels: self.channels, number: self.number, bits: self.bits }
    }

    pub fn pixel_bytes(&self) -> usize {
        self.channels.count() * self.element.size()
    }

    /// `y` counts from the top.
    pub fn row(&self, y: u32) -> &[u8] {
        let length = self.size[0] as usize * self.pixel_bytes();
        &self.bytes[(self.size[1] - 1 - y) as usize * length..][..length]
    }

    /// The values that mean none and full. Integers have no such values.
    pub fn natural_span(&self) -> Option<[f64; 2]> {
        match self.number {
            _ if self.channels == Channels::Stencil => None,
            Number::Unorm | Number::Float => Some([0.0, self.element.one()]),
            Number::Snorm => Some([-self.element.one(), self.element.one()]),
            Number::Uint | Number::Sint => None,
        }
    }

    /// Whether the values tend to crowd into a part of their type's range, or to leave the range of a screen.
    pub fn needs_stretching(&self) -> bool {
        matches!(self.channels, Channels::Depth | Channels::Stencil)
            || matches!(self.number, Number::Float | Number::Uint | Number::Sint)
    }
}

/// The colours of a frame.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Picture {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Three bytes a pixel, with the bottom row first, as GL has it.
    #[serde(with = "serde_bytes")]
    pub rgb: Vec<u8>,
}

impl Picture {
    /// A picture of this width and height.
    pub fn new([width, height]: [u32; 2], rgb: Vec<u8>) -> Self {
        Self { width, height, rgb }
    }
}

impl From<Picture> for Image {
    fn from(Picture { width, height, rgb }: Picture) -> Self {
        Self::new([width, height], Layout::uniform(Channels::Rgb, Number::Unorm, 8), rgb)
    }
}

/// A longer row can only be a buffer texture's. Image viewers refuse or crawl on such widths.
const WIDEST: u32 = 32768;
const FOLDED_WIDTH: u32 = 4096;

/// An image's rows from the top, folded if there is one very long row.
#[derive(Clone, Copy)]
pub struct Grid<'a> {
    pub image: &'a Image,
    /// Width and height, which differ from the image's if it is folded.
    pub size: [u32; 2],
}

impl<'a> Grid<'a> {
    pub fn new(image: &'a Image) -> Self {
        let size = match image.size {
            [width, 1] if width > WIDEST => [FOLDED_WIDTH, width.div_ceil(FOLDED_WIDTH)],
            size => size,
        };
        Self { image, size }
    }

    pub fn folded_width(self) -> Option<u32> {
        (self.size != self.image.size).then_some(self.size[0])
    }

    /// `y` counts from the top. The last row of a folded image may be short.
    pub fn row(self, y: usize) -> &'a [u8] {
        match self.folded_width() {
            Some(width) => self.image.bytes.chunks(width as usize * self.image.pixel_bytes()).nth(y).unwrap_or(&[]),
            None => self.image.row(y as u32),
        }
    }

    /// Replaces `values` with those of some pixels of a row. The pixels that a short row lacks are 0.
    pub fn decode_columns(self, y: usize, columns: &[usize], values: &mut Vec<f64>) {
        let (row, size) = (self.row(y), self.image.pixel_bytes());
        let mut picked = vec![0; columns.len() * size];
        for (pixel, x) in picked.chunks_exact_mut(size).zip(columns) {
            if let Some(source) = row.get(x * size..(x + 1) * size) {
                pixel.copy_from_slice(source);
            }
        }
        self.image.element.decode(&picked, values);
    }
}
