//! What the values of a pixel are: their channels, their kind of number and their bits.

use glreel_gl_api::enums::*;
use serde::{Deserialize, Serialize};

/// The parts of an image that GL reads and writes separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Aspect {
    Color,
    Depth,
    Stencil,
}

impl From<Aspect> for &str {
    fn from(aspect: Aspect) -> Self {
        match aspect {
            Aspect::Color => "color",
            Aspect::Depth => "depth",
            Aspect::Stencil => "stencil",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// The first `count` of red, green, blue and alpha.
    pub fn first(count: usize) -> Self {
        [Self::R, Self::Rg, Self::Rgb, Self::Rgba][count - 1]
    }

    pub fn count(self) -> usize {
        match self {
            Self::Rgba => 4,
            Self::Rgb => 3,
            Self::Rg | Self::LuminanceAlpha => 2,
            _ => 1,
        }
    }

    /// The index of an alpha that stands beside other channels. An alpha alone is shown as grey.
    pub fn alpha(self) -> Option<usize> {
        matches!(self, Self::Rgba | Self::LuminanceAlpha).then(|| self.count() - 1)
    }

    /// How many channels come before [`Self::alpha`].
    pub fn color_count(self) -> usize {
        self.alpha().unwrap_or(self.count())
    }

    pub fn aspect(self) -> Aspect {
        match self {
            Self::Depth => Aspect::Depth,
            Self::Stencil => Aspect::Stencil,
            _ => Aspect::Color,
        }
    }
}

/// What a stored value means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Number {
    Unorm,
    Snorm,
    Uint,
    Sint,
    Float,
}

impl Number {
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Uint | Self::Sint)
    }
}

/// The type that holds one channel of an [`Image`](crate::Image), in little-endian order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

    /// The value that stands for 1.0 in a normalised or float image.
    pub fn one(self) -> f64 {
        match self {
            Self::U8 | Self::U16 | Self::U32 => (u32::MAX >> (32 - 8 * self.size())).into(),
            Self::I8 | Self::I16 | Self::I32 => (i32::MAX >> (32 - 8 * self.size())).into(),
            Self::F32 => 1.0,
        }
    }

    /// Replaces `values` with the numbers in `bytes`.
    pub fn decode(self, bytes: &[u8], values: &mut Vec<f64>) {
        fn each<T: Into<f64>, const N: usize>(bytes: &[u8], values: &mut Vec<f64>, read: impl Fn([u8; N]) -> T) {
            values.extend(bytes.as_chunks().0.iter().map(|&value| read(value).into()));
        }
        values.clear();
        match self {
            Self::U8 => each(bytes, values, u8::from_le_bytes),
            Self::U16 => each(bytes, values, u16::from_le_bytes),
            Self::U32 => each(bytes, values, u32::from_le_bytes),
            Self::I8 => each(bytes, values, i8::from_le_bytes),
            Self::I16 => each(bytes, values, i16::from_le_bytes),
            Self::I32 => each(bytes, values, i32::from_le_bytes),
            Self::F32 => each(bytes, values, f32::from_le_bytes),
        }
    }
}

/// How one aspect of an image is stored, by its format's definition or by a driver's report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub channels: Channels,
    pub number: Number,
    /// The bits of each channel, followed by zeros.
    pub bits: [u32; 4],
}

impl Layout {
    /// A layout whose channels all have the same number of bits.
    pub fn uniform(channels: Channels, number: Number, bits: u32) -> Self {
        Self { channels, number, bits: std::array::from_fn(|at| if at < channels.count() { bits } else { 0 }) }
    }

    pub fn aspect(self) -> Aspect {
        self.channels.aspect()
    }

    /// The smallest element that holds every value.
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

    /// The pixel type that transfers one [`Self::element`] for each channel.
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

    /// The pixel type that transfers the stored bits as they are, which is also one that GLES takes.
    pub fn stored_type(self) -> u32 {
        match (self.number, self.bits) {
            (Number::Unorm, [5, 6, 5, 0]) => GL_UNSIGNED_SHORT_5_6_5,
            (Number::Unorm, [4, 4, 4, 4]) => GL_UNSIGNED_SHORT_4_4_4_4,
            (Number::Unorm, [5, 5, 5, 1]) => GL_UNSIGNED_SHORT_5_5_5_1,
            (_, [10, 10, 10, 2]) => GL_UNSIGNED_INT_2_10_10_10_REV,
            (Number::Float, [11, 11, 10, 0]) => GL_UNSIGNED_INT_10F_11F_11F_REV,
            (Number::Float, [9, 9, 9, 0]) => GL_UNSIGNED_INT_5_9_9_9_REV,
            (Number::Float, [16, ..]) => GL_HALF_FLOAT,
            _ => self.transfer_type(),
        }
    }

    /// The pixel format that transfers the first `count` of red, green, blue and alpha.
    pub fn color_format(self, count: usize) -> u32 {
        match self.number.is_integer() {
            true => [GL_RED_INTEGER, GL_RG_INTEGER, GL_RGB_INTEGER, GL_RGBA_INTEGER][count - 1],
            false => [GL_RED, GL_RG, GL_RGB, GL_RGBA][count - 1],
        }
    }

    /// The pixel format that uploads exactly these channels.
    pub fn upload_format(self) -> u32 {
        let choose = |plain, integer| if self.number.is_integer() { integer } else { plain };
        match self.channels {
            Channels::Depth => GL_DEPTH_COMPONENT,
            Channels::Stencil => GL_STENCIL_INDEX,
            Channels::Alpha => choose(GL_ALPHA, GL_ALPHA_INTEGER),
            Channels::Luminance => choose(GL_LUMINANCE, GL_LUMINANCE_INTEGER_EXT),
            Channels::LuminanceAlpha => choose(GL_LUMINANCE_ALPHA, GL_LUMINANCE_ALPHA_INTEGER_EXT),
            channels => self.color_format(channels.count()),
        }
    }
}
