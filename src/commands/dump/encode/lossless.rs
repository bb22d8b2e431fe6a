//! The file that holds an image's exact values when its PNG does not.

use std::io::{Seek, Write};

use anyhow::Result;
use exr::block::UncompressedBlock;
use exr::block::writer::ChunksWriter;
use exr::meta::BlockDescription;
use exr::meta::attribute::{ChannelDescription, LineOrder, SampleType};
use exr::meta::header::Header;
use exr::prelude::Compression;
use glreel_replay::{Channels, Element};
use serde::Serialize;

use super::Options;
use super::grid::Grid;
use crate::whole_file;

#[derive(Serialize)]
pub struct Lossless {
    /// Relative to the manifest.
    pub file: String,
    #[serde(flatten)]
    encoding: Encoding,
}

#[derive(Serialize)]
#[serde(tag = "encoding", rename_all = "lowercase")]
enum Encoding {
    /// `channel_names` is in the image's order.
    Exr {
        channel_names: &'static [&'static str],
    },
    Raw {
        byte_order: &'static str,
        first_row: &'static str,
        row_bytes: usize,
    },
}

/// As OpenEXR's conventions have them.
fn channel_names(channels: Channels) -> &'static [&'static str] {
    match channels {
        Channels::R | Channels::Rg | Channels::Rgb | Channels::Rgba => &["R", "G", "B", "A"][..channels.count()],
        Channels::Luminance | Channels::Intensity | Channels::Stencil => &["Y"],
        Channels::LuminanceAlpha => &["Y", "A"],
        Channels::Alpha => &["A"],
        Channels::Depth => &["Z"],
    }
}

fn write_exr(out: impl Write + Seek, grid: Grid, names: &[&str]) -> Result<()> {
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
    })?;
    Ok(())
}

impl Lossless {
    pub fn write(options: &Options, stem: &str, grid: Grid) -> Result<Self> {
        let (extension, encoding) = match grid.pixels.element {
            Element::F32 => ("exr", Encoding::Exr { channel_names: channel_names(grid.pixels.channels) }),
            _ => ("raw", Encoding::Raw { byte_order: "little", first_row: "top", row_bytes: grid.row(0).len() }),
        };
        let file = format!("{stem}.{extension}");
        whole_file::write(&options.out.join(&file), &options.input, |out| match encoding {
            Encoding::Exr { channel_names } => write_exr(out, grid, channel_names),
            Encoding::Raw { .. } => Ok((0..grid.size[1] as usize).try_for_each(|y| out.write_all(grid.row(y)))?),
        })?;
        Ok(Self { file, encoding })
    }
}
