//! Writes pixels from GL as a PNG, the way up that GL shows them.

use std::path::Path;

use anyhow::Result;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ColorType, ImageEncoder};

use crate::whole_file;

/// `pixels` has the bottom row first, and 16-bit channels in native byte order. `input` is never replaced.
pub fn write(path: &Path, input: &Path, pixels: &[u8], [width, height]: [u32; 2], color: ColorType) -> Result<()> {
    let row = width as usize * usize::from(color.bytes_per_pixel());
    let top_row_first = pixels.rchunks_exact(row).collect::<Vec<_>>().concat();
    whole_file::write(path, input, |out| {
        let encoder = PngEncoder::new_with_quality(out, CompressionType::Fast, FilterType::Up);
        Ok(encoder.write_image(&top_row_first, width, height, color.into())?)
    })
}
