//! Writes PNGs, large ones a row at a time so that they are never copied whole.

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::Path;

use ::png::{Compression, Decoder, Encoder};
use anyhow::Result;

use crate::whole_file;

pub use ::png::{BitDepth, ColorType};

/// Up to this size an image is encoded in one piece, which is about twice as fast.
const WHOLE: usize = 16 << 20;
/// The keyword that PNG has for the program that made an image.
const SOFTWARE: &str = "Software";

#[derive(Clone, Copy)]
pub struct Shape {
    pub size: [u32; 2],
    pub color: ColorType,
    /// Eight or sixteen.
    pub depth: BitDepth,
}

/// `fill` gets each row's number from the top, and zeroed room for its big-endian values. `input` is never replaced.
pub fn write(path: &Path, input: &Path, shape: Shape, fill: impl FnMut(usize, &mut [u8])) -> Result<()> {
    encode(path, input, shape, None, fill)
}

fn encode(
    path: &Path,
    input: &Path,
    shape: Shape,
    signature: Option<&str>,
    mut fill: impl FnMut(usize, &mut [u8]),
) -> Result<()> {
    let Shape { size: [width, height], color, depth } = shape;
    whole_file::write(path, input, |out| {
        let mut encoder = Encoder::new(out, width, height);
        encoder.set_color(color);
        encoder.set_depth(depth);
        encoder.set_compression(Compression::Fastest);
        signature.map(|text| encoder.add_text_chunk(SOFTWARE.to_owned(), text.to_owned())).transpose()?;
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
    write_signed_rgb(path, input, rgb, size, None)
}

/// The signature names the program that wrote it, and [`is_signed`] finds that again.
pub fn write_signed_rgb(path: &Path, input: &Path, rgb: &[u8], size: [u32; 2], signature: Option<&str>) -> Result<()> {
    encode(path, input, Shape { size, color: ColorType::Rgb, depth: BitDepth::Eight }, signature, |y, row| {
        let end = rgb.len() - y * row.len();
        row.copy_from_slice(&rgb[end - row.len()..end]);
    })
}

/// False for whatever cannot be read as a PNG.
pub fn is_signed(path: &Path, signature: &str) -> bool {
    let reader = File::open(path).ok().and_then(|file| Decoder::new(BufReader::new(file)).read_info().ok());
    let mut texts = reader.iter().flat_map(|reader| &reader.info().uncompressed_latin1_text);
    texts.any(|chunk| chunk.keyword == SOFTWARE && chunk.text == signature)
}
