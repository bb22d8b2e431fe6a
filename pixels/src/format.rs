//! The table that says what each internal format is: GL 4.6 tables 8.12 to 8.14, and the extensions that add to them.

use std::sync::LazyLock;

use glreel_gl_api::enums::*;

use crate::layout::{Aspect, Channels, Element, Layout, Number};
use crate::{layout::Channels::*, layout::Number::*};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The colour, or else the depth, or else the stencil. The bits are 0 unless the storage is sized.
    pub layout: Layout,
    pub aspects: &'static [Aspect],
    pub srgb: bool,
    pub storage: Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Sized,
    /// The driver chooses the bits.
    Unsized,
    /// The driver chooses the compression, so a program cannot give blocks in this format.
    GenericCompressed,
    /// The block is `None` unless the image is a plain array of blocks that are one layer deep.
    Compressed(Codec, Option<Block>),
    /// The driver expands the palette on upload.
    Paletted,
    /// The enum is not in the table, and is described as RGBA.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    S3tc,
    /// RGTC, and LATC, which has the same blocks.
    Rgtc,
    Bptc,
    Etc1,
    /// ETC2 and EAC.
    Etc2,
    Astc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// In texels.
    pub size: [u32; 2],
    pub bytes: u32,
}

impl Block {
    /// How many blocks cover an image, across and up.
    pub fn count(self, size: [u32; 2]) -> [u32; 2] {
        [0, 1].map(|axis| size[axis].div_ceil(self.size[axis]))
    }
}

/// Formats whose channels are all alike: the number, the bits (0 for unsized), whether they are sRGB, and the format
/// that has each of `COLUMNS`, or 0.
#[rustfmt::skip]
const UNIFORM: &[(Number, u32, bool, [u32; 8])] = &[
    (Unorm, 0, false, [GL_RED, GL_RG, GL_RGB, GL_RGBA, GL_ALPHA, GL_LUMINANCE, GL_LUMINANCE_ALPHA, GL_INTENSITY]),
    (Unorm, 0, false, [0, 0, GL_BGR, GL_BGRA, 0, 0, 0, 0]),
    // GL 1.0 took a number of components.
    (Unorm, 0, false, [0, 0, 3, 4, 0, 1, 2, 0]),
    (Unorm, 0, true, [0, 0, GL_SRGB, GL_SRGB_ALPHA, 0, GL_SLUMINANCE, GL_SLUMINANCE_ALPHA, 0]),
    (Unorm, 2, false, [0, 0, GL_RGB2_EXT, GL_RGBA2, 0, 0, 0, 0]),
    (Unorm, 4, false, [0, 0, GL_RGB4, GL_RGBA4, GL_ALPHA4, GL_LUMINANCE4, GL_LUMINANCE4_ALPHA4, GL_INTENSITY4]),
    (Unorm, 5, false, [0, 0, GL_RGB5, 0, 0, 0, 0, 0]),
    (Unorm, 8, false, [GL_R8, GL_RG8, GL_RGB8, GL_RGBA8, GL_ALPHA8, GL_LUMINANCE8, GL_LUMINANCE8_ALPHA8, GL_INTENSITY8]),
    (Unorm, 8, false, [0, 0, 0, GL_BGRA8_EXT, 0, 0, 0, 0]),
    (Unorm, 8, true, [GL_SR8_EXT, GL_SRG8_EXT, GL_SRGB8, GL_SRGB8_ALPHA8, 0, GL_SLUMINANCE8, GL_SLUMINANCE8_ALPHA8, 0]),
    (Unorm, 10, false, [0, 0, GL_RGB10, 0, 0, 0, 0, 0]),
    (Unorm, 12, false, [0, 0, GL_RGB12, GL_RGBA12, GL_ALPHA12, GL_LUMINANCE12, GL_LUMINANCE12_ALPHA12, GL_INTENSITY12]),
    (Unorm, 16, false, [GL_R16, GL_RG16, GL_RGB16, GL_RGBA16,
        GL_ALPHA16, GL_LUMINANCE16, GL_LUMINANCE16_ALPHA16, GL_INTENSITY16]),
    (Snorm, 0, false, [GL_RED_SNORM, GL_RG_SNORM, GL_RGB_SNORM, GL_RGBA_SNORM,
        GL_ALPHA_SNORM, GL_LUMINANCE_SNORM, GL_LUMINANCE_ALPHA_SNORM, GL_INTENSITY_SNORM]),
    (Snorm, 8, false, [GL_R8_SNORM, GL_RG8_SNORM, GL_RGB8_SNORM, GL_RGBA8_SNORM,
        GL_ALPHA8_SNORM, GL_LUMINANCE8_SNORM, GL_LUMINANCE8_ALPHA8_SNORM, GL_INTENSITY8_SNORM]),
    (Snorm, 16, false, [GL_R16_SNORM, GL_RG16_SNORM, GL_RGB16_SNORM, GL_RGBA16_SNORM,
        GL_ALPHA16_SNORM, GL_LUMINANCE16_SNORM, GL_LUMINANCE16_ALPHA16_SNORM, GL_INTENSITY16_SNORM]),
    (Float, 16, false, [GL_R16F, GL_RG16F, GL_RGB16F, GL_RGBA16F,
        GL_ALPHA16F_ARB, GL_LUMINANCE16F_ARB, GL_LUMINANCE_ALPHA16F_ARB, GL_INTENSITY16F_ARB]),
    (Float, 32, false, [GL_R32F, GL_RG32F, GL_RGB32F, GL_RGBA32F,
        GL_ALPHA32F_ARB, GL_LUMINANCE32F_ARB, GL_LUMINANCE_ALPHA32F_ARB, GL_INTENSITY32F_ARB]),
    (Uint, 8, false, [GL_R8UI, GL_RG8UI, GL_RGB8UI, GL_RGBA8UI,
        GL_ALPHA8UI_EXT, GL_LUMINANCE8UI_EXT, GL_LUMINANCE_ALPHA8UI_EXT, GL_INTENSITY8UI_EXT]),
    (Uint, 16, false, [GL_R16UI, GL_RG16UI, GL_RGB16UI, GL_RGBA16UI,
        GL_ALPHA16UI_EXT, GL_LUMINANCE16UI_EXT, GL_LUMINANCE_ALPHA16UI_EXT, GL_INTENSITY16UI_EXT]),
    (Uint, 32, false, [GL_R32UI, GL_RG32UI, GL_RGB32UI, GL_RGBA32UI,
        GL_ALPHA32UI_EXT, GL_LUMINANCE32UI_EXT, GL_LUMINANCE_ALPHA32UI_EXT, GL_INTENSITY32UI_EXT]),
    (Sint, 8, false, [GL_R8I, GL_RG8I, GL_RGB8I, GL_RGBA8I,
        GL_ALPHA8I_EXT, GL_LUMINANCE8I_EXT, GL_LUMINANCE_ALPHA8I_EXT, GL_INTENSITY8I_EXT]),
    (Sint, 16, false, [GL_R16I, GL_RG16I, GL_RGB16I, GL_RGBA16I,
        GL_ALPHA16I_EXT, GL_LUMINANCE16I_EXT, GL_LUMINANCE_ALPHA16I_EXT, GL_INTENSITY16I_EXT]),
    (Sint, 32, false, [GL_R32I, GL_RG32I, GL_RGB32I, GL_RGBA32I,
        GL_ALPHA32I_EXT, GL_LUMINANCE32I_EXT, GL_LUMINANCE_ALPHA32I_EXT, GL_INTENSITY32I_EXT]),
];
const COLUMNS: [Channels; 8] = [R, Rg, Rgb, Rgba, Alpha, Luminance, LuminanceAlpha, Intensity];

/// The other uncompressed formats, with the bits of each channel.
const MIXED: &[(Channels, Number, [u32; 4], &[u32])] = &[
    (Rgb, Unorm, [3, 3, 2, 0], &[GL_R3_G3_B2]),
    (Rgb, Unorm, [5, 6, 5, 0], &[GL_RGB565]),
    (Rgba, Unorm, [5, 5, 5, 1], &[GL_RGB5_A1]),
    (Rgba, Unorm, [10, 10, 10, 2], &[GL_RGB10_A2]),
    (Rgba, Uint, [10, 10, 10, 2], &[GL_RGB10_A2UI]),
    (Rgb, Float, [11, 11, 10, 0], &[GL_R11F_G11F_B10F]),
    (Rgb, Float, [9, 9, 9, 0], &[GL_RGB9_E5]),
    (LuminanceAlpha, Unorm, [6, 2, 0, 0], &[GL_LUMINANCE6_ALPHA2]),
    (LuminanceAlpha, Unorm, [12, 4, 0, 0], &[GL_LUMINANCE12_ALPHA4]),
    (Depth, Unorm, [0; 4], &[GL_DEPTH_COMPONENT, GL_DEPTH_STENCIL, GL_DEPTH_STENCIL_MESA]),
    (Depth, Unorm, [16, 0, 0, 0], &[GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT16_NONLINEAR_NV]),
    (Depth, Unorm, [24, 0, 0, 0], &[GL_DEPTH_COMPONENT24, GL_DEPTH24_STENCIL8]),
    (Depth, Unorm, [32, 0, 0, 0], &[GL_DEPTH_COMPONENT32]),
    (Depth, Float, [32, 0, 0, 0], &[GL_DEPTH_COMPONENT32F, GL_DEPTH32F_STENCIL8]),
    (Depth, Float, [32, 0, 0, 0], &[GL_DEPTH_COMPONENT32F_NV, GL_DEPTH32F_STENCIL8_NV]),
    (Stencil, Uint, [0; 4], &[GL_STENCIL_INDEX]),
    (Stencil, Uint, [1, 0, 0, 0], &[GL_STENCIL_INDEX1]),
    (Stencil, Uint, [4, 0, 0, 0], &[GL_STENCIL_INDEX4]),
    (Stencil, Uint, [8, 0, 0, 0], &[GL_STENCIL_INDEX8]),
    (Stencil, Uint, [16, 0, 0, 0], &[GL_STENCIL_INDEX16]),
];
const DEPTH_WITH_STENCIL: [u32; 5] =
    [GL_DEPTH_STENCIL, GL_DEPTH_STENCIL_MESA, GL_DEPTH24_STENCIL8, GL_DEPTH32F_STENCIL8, GL_DEPTH32F_STENCIL8_NV];

const fn blocks(codec: Codec, bytes: u32) -> Storage {
    Storage::Compressed(codec, Some(Block { size: [4, 4], bytes }))
}

/// Compressed formats, each with its sRGB twin or 0. Those of ASTC and of palettes follow from their enums.
#[rustfmt::skip]
const COMPRESSED: &[(Storage, Channels, Number, [u32; 2])] = {
    use {Codec::*, Storage::*};
    &[
        (GenericCompressed, R, Unorm, [GL_COMPRESSED_RED, 0]),
        (GenericCompressed, Rg, Unorm, [GL_COMPRESSED_RG, 0]),
        (GenericCompressed, Rgb, Unorm, [GL_COMPRESSED_RGB, GL_COMPRESSED_SRGB]),
        (GenericCompressed, Rgba, Unorm, [GL_COMPRESSED_RGBA, GL_COMPRESSED_SRGB_ALPHA]),
        (GenericCompressed, Alpha, Unorm, [GL_COMPRESSED_ALPHA, 0]),
        (GenericCompressed, Luminance, Unorm, [GL_COMPRESSED_LUMINANCE, GL_COMPRESSED_SLUMINANCE]),
        (GenericCompressed, LuminanceAlpha, Unorm, [GL_COMPRESSED_LUMINANCE_ALPHA, GL_COMPRESSED_SLUMINANCE_ALPHA]),
        (GenericCompressed, Intensity, Unorm, [GL_COMPRESSED_INTENSITY, 0]),
        (blocks(S3tc, 8), Rgb, Unorm, [GL_COMPRESSED_RGB_S3TC_DXT1_EXT, GL_COMPRESSED_SRGB_S3TC_DXT1_EXT]),
        (blocks(S3tc, 8), Rgba, Unorm, [GL_COMPRESSED_RGBA_S3TC_DXT1_EXT, GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT]),
        (blocks(S3tc, 16), Rgba, Unorm, [GL_COMPRESSED_RGBA_S3TC_DXT3_EXT, GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT]),
        (blocks(S3tc, 16), Rgba, Unorm, [GL_COMPRESSED_RGBA_S3TC_DXT5_EXT, GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT]),
        (blocks(Rgtc, 8), R, Unorm, [GL_COMPRESSED_RED_RGTC1, 0]),
        (blocks(Rgtc, 8), R, Snorm, [GL_COMPRESSED_SIGNED_RED_RGTC1, 0]),
        (blocks(Rgtc, 16), Rg, Unorm, [GL_COMPRESSED_RG_RGTC2, 0]),
        (blocks(Rgtc, 16), Rg, Snorm, [GL_COMPRESSED_SIGNED_RG_RGTC2, 0]),
        (blocks(Rgtc, 8), Luminance, Unorm, [GL_COMPRESSED_LUMINANCE_LATC1_EXT, 0]),
        (blocks(Rgtc, 8), Luminance, Snorm, [GL_COMPRESSED_SIGNED_LUMINANCE_LATC1_EXT, 0]),
        (blocks(Rgtc, 16), LuminanceAlpha, Unorm, [GL_COMPRESSED_LUMINANCE_ALPHA_LATC2_EXT, 0]),
        (blocks(Rgtc, 16), LuminanceAlpha, Snorm, [GL_COMPRESSED_SIGNED_LUMINANCE_ALPHA_LATC2_EXT, 0]),
        (blocks(Bptc, 16), Rgba, Unorm, [GL_COMPRESSED_RGBA_BPTC_UNORM, GL_COMPRESSED_SRGB_ALPHA_BPTC_UNORM]),
        (blocks(Bptc, 16), Rgb, Float, [GL_COMPRESSED_RGB_BPTC_SIGNED_FLOAT, 0]),
        (blocks(Bptc, 16), Rgb, Float, [GL_COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT, 0]),
        (blocks(Etc1, 8), Rgb, Unorm, [GL_ETC1_RGB8_OES, GL_ETC1_SRGB8_NV]),
        (blocks(Etc2, 8), R, Unorm, [GL_COMPRESSED_R11_EAC, 0]),
        (blocks(Etc2, 8), R, Snorm, [GL_COMPRESSED_SIGNED_R11_EAC, 0]),
        (blocks(Etc2, 16), Rg, Unorm, [GL_COMPRESSED_RG11_EAC, 0]),
        (blocks(Etc2, 16), Rg, Snorm, [GL_COMPRESSED_SIGNED_RG11_EAC, 0]),
        (blocks(Etc2, 8), Rgb, Unorm, [GL_COMPRESSED_RGB8_ETC2, GL_COMPRESSED_SRGB8_ETC2]),
        (blocks(Etc2, 8), Rgba, Unorm,
            [GL_COMPRESSED_RGB8_PUNCHTHROUGH_ALPHA1_ETC2, GL_COMPRESSED_SRGB8_PUNCHTHROUGH_ALPHA1_ETC2]),
        (blocks(Etc2, 16), Rgba, Unorm, [GL_COMPRESSED_RGBA8_ETC2_EAC, GL_COMPRESSED_SRGB8_ALPHA8_ETC2_EAC]),
    ]
};

/// The sides of ASTC's flat blocks, in the order of their enums. Ten formats with deep blocks follow from the 16th on.
#[rustfmt::skip]
const ASTC_SIDES: [[u32; 2]; 14] = [
    [4, 4], [5, 4], [5, 5], [6, 5], [6, 6], [8, 5], [8, 6], [8, 8], [10, 5], [10, 6], [10, 8], [10, 10], [12, 10], [12, 12],
];

/// The rows above, one entry for each format.
static TABLE: LazyLock<Vec<(u32, Format)>> = LazyLock::new(|| {
    let mut table = Vec::new();
    let mut add = |name, layout: Layout, srgb, storage: Option<Storage>| {
        let aspects: &[_] = match layout.aspect() {
            Aspect::Color => &[Aspect::Color],
            Aspect::Depth if DEPTH_WITH_STENCIL.contains(&name) => &[Aspect::Depth, Aspect::Stencil],
            Aspect::Depth => &[Aspect::Depth],
            Aspect::Stencil => &[Aspect::Stencil],
        };
        let storage = storage.unwrap_or(if layout.bits[0] == 0 { Storage::Unsized } else { Storage::Sized });
        table.extend((name != 0).then_some((name, Format { layout, aspects, srgb, storage })));
    };
    for &(number, bits, srgb, names) in UNIFORM {
        (0..8).for_each(|at| add(names[at], Layout::uniform(COLUMNS[at], number, bits), srgb, None));
    }
    for &(channels, number, bits, names) in MIXED {
        names.iter().for_each(|&name| add(name, Layout { channels, number, bits }, false, None));
    }
    let astc = (0..14).chain(16..26).map(|at| {
        let block = ASTC_SIDES.get(at as usize).map(|&size| Block { size, bytes: 16 });
        let names = [GL_COMPRESSED_RGBA_ASTC_4x4 + at, GL_COMPRESSED_SRGB8_ALPHA8_ASTC_4x4 + at];
        (Storage::Compressed(Codec::Astc, block), Rgba, Unorm, names)
    });
    let palettes = (GL_PALETTE4_RGB8_OES..=GL_PALETTE8_RGB5_A1_OES).zip([Rgb, Rgba, Rgb, Rgba, Rgba].repeat(2));
    let palettes = palettes.map(|(name, channels)| (Storage::Paletted, channels, Unorm, [name, 0]));
    for (storage, channels, number, [linear, srgb]) in COMPRESSED.iter().copied().chain(astc).chain(palettes) {
        add(linear, Layout::uniform(channels, number, 0), false, Some(storage));
        add(srgb, Layout::uniform(channels, number, 0), true, Some(storage));
    }
    table.sort_by_key(|&(name, _)| name);
    table
});

impl Format {
    pub fn of(internal_format: u32) -> Self {
        let layout = Layout::uniform(Rgba, Unorm, 0);
        let unknown = Self { layout, aspects: &[Aspect::Color], srgb: false, storage: Storage::Unknown };
        TABLE.binary_search_by_key(&internal_format, |&(name, _)| name).map_or(unknown, |at| TABLE[at].1)
    }

    /// The blocks of a compressed format, which GLES has no query for.
    pub fn block(self) -> Option<Block> {
        if let Storage::Compressed(_, block) = self.storage { block } else { None }
    }

    /// The size of a texel in a buffer texture, which holds whole elements with no padding.
    pub fn texel_bytes(self) -> Option<u32> {
        Some(self.layout.bits.iter().sum::<u32>() / 8).filter(|&bytes| bytes > 0)
    }
}

impl Layout {
    /// A renderable internal format that holds these colours unchanged. It is never sRGB, so nothing decodes them.
    pub fn color_storage(self) -> u32 {
        let (number, bits) = match (self.number, self.element()) {
            (Float, _) if self.bits[0] <= 16 => (Float, 16),
            (Unorm | Snorm, Element::U32 | Element::I32) => (Float, 32),
            (number, element) => (number, 8 * element.size() as u32),
        };
        let count = match (self.channels, number, bits) {
            (Rgb, Unorm, _) | (Rgb, Float, 16) => 3,
            (Rgb | Alpha | LuminanceAlpha, ..) => 4,
            (channels, ..) => channels.count(),
        };
        let wanted = match (self.number, self.bits) {
            (Unorm, [5, 6, 5, 0] | [4, 4, 4, 4] | [5, 5, 5, 1] | [10, 10, 10, 2]) => self,
            (Uint, [10, 10, 10, 2]) | (Float, [11, 11, 10, 0]) => self,
            _ => Self::uniform(Channels::first(count), number, bits),
        };
        TABLE.iter().find(|(_, format)| format.layout == wanted && !format.srgb).map_or(GL_RGBA32F, |&(name, _)| name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_has_one_row() {
        assert!(TABLE.is_sorted_by(|one, next| one.0 < next.0));
        assert_eq!(Format::of(GL_TEXTURE_2D).storage, Storage::Unknown);
    }

    #[test]
    fn rows_give_aspects_blocks_and_transfers() {
        assert_eq!(Format::of(GL_DEPTH32F_STENCIL8).aspects, [Aspect::Depth, Aspect::Stencil]);
        let packed = Format::of(GL_RGB10_A2UI).layout;
        assert_eq!((packed.upload_format(), packed.stored_type()), (GL_RGBA_INTEGER, GL_UNSIGNED_INT_2_10_10_10_REV));
        assert_eq!(Format::of(GL_LUMINANCE_ALPHA16I_EXT).texel_bytes(), Some(4));
        assert_eq!(Format::of(GL_RGB8_SNORM).layout.color_storage(), GL_RGBA8_SNORM);
        let astc = Format::of(GL_COMPRESSED_SRGB8_ALPHA8_ASTC_10x6);
        assert_eq!((astc.srgb, astc.block()), (true, Some(Block { size: [10, 6], bytes: 16 })));
    }
}
