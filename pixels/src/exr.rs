//! Reads and writes OpenEXR files of 32-bit floats.

use std::io::{self, Cursor, Seek, Write};

use exr::meta::attribute::{ChannelDescription, LineOrder, SampleType};
use exr::prelude::{Compression, ReadChannels, ReadLayers};
use exr::{block::UncompressedBlock, block::writer::ChunksWriter, meta::BlockDescription, meta::header::Header};

use crate::{image::Grid, layout::Channels};

/// What the encoder writes to. It is a trait object, so that the encoder is compiled once.
pub trait Output: Write + Seek {}
impl<T: Write + Seek> Output for T {}

/// The names that OpenEXR's conventions give these channels, in the image's order.
pub(crate) fn channel_names(channels: Channels) -> &'static [&'static str] {
    match channels {
        Channels::R | Channels::Rg | Channels::Rgb | Channels::Rgba => &["R", "G", "B", "A"][..channels.count()],
        Channels::Luminance | Channels::Intensity | Channels::Stencil => &["Y"],
        Channels::LuminanceAlpha => &["Y", "A"],
        Channels::Alpha => &["A"],
        Channels::Depth => &["Z"],
    }
}

/// Writes an image of floats.
pub(crate) fn write(out: &mut dyn Output, grid: Grid) -> io::Result<()> {
    let names = channel_names(grid.image.channels);
    // The format wants its channels in alphabetical order.
    let mut order: Vec<_> = (0..names.len()).collect();
    order.sort_by_key(|&channel| names[channel]);
    let channels = order.iter().map(|&channel| ChannelDescription::named(names[channel], SampleType::F32)).collect();
    let [width, height] = grid.size.map(|length| length as usize);
    // Deflate would take ten times as long.
    let mut header = Header::new("image".into(), (width, height), channels).with_encoding(
        Compression::RLE,
        BlockDescription::ScanLines,
        LineOrder::Increasing,
    );
    header.own_attributes.layer_name = None;
    exr::block::write(out, std::iter::once(header).collect(), true, |meta, writer| {
        let mut blocks = meta.collect_ordered_blocks(|index| {
            UncompressedBlock::from_lines(&meta.headers[0].channels, index, |line| {
                let values = grid.row(line.location.position.y()).as_chunks().0;
                let values = values.iter().skip(order[line.location.channel]).step_by(names.len());
                // Moved as integers, which keeps the payload of a NaN.
                for (out, &value) in line.value.as_chunks_mut().0.iter_mut().zip(values) {
                    *out = u32::from_le_bytes(value).to_ne_bytes();
                }
            })
        });
        let mut compressor = writer.sequential_blocks_compressor(&meta);
        blocks.try_for_each(|(place, block)| compressor.compress_block(place, block))
    })
    .map_err(|error| if let exr::error::Error::Io(error) = error { error } else { io::Error::other(error) })
}

/// The little-endian floats of these channels, interleaved, with the top row first.
pub fn read(file: &[u8], channels: Channels) -> Result<Vec<u8>, String> {
    let layer = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer();
    let layer = layer.all_attributes().from_buffered(Cursor::new(file)).map_err(|error| error.to_string())?.layer_data;
    let plane = |&name| {
        let channel = layer.channel_data.list.iter().find(|channel| channel.name.eq(name))?;
        Some(channel.sample_data.values_as_f32().collect::<Vec<_>>())
    };
    let planes: Vec<_> =
        channel_names(channels).iter().map(plane).collect::<Option<_>>().ok_or("it lacks a channel")?;
    Ok((0..layer.size.area()).flat_map(|at| planes.iter().flat_map(move |plane| plane[at].to_le_bytes())).collect())
}
