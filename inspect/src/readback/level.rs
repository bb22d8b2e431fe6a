//! The levels and layers of the bound texture, as the driver describes them.

use glreel_gl_api::{Cmd, dispatch::GL, enums::*};
use glreel_pixels::{Aspect, Channels, Format, Layout};

use super::access::{check_size, context_version};
use super::transfer;
use crate::StoredImage;

/// The queries for the size and type of each colour channel.
const CHANNELS: [(u32, u32); 6] = [
    (GL_TEXTURE_RED_SIZE, GL_TEXTURE_RED_TYPE),
    (GL_TEXTURE_GREEN_SIZE, GL_TEXTURE_GREEN_TYPE),
    (GL_TEXTURE_BLUE_SIZE, GL_TEXTURE_BLUE_TYPE),
    (GL_TEXTURE_ALPHA_SIZE, GL_TEXTURE_ALPHA_TYPE),
    (GL_TEXTURE_LUMINANCE_SIZE, GL_TEXTURE_LUMINANCE_TYPE),
    (GL_TEXTURE_INTENSITY_SIZE, GL_TEXTURE_INTENSITY_TYPE),
];

/// A level of a bound texture, or of one face of a bound cube map.
#[derive(Clone, Copy)]
pub struct Level {
    pub target: u32,
    pub level: u32,
}

impl Level {
    pub fn get(self, pname: u32) -> u32 {
        GL.get(Cmd::glGetTexLevelParameteriv, &[self.target, self.level, pname])
    }

    pub fn layout(self, aspect: Aspect) -> Result<Layout, String> {
        let get = |pname| self.get(pname);
        match aspect {
            Aspect::Depth => {
                transfer::reported_layout(Channels::Depth, &[get(GL_TEXTURE_DEPTH_SIZE)], get(GL_TEXTURE_DEPTH_TYPE))
            }
            Aspect::Stencil => transfer::reported_layout(Channels::Stencil, &[get(GL_TEXTURE_STENCIL_SIZE)], GL_NONE),
            Aspect::Color => {
                if let Some(layout) = luminance(get(GL_TEXTURE_INTERNAL_FORMAT)).filter(|_| context_version().es) {
                    return Ok(layout);
                }
                let bits = CHANNELS.map(|(size, _)| get(size));
                // A core profile refuses the questions on luminance and intensity.
                GL.error();
                let stored = bits.into_iter().zip(CHANNELS).find(|&(bits, _)| bits > 0);
                let kind = stored.map_or(GL_NONE, |(_, (_, kind))| get(kind));
                // A driver that has no other kind of value refuses that question.
                transfer::color_layout(bits, if GL.error() == 0 { kind } else { GL_UNSIGNED_NORMALIZED })
            }
        }
    }

    /// The size of a layer, and how many there are.
    pub fn shape(self) -> ([u32; 2], u32) {
        let [width, height, depth] =
            [GL_TEXTURE_WIDTH, GL_TEXTURE_HEIGHT, GL_TEXTURE_DEPTH].map(|pname| self.get(pname));
        if self.target == GL_TEXTURE_1D_ARRAY { ([width, 1], height) } else { ([width, height], depth) }
    }
}

/// One layer of a level of the bound texture.
pub struct Layer {
    pub texture: u32,
    pub level: Level,
    pub size: [u32; 2],
    pub index: u32,
    pub of: u32,
}

impl Layer {
    /// Where an image of the bound texture is.
    pub fn of(texture: u32, image: &StoredImage) -> Result<Self, String> {
        let (target, index) = match (image.gl_target, image.layer.unwrap_or(0)) {
            (GL_TEXTURE_CUBE_MAP, face) => (GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, 0),
            other => other,
        };
        let level = Level { target, level: image.level };
        if level.get(GL_TEXTURE_BORDER) != 0 {
            return Err("this driver keeps its border, and glreel reads only textures without one".to_owned());
        }
        // The core profile refuses that question.
        GL.error();
        let (size, layers) = level.shape();
        check_size([image.width, image.height], size)?;
        if index >= layers {
            return Err(format!("the replay has only {layers} layers for it"));
        }
        Ok(Self { texture, level, size, index, of: layers })
    }
}

/// The layout of a format of luminance, about which GLES answers no questions.
fn luminance(internal_format: u32) -> Option<Layout> {
    let Layout { channels, number, bits } = Format::of(internal_format).layout;
    matches!(channels, Channels::Luminance | Channels::LuminanceAlpha)
        .then(|| Layout::uniform(channels, number, bits[0].max(8)))
}
