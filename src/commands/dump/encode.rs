//! Takes images as they are read, and turns each into its files on the workers.

mod lossless;
mod naming;
mod picture;
mod thumbnail;

use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};

use anyhow::{Context, Result};
use glreel_replay::values::{grid, range};
use glreel_replay::{Pixels, StoredImage};

use super::manifest::{Unavailable, Written};
use crate::whole_file;
use crate::workers::{self, Workers};
use grid::Grid;
use naming::Names;
use picture::Mapping;

pub use lossless::Lossless;
pub use range::Range;
pub use thumbnail::Thumbnail;

/// So few images of this size fit in memory at once that each needs more than one core.
const LARGE: usize = 32 << 20;

pub struct Options {
    pub out: PathBuf,
    /// The capture, which is never replaced.
    pub input: PathBuf,
    pub normalize: bool,
}

pub struct Sink<'a, 'b> {
    options: &'a Options,
    workers: &'b Workers<'a, 'b>,
    names: Names,
    added: usize,
    written: Sender<(usize, Written)>,
    unavailable: Vec<Unavailable>,
}

impl Sink<'_, '_> {
    /// Returns once there is room in memory for the next image.
    pub fn add(&mut self, image: StoredImage, pixels: Result<Pixels, String>) -> Result<()> {
        let pixels = match pixels.and_then(|pixels| grid::check(&pixels).map(|()| pixels)) {
            Ok(pixels) => pixels,
            Err(reason) => {
                self.unavailable.push(Unavailable::image(image, reason));
                return Ok(());
            }
        };
        let (options, written, place) = (self.options, self.written.clone(), self.added);
        let stem = self.names.stem(&image);
        self.added += 1;
        self.workers.run(pixels.bytes.capacity(), move || {
            let entry = encode(options, &stem, image, &pixels)?;
            written.send((place, entry)).ok().context("the dump has stopped")
        })
    }
}

fn encode(options: &Options, stem: &str, image: StoredImage, pixels: &Pixels) -> Result<Written> {
    let (grid, range) = (Grid::new(pixels), Range::of(pixels));
    let mapping = Mapping::choose(pixels, &range, options.normalize);
    let file = format!("{stem}.png");
    let write_picture = || picture::write(&options.out.join(&file), &options.input, grid, mapping);
    let write_lossless = || Lossless::write(options, stem, grid);
    let lossless = match mapping {
        Mapping::Exact { .. } => write_picture().map(|()| None)?,
        _ if pixels.bytes.len() < LARGE => Some(write_picture().and_then(|()| write_lossless())?),
        _ => std::thread::scope(|scope| {
            let lossless = scope.spawn(write_lossless);
            write_picture()?;
            lossless.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(Some)
        })?,
    };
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
        thumbnail: Thumbnail::write(options, stem, grid, &range)?,
        range,
    })
}

/// Encodes on the workers, with bounded memory. Gives what was written and what was not, in the order of `add`.
pub fn with_sink<T>(
    options: &Options,
    work: impl FnOnce(&mut Sink) -> Result<T>,
) -> Result<(T, Vec<Written>, Vec<Unavailable>)> {
    let thumbnails = options.out.join(thumbnail::FOLDER);
    whole_file::create_folder(&thumbnails)?;
    super::earlier::remove(options, &thumbnails)?;
    let (written, results) = channel();
    let (value, unavailable) = workers::with(|workers| {
        let mut sink = Sink { options, workers, names: Names::default(), added: 0, written, unavailable: Vec::new() };
        Ok((work(&mut sink)?, sink.unavailable))
    })?;
    let mut results: Vec<_> = results.into_iter().collect();
    results.sort_unstable_by_key(|&(place, _)| place);
    Ok((value, results.into_iter().map(|(_, entry)| entry).collect(), unavailable))
}
