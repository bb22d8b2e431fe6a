//! Takes images as they are read, and turns each into its files on the other cores.

use std::path::Path;
use std::sync::mpsc::{Sender, channel};

use anyhow::{Context, Result};
use glreel_inspect::{ObjectKind, StoredImage};
use glreel_os::files::whole;
use glreel_pixels::{Grid, Image, Range, Thumbnail, values::Lossless, values::PngMapping};
use rustc_hash::FxHashMap;

use super::manifest::{LosslessFile, Subject, ThumbnailFile, Unavailable, Written};
use crate::{encoders, encoders::Encoders, png};

const THUMBNAILS: &str = "thumbnails";
/// So few images of this size fit in memory at once that each needs more than one core.
const LARGE: usize = 32 << 20;

pub struct Output<'a> {
    pub out: &'a Path,
    /// The capture, which must never be replaced.
    pub input: &'a Path,
    pub normalize: bool,
}

const LONGEST_SLUG: usize = 40;

/// Names an image's files after what it is, in letters, digits and hyphens only. It counts the uses of each stem.
#[derive(Default)]
struct Names(FxHashMap<String, u32>);

fn slug(text: &str) -> Option<String> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(LONGEST_SLUG);
    Some(slug.trim_end_matches('-').to_owned()).filter(|slug| !slug.is_empty())
}

impl Names {
    /// A file name without its extension, which no earlier image has.
    fn stem(&mut self, image: &StoredImage) -> String {
        let object = &image.object;
        let target = object.target.as_deref().unwrap_or_default();
        let layered = ["ARRAY", "CUBE_MAP", "3D"].iter().any(|word| target.contains(word));
        // A surface has a front and a back, and a context has a texture 0 for each target.
        let shares_name = object.kind == ObjectKind::Surface || object.name == 0;
        let parts = [
            image.after_call.map(|call| format!("call-{:08}", call.0)),
            Some(format!("group-{}", object.share_group)),
            object.context.map(|context| format!("context-{}", context.0)),
            Some(format!("{}-{:06}", <&str>::from(object.kind), object.name)),
            slug(target.trim_start_matches("GL_TEXTURE_")).filter(|_| shares_name),
            object.deleted.then(|| format!("deleted-{}", object.generation)),
            object.label.as_deref().and_then(slug),
            (object.kind == ObjectKind::Texture).then(|| format!("level-{}", image.level)),
            image.layer.filter(|&layer| layered || layer > 0).map(|layer| format!("layer-{layer:03}")),
            image.sample.map(|sample| format!("sample-{sample}")),
            Some(<&str>::from(image.aspect).to_owned()),
        ];
        let stem = parts.into_iter().flatten().collect::<Vec<_>>().join("-");
        // Any other stem ends in an aspect, so a number at the end cannot collide.
        match *self.0.entry(stem.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => stem,
            uses => format!("{stem}-{uses}"),
        }
    }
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
                self.unavailable
                    .push(Unavailable { subject: Subject::Image(image.into()), reason: reason.to_string() });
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
            encoders::result_of(lossless).map(Some)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_is_short_and_plain() {
        assert_eq!(slug("../../Shadow map\0 #2?.png").as_deref(), Some("shadow-map-2-png"));
        assert_eq!(slug("影/.."), None);
        assert_eq!(slug(&"abc ".repeat(100)), Some(["abc"; 10].join("-")));
    }
}
