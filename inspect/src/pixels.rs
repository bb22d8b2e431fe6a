//! The values of one image, and what they mean.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Channels {
    R,
    Rg,
    Rgb,
    Rgba,
    Luminance,
    LuminanceAlpha,
    Alpha,
    Intensity,
    Depth,
    Stencil,
}

impl Channels {
    pub fn count(self) -> usize {
        match self {
            Self::Rgba => 4,
            Self::Rgb => 3,
            Self::Rg | Self::LuminanceAlpha => 2,
            _ => 1,
        }
    }
}

/// What a stored value means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Number {
    Unorm,
    Snorm,
    Uint,
    Sint,
    Float,
}

/// How [`Pixels::bytes`] holds each channel, in little-endian order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Element {
    U8,
    U16,
    U32,
    I8,
    I16,
    I32,
    F32,
}

impl Element {
    /// In bytes.
    pub fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
        }
    }
}

/// One level, layer or face, aspect and sample.
pub struct Pixels {
    pub size: [u32; 2],
    pub channels: Channels,
    pub number: Number,
    /// The smallest that loses nothing. Normalised values span its whole range, and sRGB stays encoded.
    pub element: Element,
    /// The stored bits of each of `channels`, as the driver reports them.
    pub bits: [u32; 4],
    /// Whether several samples were made one.
    pub resolved: bool,
    /// Tightly packed. The bottom row comes first, as GL has it.
    pub bytes: Vec<u8>,
}
