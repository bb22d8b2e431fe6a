//! Where the pixels of a transfer lie in client memory: GL 4.6, section 8.4.4.
//!
//! A capture holds pixels *tightly*: row after row with nothing skipped, so their size follows from the arguments.
//! This module serves only glreel itself.

use crate::{Args, Cmd, Image, Param, caps::Caps, dispatch::Gl, enums::*, len, textures};

/// How many values a pixel has in a transfer format.
pub(crate) fn components(format: u32) -> Option<u64> {
    Some(match format {
        GL_COLOR_INDEX..=GL_ALPHA | GL_LUMINANCE | GL_INTENSITY | GL_SLUMINANCE => 1,
        GL_RED_INTEGER..=GL_ALPHA_INTEGER | GL_LUMINANCE_INTEGER_EXT => 1,
        GL_RG | GL_RG_INTEGER | GL_LUMINANCE_ALPHA | GL_LUMINANCE_ALPHA_INTEGER_EXT | GL_SLUMINANCE_ALPHA => 2,
        GL_DEPTH_STENCIL | GL_YCBCR_MESA | GL_YCBCR_422_APPLE | GL_RGB_422_APPLE | GL_DUDV_ATI | GL_DU8DV8_ATI => 2,
        GL_HILO_NV | GL_DSDT_NV => 2,
        GL_RGB | GL_BGR | GL_RGB_INTEGER | GL_BGR_INTEGER | GL_SRGB | GL_DSDT_MAG_NV => 3,
        GL_RGBA | GL_BGRA | GL_RGBA_INTEGER | GL_BGRA_INTEGER | GL_ABGR_EXT | GL_SRGB_ALPHA | GL_DSDT_MAG_VIB_NV => 4,
        _ => return None,
    })
}

/// The size of a pixel in a transfer format and type, or `None` if either is unknown.
pub fn bits_per_pixel(format: u32, kind: u32) -> Option<u64> {
    Some(match kind {
        GL_BITMAP => 1,
        GL_UNSIGNED_BYTE_3_3_2 | GL_UNSIGNED_BYTE_2_3_3_REV => 8,
        GL_UNSIGNED_SHORT_4_4_4_4 | GL_UNSIGNED_SHORT_5_5_5_1 => 16,
        GL_UNSIGNED_SHORT_5_6_5..=GL_UNSIGNED_SHORT_1_5_5_5_REV => 16,
        GL_UNSIGNED_SHORT_8_8_MESA | GL_UNSIGNED_SHORT_8_8_REV_MESA => 16,
        GL_UNSIGNED_INT_8_8_8_8 | GL_UNSIGNED_INT_8_8_8_8_REV | GL_UNSIGNED_INT_24_8 => 32,
        GL_UNSIGNED_INT_10_10_10_2 | GL_UNSIGNED_INT_2_10_10_10_REV => 32,
        GL_UNSIGNED_INT_10F_11F_11F_REV | GL_UNSIGNED_INT_5_9_9_9_REV => 32,
        GL_UNSIGNED_INT_S8_S8_8_8_NV | GL_UNSIGNED_INT_8_8_S8_S8_REV_NV => 32,
        GL_FLOAT_32_UNSIGNED_INT_24_8_REV => 64,
        _ => 8 * len::type_size(kind)? * components(format)?,
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Pack,
    Unpack,
}

impl Direction {
    /// The pixel buffer that is bound for this direction, or 0.
    pub fn buffer(self, gl: &Gl, caps: &Caps) -> u32 {
        let binding = if self == Self::Pack { GL_PIXEL_PACK_BUFFER_BINDING } else { GL_PIXEL_UNPACK_BUFFER_BINDING };
        if caps.pixel_buffers() { gl.integer(binding) as u32 } else { 0 }
    }
}

const ALIGNMENT: usize = 0;
const ROW_LENGTH: usize = 1;
const SKIP_PIXELS: usize = 2;
const SKIP_ROWS: usize = 3;
const IMAGE_HEIGHT: usize = 4;
const SKIP_IMAGES: usize = 5;
/// The bytes of a compressed block. Its width, height and depth follow.
const BLOCK_SIZE: usize = 6;

/// The pack and unpack names of each value above.
const STORE_NAMES: [(u32, u32); 10] = [
    (GL_PACK_ALIGNMENT, GL_UNPACK_ALIGNMENT),
    (GL_PACK_ROW_LENGTH, GL_UNPACK_ROW_LENGTH),
    (GL_PACK_SKIP_PIXELS, GL_UNPACK_SKIP_PIXELS),
    (GL_PACK_SKIP_ROWS, GL_UNPACK_SKIP_ROWS),
    (GL_PACK_IMAGE_HEIGHT, GL_UNPACK_IMAGE_HEIGHT),
    (GL_PACK_SKIP_IMAGES, GL_UNPACK_SKIP_IMAGES),
    (GL_PACK_COMPRESSED_BLOCK_SIZE, GL_UNPACK_COMPRESSED_BLOCK_SIZE),
    (GL_PACK_COMPRESSED_BLOCK_WIDTH, GL_UNPACK_COMPRESSED_BLOCK_WIDTH),
    (GL_PACK_COMPRESSED_BLOCK_HEIGHT, GL_UNPACK_COMPRESSED_BLOCK_HEIGHT),
    (GL_PACK_COMPRESSED_BLOCK_DEPTH, GL_UNPACK_COMPRESSED_BLOCK_DEPTH),
];

/// The pixel-store state that moves pixels about, as opposed to the state that swaps their bytes and bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Store {
    direction: Direction,
    values: [u32; 10],
}

impl Store {
    const fn tight(direction: Direction) -> Self {
        Self { direction, values: [1, 0, 0, 0, 0, 0, 0, 0, 0, 0] }
    }

    /// The state of a new context.
    pub const fn initial(direction: Direction) -> Self {
        Self { direction, values: [4, 0, 0, 0, 0, 0, 0, 0, 0, 0] }
    }

    /// Follows a `glPixelStore` of any parameter, valid or not.
    pub fn set(&mut self, pname: u32, value: i32) {
        if let Some(at) = (0..STORE_NAMES.len()).find(|&at| self.name(at) == pname)
            && (value >= 0 && at != ALIGNMENT || matches!(value, 1 | 2 | 4 | 8))
        {
            self.values[at] = value as u32;
        }
    }

    /// Asks the driver for those values that its context has.
    pub fn query(gl: &Gl, caps: &Caps, direction: Direction) -> Self {
        let subimage = if direction == Direction::Pack { "GL_NV_pack_subimage" } else { "GL_EXT_unpack_subimage" };
        let known = match (caps.es, caps.version, direction) {
            (false, ..) if caps.since(42, 0, &["GL_ARB_compressed_texture_pixel_storage"]) => 10,
            (false, ..) | (true, 30.., Direction::Unpack) => 6,
            _ if caps.version >= 30 || caps.has(subimage) => 4,
            _ => 1,
        };
        let mut store = Self::tight(direction);
        for at in 0..known {
            if at <= BLOCK_SIZE || store.values[BLOCK_SIZE] != 0 {
                store.values[at] = gl.integer(store.name(at)) as u32;
            }
        }
        store
    }

    /// Whether nothing but the alignment differs from tight packing.
    pub fn only_aligns(&self) -> bool {
        self.values[ALIGNMENT + 1..].iter().all(|&value| value == 0)
    }

    fn name(&self, at: usize) -> u32 {
        if self.direction == Direction::Pack { STORE_NAMES[at].0 } else { STORE_NAMES[at].1 }
    }

    /// Runs `transfer` under tight packing, and then puts this state, the driver's current one, back.
    pub fn while_tight<T>(&self, gl: &Gl, transfer: impl FnOnce() -> T) -> T {
        let tight = Self::tight(self.direction);
        let set = |store: &Self| {
            for at in (0..STORE_NAMES.len()).filter(|&at| self.values[at] != tight.values[at]) {
                gl.call(Cmd::glPixelStorei, &[self.name(at), store.values[at]]);
            }
        };
        set(&tight);
        let result = transfer();
        set(self);
        result
    }
}

/// Runs a transfer of our own in a program's context: tightly packed, and with no pixel buffer bound.
pub fn while_plain<T>(gl: &Gl, caps: &Caps, direction: Direction, transfer: impl FnOnce() -> T) -> T {
    let target = if direction == Direction::Pack { GL_PIXEL_PACK_BUFFER } else { GL_PIXEL_UNPACK_BUFFER };
    let transfer = || Store::query(gl, caps, direction).while_tight(gl, transfer);
    match direction.buffer(gl, caps) {
        0 => transfer(),
        buffer => gl.while_set(Cmd::glBindBuffer, Some(target), [0, buffer], transfer),
    }
}

/// What a transfer moves, whatever the pixel-store state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Pixels of `bits` bits. `size` is the width, height and depth; the last two count only within `dimensions`.
    Pixels { size: [u32; 3], dimensions: u8, bits: u64 },
    /// The same for compressed blocks, which take `bytes` in all.
    Compressed { size: [u32; 3], dimensions: u8, bytes: u64 },
    /// An array that the pixel-store state does not affect.
    Bytes(u64),
}

/// Where the rows of a transfer lie, in bytes from its pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub start: u64,
    /// How far into their first byte the rows of a bitmap start.
    pub first_bit: u8,
    /// The length of a row, without padding.
    pub row_bytes: u64,
    pub row_stride: u64,
    pub rows: u64,
    pub image_stride: u64,
    pub images: u64,
}

impl Layout {
    fn contiguous(bytes: u64) -> Self {
        Self { row_bytes: bytes, rows: 1, images: 1, ..Self::default() }
    }

    /// Whether the rows follow one another with no gap.
    pub fn is_contiguous(&self) -> bool {
        self.first_bit == 0
            && (self.rows <= 1 || self.row_stride == self.row_bytes)
            && (self.images <= 1 || Some(self.image_stride) == self.rows.checked_mul(self.row_bytes))
    }

    pub fn row_offsets(self) -> impl Iterator<Item = u64> {
        let step = |start: u64, count: u64, stride: u64| start.wrapping_add(count.wrapping_mul(stride));
        let rows = move |image| (0..self.rows).map(move |row| step(image, row, self.row_stride));
        (0..self.images).map(move |image| step(self.start, image, self.image_stride)).flat_map(rows)
    }
}

impl Extent {
    /// The extent that a call's arguments give, or `None` if they are invalid. The size of a whole level is asked of the driver.
    pub fn of(image: Image, param: &Param, args: Args, driver: Option<&Gl>) -> Option<Self> {
        let side = |name| args.named::<i32>(name).map_or(Some(1), |side| u32::try_from(side).ok());
        let size = || Some([side("width")?, side("height")?, side("depth")?]);
        let dimensions =
            ["width", "height", "depth"].iter().filter(|name| args.cmd.position(name).is_some()).count() as u8;
        let bits = || bits_per_pixel(args.named("format")?, args.named("type")?);
        let count = |at| u32::try_from(args.at::<i32>(at)).ok();
        Some(match image {
            Image::Pixels => Self::Pixels { size: size()?, dimensions, bits: bits()? },
            Image::FilterRow(at) => Self::Pixels { size: [count(at)?, 1, 1], dimensions: 1, bits: bits()? },
            Image::Bitmap => Self::Pixels { size: size()?, dimensions: 2, bits: 1 },
            Image::Stipple => Self::Pixels { size: [32, 32, 1], dimensions: 2, bits: 1 },
            Image::Array(at) => Self::Bytes(u64::from(count(at)?) * param.scalar.size() as u64),
            Image::Compressed(at) => Self::Compressed { size: size()?, dimensions, bytes: count(at)?.into() },
            Image::Level => {
                let (size, dimensions, _) = textures::level(driver?, args)?;
                Self::Pixels { size, dimensions, bits: bits()? }
            }
            Image::CompressedLevel => {
                let (size, dimensions, bytes) = textures::level(driver?, args)?;
                Self::Compressed { size, dimensions, bytes: bytes()? }
            }
            Image::Unsized => return None,
        })
    }

    /// The size when packed tightly, or `None` if that overflows.
    pub fn tight_bytes(&self) -> Option<u64> {
        match *self {
            Self::Pixels { size: [width, height, depth], bits, .. } => {
                (u64::from(width) * bits).div_ceil(8).checked_mul(u64::from(height) * u64::from(depth))
            }
            Self::Compressed { bytes, .. } | Self::Bytes(bytes) => Some(bytes),
        }
    }

    /// Replaces `out` with the tight pixels. `read` gives so many bytes at an offset, or `None` if it cannot.
    pub fn gather<'a>(
        &self,
        layout: &Layout,
        low_bit_first: impl FnOnce() -> bool,
        read: impl Fn(u64, u64) -> Option<&'a [u8]>,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let (len, low_bit_first) = (self.tight_bytes()? as usize, layout.first_bit != 0 && low_bit_first());
        out.clear();
        for offset in layout.row_offsets().take(len.div_ceil(layout.row_bytes.max(1) as usize)) {
            match *self {
                // The first pixel of a bitmap's row moves to the start of its byte.
                Self::Pixels { size: [width, ..], .. } if layout.first_bit != 0 => {
                    let row = read(offset, (u64::from(width) + u64::from(layout.first_bit)).div_ceil(8))?;
                    let pairs = (0..layout.row_bytes as usize).map(|at| [row[at], *row.get(at + 1).unwrap_or(&0)]);
                    out.extend(pairs.map(|pair| match low_bit_first {
                        true => (u16::from_le_bytes(pair) >> layout.first_bit) as u8,
                        false => (u16::from_be_bytes(pair) << layout.first_bit >> 8) as u8,
                    }));
                }
                _ => out.extend_from_slice(read(offset, layout.row_bytes)?),
            }
        }
        out.resize(len, 0);
        Some(())
    }

    /// Where the rows lie under this pixel-store state.
    pub fn layout(&self, store: &Store) -> Layout {
        let values = store.values.map(u64::from);
        match *self {
            Self::Pixels { size, dimensions, bits } => rows(size, dimensions, [1; 3], bits, values),
            Self::Compressed { size, dimensions, bytes } => {
                // The state applies only where the block's size is given for each dimension: GL 4.6, section 8.7.
                let block = [values[BLOCK_SIZE + 1], values[BLOCK_SIZE + 2], values[BLOCK_SIZE + 3]];
                if values[BLOCK_SIZE] == 0 || block[0] == 0 || dimensions > 1 && block[1] == 0 {
                    return Layout::contiguous(bytes);
                }
                let mut values = values;
                values[ALIGNMENT] = 1;
                let dimensions = if block[2] == 0 { dimensions.min(2) } else { dimensions };
                rows(size, dimensions, block.map(|side| side.max(1)), 8 * values[BLOCK_SIZE], values)
            }
            Self::Bytes(bytes) => Layout::contiguous(bytes),
        }
    }
}

/// The layout of blocks of `bits` bits, each `block` pixels large.
fn rows(size: [u32; 3], dimensions: u8, block: [u64; 3], bits: u64, store: [u64; 10]) -> Layout {
    let [width, height, depth] = size.map(u64::from);
    let stated = |at: usize, otherwise| if store[at] > 0 { store[at] } else { otherwise };
    let row_stride = (stated(ROW_LENGTH, width).div_ceil(block[0]) * bits).div_ceil(8);
    let row_stride = row_stride.next_multiple_of(store[ALIGNMENT].max(1));
    let image_height = if dimensions > 2 { stated(IMAGE_HEIGHT, height) } else { height };
    let image_stride = row_stride.wrapping_mul(image_height.div_ceil(block[1]));
    let skipped_images = if dimensions > 2 { store[SKIP_IMAGES] / block[2] } else { 0 };
    let skipped_bits = store[SKIP_PIXELS] / block[0] * bits;
    Layout {
        start: (skipped_images.wrapping_mul(image_stride))
            .wrapping_add((store[SKIP_ROWS] / block[1]).wrapping_mul(row_stride))
            .wrapping_add(skipped_bits / 8),
        first_bit: (skipped_bits % 8) as u8,
        row_bytes: (width.div_ceil(block[0]) * bits).div_ceil(8),
        row_stride,
        rows: height.div_ceil(block[1]),
        image_stride,
        images: depth.div_ceil(block[2]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store(values: [u32; 10]) -> Store {
        Store { direction: Direction::Unpack, values }
    }

    #[test]
    fn rows_are_aligned_and_skipped() {
        let extent = Extent::Pixels { size: [3, 2, 2], dimensions: 3, bits: 24 };
        let layout = extent.layout(&store([4, 5, 1, 2, 6, 1, 0, 0, 0, 0]));
        assert_eq!(layout.row_offsets().collect::<Vec<_>>(), [131, 147, 227, 243]);
        assert_eq!((layout.row_bytes, extent.tight_bytes()), (9, Some(36)));
    }

    #[test]
    fn a_flat_image_ignores_the_third_dimension_and_a_bitmap_starts_within_a_byte() {
        let extent = Extent::Pixels { size: [9, 2, 1], dimensions: 2, bits: 1 };
        let layout = extent.layout(&store([1, 32, 11, 0, 7, 7, 0, 0, 0, 0]));
        assert_eq!((layout.row_offsets().collect::<Vec<_>>(), layout.first_bit), (vec![1, 5], 3));
    }

    #[test]
    fn compressed_data_follows_the_state_only_when_its_block_is_described() {
        let extent = Extent::Compressed { size: [8, 8, 1], dimensions: 2, bytes: 32 };
        assert!(extent.layout(&store([4, 16, 4, 4, 0, 0, 0, 0, 0, 0])).is_contiguous());
        let layout = extent.layout(&store([4, 16, 4, 4, 0, 0, 8, 4, 4, 1]));
        assert_eq!((layout.row_offsets().collect::<Vec<_>>(), layout.row_bytes), (vec![40, 72], 16));
    }
}
