//! Writes PNGs, large ones a row at a time so that they are never copied whole.

use std::io::Write;
use std::path::Path;

use ::png::{Compression, Encoder};
use anyhow::Result;

use crate::whole_file;

pub use ::png::{BitDepth, ColorType};

/// Up to this size an image is encoded in one piece, which is about twice as fast.
const WHOLE: usize = 16 << 20;

#[derive(Clone, Copy)]
pub struct Shape {
    pub size: [u32; 2],
    pub color: ColorType,
    /// Eight or sixteen.
    pub depth: BitDepth,
}

/// `fill` gets each row's number from the top, and zeroed room for its big-endian values. `input` is never replaced.
pub fn write(path: &Path, input: &Path, shape: Shape, mut fill: impl FnMut(usize, &mut [u8])) -> Result<()> {
    let Shape { size: [width, height], color, depth } = shape;
    whole_file::write(path, input, |out| {
        let mut encoder = Encoder::new(out, width, height);
        encoder.set_color(color);
        encoder.set_depth(depth);
        encoder.set_compression(Compression::Fastest);
        let mut writer = encoder.write_header()?;
        let row_len = width as usize * color.samples() * depth as usize / 8;
        if row_len * height as usize <= WHOLE {
            let mut rows = vec![0; row_len * height as usize];
            rows.chunks_mut(row_len.max(1)).enumerate().for_each(|(y, row)| fill(y, row));
            writer.write_image_data(&rows)?;
            return Ok(writer.finish()?);
        }
        let (mut stream, mut row) = (writer.stream_writer_with_size(64 << 10)?, vec![0; row_len]);
        for y in 0..height as usize {
            row.fill(0);
            fill(y, &mut row);
            stream.write_all(&row)?;
        }
        stream.finish()?;
        Ok(writer.finish()?)
    })
}

/// `rgb` has the bottom row first, as GL does.
pub fn write_rgb(path: &Path, input: &Path, rgb: &[u8], size: [u32; 2]) -> Result<()> {
    write(path, input, Shape { size, color: ColorType::Rgb, depth: BitDepth::Eight }, |y, row| {
        let end = rgb.len() - y * row.len();
        row.copy_from_slice(&rgb[end - row.len()..end]);
    })
}
