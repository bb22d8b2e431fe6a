//! The blocks of the compressed formats, which GLES does not tell.

use glreel_gl_api::enums::*;

/// In the order of their enums.
const ASTC_SIDES: [[u32; 2]; 14] = [
    [4, 4],
    [5, 4],
    [5, 5],
    [6, 5],
    [6, 6],
    [8, 5],
    [8, 6],
    [8, 8],
    [10, 5],
    [10, 6],
    [10, 8],
    [10, 10],
    [12, 10],
    [12, 12],
];

#[derive(Clone, Copy)]
pub struct Block {
    /// In texels.
    pub size: [u32; 2],
    pub bytes: u32,
}

impl Block {
    /// `None` for a format that is not compressed, or not in blocks of one layer.
    pub fn of(format: u32) -> Option<Self> {
        let (size, bytes) = match format {
            GL_COMPRESSED_RGB_S3TC_DXT1_EXT..=GL_COMPRESSED_RGBA_S3TC_DXT1_EXT
            | GL_COMPRESSED_SRGB_S3TC_DXT1_EXT..=GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT
            | GL_COMPRESSED_RED_RGTC1..=GL_COMPRESSED_SIGNED_RED_RGTC1
            | GL_COMPRESSED_LUMINANCE_LATC1_EXT..=GL_COMPRESSED_SIGNED_LUMINANCE_LATC1_EXT
            | GL_COMPRESSED_R11_EAC..=GL_COMPRESSED_SIGNED_R11_EAC
            | GL_COMPRESSED_RGB8_ETC2..=GL_COMPRESSED_SRGB8_PUNCHTHROUGH_ALPHA1_ETC2
            | GL_ETC1_RGB8_OES => ([4, 4], 8),
            GL_COMPRESSED_RGBA_S3TC_DXT3_EXT..=GL_COMPRESSED_RGBA_S3TC_DXT5_EXT
            | GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT..=GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT
            | GL_COMPRESSED_RG_RGTC2..=GL_COMPRESSED_SIGNED_RG_RGTC2
            | GL_COMPRESSED_LUMINANCE_ALPHA_LATC2_EXT..=GL_COMPRESSED_SIGNED_LUMINANCE_ALPHA_LATC2_EXT
            | GL_COMPRESSED_RG11_EAC..=GL_COMPRESSED_SIGNED_RG11_EAC
            | GL_COMPRESSED_RGBA8_ETC2_EAC..=GL_COMPRESSED_SRGB8_ALPHA8_ETC2_EAC
            | GL_COMPRESSED_RGBA_BPTC_UNORM..=GL_COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT => ([4, 4], 16),
            GL_COMPRESSED_RGBA_ASTC_4x4..=GL_COMPRESSED_RGBA_ASTC_12x12
            | GL_COMPRESSED_SRGB8_ALPHA8_ASTC_4x4..=GL_COMPRESSED_SRGB8_ALPHA8_ASTC_12x12 => {
                (ASTC_SIDES[format as usize % 16], 16)
            }
            _ => return None,
        };
        Some(Self { size, bytes })
    }

    /// How many cover an image, across and up.
    pub fn count(self, size: [u32; 2]) -> [u32; 2] {
        [0, 1].map(|axis| size[axis].div_ceil(self.size[axis]))
    }
}
