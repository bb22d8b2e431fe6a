//! Writes PNG files, each whole or not at all. `input` is never replaced.

use std::path::Path;

use anyhow::Result;
use glreel_os::files::whole;
use glreel_pixels::{Grid, Image, Picture, Range, png, values::PngMapping};

/// A signature names the program that wrote the file.
pub fn write_picture(path: &Path, input: &Path, picture: &Picture, signature: Option<&str>) -> Result<()> {
    whole::write(path, input, |out| Ok(png::write_picture(out, picture, signature)?))
}

/// `rgba` has the top row first.
pub fn write_rgba(path: &Path, input: &Path, size: [u32; 2], rgba: &[u8]) -> Result<()> {
    whole::write(path, input, |out| Ok(png::write_rgba(out, size, rgba)?))
}

/// An image as the PNG that `glreel dump` writes. It has the exact values wherever they fit in 16 bits.
pub fn to_png(image: &Image) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    PngMapping::choose(image, &Range::of(image), false).write(&mut bytes, Grid::new(image)).map(|()| bytes)
}
