//! Reads and writes PNGs. Large ones are written a row at a time, so that they are never copied whole.

use std::io::{self, BufRead, Seek, Write};

use png::{BitDepth, ColorType, Compression, Decoder, Encoder, EncodingError, Limits, Transformations};

use crate::image::{Image, Picture};
use crate::layout::{Channels, Layout, Number};

/// Up to this many bytes an image is encoded in one piece, which is about twice as fast.
const WHOLE: usize = 16 << 20;
/// A header of a few bytes can ask for any amount of memory.
const LARGEST: usize = 2 << 30;
/// The keyword that PNG has for the program that made an image.
const SOFTWARE: &str = "Software";

/// What the decoder reads from. It is a trait object, so that the decoder is compiled once.
pub trait Input: BufRead + Seek {}
impl<T: BufRead + Seek> Input for T {}

#[derive(Clone, Copy)]
pub(crate) struct Header<'a> {
    pub size: [u32; 2],
    pub color: ColorType,
    /// Eight or sixteen.
    pub depth: BitDepth,
    pub signature: Option<&'a str>,
}

/// `fill` gets each row's number from the top, and zeroed room for its big-endian values.
pub(crate) fn write(out: &mut dyn Write, header: Header, fill: &mut dyn FnMut(usize, &mut [u8])) -> io::Result<()> {
    let Header { size: [width, height], color, depth, signature } = header;
    let mut encoder = Encoder::new(out, width, height);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.set_compression(Compression::Fastest);
    let row_len = width as usize * color.samples() * depth as usize / 8;
    let encode = || {
        signature.map(|text| encoder.add_text_chunk(SOFTWARE.to_owned(), text.to_owned())).transpose()?;
        let mut writer = encoder.write_header()?;
        if row_len * height as usize <= WHOLE {
            let mut rows = vec![0; row_len * height as usize];
            rows.chunks_mut(row_len.max(1)).enumerate().for_each(|(y, row)| fill(y, row));
            writer.write_image_data(&rows)?;
            return writer.finish();
        }
        let (mut stream, mut row) = (writer.stream_writer_with_size(64 << 10)?, vec![0; row_len]);
        for y in 0..height as usize {
            row.fill(0);
            fill(y, &mut row);
            stream.write_all(&row)?;
        }
        stream.finish()?;
        writer.finish()
    };
    encode().map_err(|error| if let EncodingError::IoError(error) = error { error } else { io::Error::other(error) })
}

/// The signature names the program that wrote the file, and [`is_signed`] finds it again.
pub fn write_picture(out: &mut dyn Write, picture: &Picture, signature: Option<&str>) -> io::Result<()> {
    let Picture { width, height, ref rgb } = *picture;
    let header = Header { size: [width, height], color: ColorType::Rgb, depth: BitDepth::Eight, signature };
    write(out, header, &mut |y, row| row.copy_from_slice(&rgb[rgb.len() - (y + 1) * row.len()..][..row.len()]))
}

/// `rgba` has the top row first.
pub fn write_rgba(out: &mut dyn Write, size: [u32; 2], rgba: &[u8]) -> io::Result<()> {
    let header = Header { size, color: ColorType::Rgba, depth: BitDepth::Eight, signature: None };
    write(out, header, &mut |y, row| row.copy_from_slice(&rgba[y * row.len()..][..row.len()]))
}

/// False for whatever cannot be read as a PNG.
pub fn is_signed(input: &mut dyn Input, signature: &str) -> bool {
    let reader = Decoder::new(input).read_info();
    let mut texts = reader.iter().flat_map(|reader| &reader.info().uncompressed_latin1_text);
    texts.any(|chunk| chunk.keyword == SOFTWARE && chunk.text == signature)
}

/// Reads a PNG of any kind. Its gamma and colour profile are not applied.
pub fn read(input: &mut dyn Input) -> Result<Image, String> {
    let mut decoder = Decoder::new_with_limits(input, Limits { bytes: LARGEST });
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
    if reader.info().is_animated() {
        return Err("it is animated".into());
    }
    let length = reader.output_buffer_size().filter(|&length| length <= LARGEST);
    let mut bytes = vec![0; length.ok_or("it has more than 2 GiB of pixels")?];
    let frame = reader.next_frame(&mut bytes).map_err(|error| error.to_string())?;
    let channels = match frame.color_type {
        ColorType::Grayscale => Channels::Luminance,
        ColorType::GrayscaleAlpha => Channels::LuminanceAlpha,
        ColorType::Rgb | ColorType::Indexed => Channels::Rgb,
        ColorType::Rgba => Channels::Rgba,
    };
    if frame.bit_depth == BitDepth::Sixteen {
        bytes.as_chunks_mut::<2>().0.iter_mut().for_each(|value| value.reverse());
    }
    let layout = Layout::uniform(channels, Number::Unorm, frame.bit_depth as u32);
    Image::from_top_down([frame.width, frame.height], layout, bytes)
}
