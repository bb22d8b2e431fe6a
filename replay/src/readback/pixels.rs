//! Chooses how to ask the driver for an image so that its values survive, and holds the answer.

use std::ffi::c_void;

use glreel_gl_api::Cmd;
use glreel_gl_api::enums::*;
use serde::Serialize;

use super::{Aspect, check};
use crate::egl::GL;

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

/// How the driver stores one aspect of an image.
pub struct Layout {
    pub channels: Channels,
    /// Of the widest channel.
    pub bits: u32,
    /// Such as `GL_UNSIGNED_NORMALIZED`. Only that of colours matters.
    pub component_type: u32,
}

impl Layout {
    pub fn depth_or_stencil(bits: u32) -> Self {
        Self { channels: Channels::Depth, bits, component_type: GL_NONE }
    }

    fn check_fit(&self, aspect: Aspect) -> Result<(), String> {
        let values = match (aspect, self.component_type) {
            _ if self.bits == 0 => return Err(format!("the driver stores no {} for it", <&str>::from(aspect))),
            (Aspect::Depth, _) => return Ok(()),
            (Aspect::Stencil, _) if self.bits <= 8 => return Ok(()),
            (Aspect::Color, GL_UNSIGNED_NORMALIZED) if self.bits <= 16 => return Ok(()),
            (_, GL_FLOAT) => "floating-point".to_owned(),
            (_, GL_INT | GL_UNSIGNED_INT) => "integer".to_owned(),
            (_, GL_SIGNED_NORMALIZED) => "signed".to_owned(),
            _ => format!("{}-bit", self.bits),
        };
        Err(format!("it holds {values} values, which this release cannot write exactly"))
    }

    /// `fetch` gets a format, a type, and room for `size` tightly packed pixels of those.
    pub fn read(
        &self,
        aspect: Aspect,
        size: [u32; 2],
        fetch: impl FnOnce(u32, u32, *mut c_void),
    ) -> Result<Pixels, String> {
        self.check_fit(aspect)?;
        // Luminance and intensity come back as red (GL 4.6 compatibility profile, §8.11.4).
        let (format, count) = match (aspect, self.channels) {
            (Aspect::Depth, _) => (GL_DEPTH_COMPONENT, 1),
            (Aspect::Stencil, _) => (GL_STENCIL_INDEX, 1),
            (Aspect::Color, Channels::LuminanceAlpha) => (GL_LUMINANCE_ALPHA, 2),
            (Aspect::Color, Channels::Rgb) => (GL_RGB, 3),
            (Aspect::Color, Channels::Rgba) => (GL_RGBA, 4),
            _ => (GL_RED, 1),
        };
        let wide = aspect == Aspect::Depth || self.bits > 8;
        let mut bytes = vec![0; size[0] as usize * size[1] as usize * count * (1 + usize::from(wide))];
        GL.call(Cmd::glPixelStorei, &[GL_PACK_ALIGNMENT, 1]);
        fetch(format, if wide { GL_UNSIGNED_SHORT } else { GL_UNSIGNED_BYTE }, bytes.as_mut_ptr().cast());
        check("read it")?;
        let (element, bits) = (if wide { Element::U16 } else { Element::U8 }, [self.bits; 4]);
        Ok(Pixels { size, channels: self.channels, number: Number::Unorm, element, bits, resolved: false, bytes })
    }
}
