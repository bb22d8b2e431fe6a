//! Takes images as they are read, and turns each into its files on the other cores.

use std::path::Path;
use std::sync::mpsc::{Sender, channel};

use anyhow::{Context, Result};
use glreel_inspect::StoredImage;
use glreel_os::files::whole;
use glreel_pixels::values::{Lossless, PngMapping};
use glreel_pixels::{Grid, Image, Range, Thumbnail};

use super::manifest::{LosslessFile, ThumbnailFile, Unavailable, Written};
use super::naming::Names;
use crate::encoders::{self, Encoders};
use crate::png;

const THUMBNAILS: &str = "thumbnails";
/// So few images of this size fit in memory at once that each needs more than one core.
const LARGE: usize = 32 << 20;

pub struct Output<'a> {
    pub out: &'a Path,
    /// The capture, which must never be replaced.
    pub input: &'a Path,
    pub normalize: bool,
}

pub struct Sink<'a, 'b> {
    output: &'a Output<'a>,
    encoders: &'b Encoders<'a, 'b>,
    names: Names,
    added: usize,
    written: Sender<(usize, Written)>,
    unavailable: Vec<Unavailable>,
}

impl Sink<'_, '_> {
    /// Returns once there is room in memory for the next image.
    pub fn add(&mut self, image: StoredImage, pixels: Result<Image>) -> Result<()> {
        let pixels = match pixels {
            Ok(pixels) => pixels,
            Err(reason) => {
                self.unavailable.push(Unavailable::image(image, reason.to_string()));
                return Ok(());
            }
        };
        let (output, written, place) = (self.output, self.written.clone(), self.added);
        let stem = self.names.stem(&image);
        self.added += 1;
        self.encoders.run(pixels.bytes.capacity(), move || {
            let entry = encode(output, &stem, image, &pixels)?;
            written.send((place, entry)).ok().context("the dump has stopped")
        })
    }
}

fn encode(output: &Output, stem: &str, image: StoredImage, pixels: &Image) -> Result<Written> {
    let (grid, range) = (Grid::new(pixels), Range::of(pixels));
    let mapping = PngMapping::choose(pixels, &range, output.normalize);
    let file = format!("{stem}.png");
    let write_picture = || whole::write(&output.out.join(&file), output.input, |out| Ok(mapping.write(out, grid)?));
    let write_lossless = || {
        let encoding = Lossless::choose(grid);
        let file = format!("{stem}.{}", encoding.extension());
        whole::write(&output.out.join(&file), output.input, |out| Ok(encoding.write(out, grid)?))?;
        anyhow::Ok(LosslessFile { file, encoding })
    };
    let lossless = match mapping {
        PngMapping::Exact { .. } => write_picture().map(|()| None)?,
        _ if pixels.bytes.len() < LARGE => Some(write_picture().and_then(|()| write_lossless())?),
        _ => std::thread::scope(|scope| {
            let lossless = scope.spawn(write_lossless);
            write_picture()?;
            lossless.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(Some)
        })?,
    };
    let (thumbnail, thumbnail_file) = (Thumbnail::for_gallery(pixels, &range), format!("{THUMBNAILS}/{stem}.png"));
    png::write_rgba(&output.out.join(&thumbnail_file), output.input, thumbnail.full_size(), &thumbnail.rgba)?;
    Ok(Written {
        image,
        file,
        exact: lossless.is_none(),
        bias: mapping.bias(),
        shown: mapping.shown(),
        folded_width: grid.folded_width(),
        lossless,
        channels: pixels.channels,
        number: pixels.number,
        element: pixels.element,
        bits: pixels.bits.into_iter().take(pixels.channels.count()).collect(),
        resolved: pixels.resolved,
        thumbnail: ThumbnailFile { file: thumbnail_file, size: thumbnail.size, parted: thumbnail.parted },
        range,
    })
}

/// Encodes on the other cores, with bounded memory. Gives what was written and what was not, in the order of `add`.
pub fn with_sink(
    output: &Output,
    work: &mut dyn FnMut(&mut Sink) -> Result<()>,
) -> Result<(Vec<Written>, Vec<Unavailable>)> {
    let thumbnails = output.out.join(THUMBNAILS);
    whole::create_folder(&thumbnails)?;
    super::earlier::remove(output.out, output.input, &thumbnails)?;
    let (written, results) = channel();
    let unavailable = encoders::with(|encoders| {
        let mut sink = Sink { output, encoders, names: Names::default(), added: 0, written, unavailable: Vec::new() };
        work(&mut sink).map(|()| sink.unavailable)
    })?;
    let mut results: Vec<_> = results.into_iter().collect();
    results.sort_unstable_by_key(|&(place, _)| place);
    Ok((results.into_iter().map(|(_, entry)| entry).collect(), unavailable))
}
