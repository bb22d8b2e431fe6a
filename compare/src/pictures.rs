//! Pictures for a report: any image in 8 bits, and a heat map of a pair.

use glreel_pixels::{Channels, Image, Picture};

use crate::{comparison::Comparison, levels, levels::WHITE, tolerance::Tolerance};

/// One way to show several images, so that equal values look the same in all.
#[derive(Clone, Copy, Debug)]
pub struct SharedDisplay {
    /// The levels that are shown as black and white.
    span: [f64; 2],
    shows_alpha: bool,
}

/// The image with its levels rounded and clamped, and without alpha.
fn plain(image: &Image) -> Picture {
    if levels::is_8_bit(image) && image.channels == Channels::Rgb {
        return Picture::new(image.size, image.bytes.clone());
    }
    let pixels = (0..image.size[1]).rev().flat_map(|y| levels::row(image, y));
    Picture::new(image.size, pixels.flat_map(|[r, g, b, _]| [r, g, b].map(|level| level.round() as u8)).collect())
}

impl SharedDisplay {
    /// Stretches values that are not 8-bit, as depths crowd together. Shows alpha if nothing else differs.
    pub fn new(images: &[&Image], comparison: Option<&Comparison>) -> Self {
        let shows_alpha = comparison.is_some_and(|comparison| comparison.channels == "A");
        Self { span: levels::range(images).filter(|_| !shows_alpha).unwrap_or([0.0, WHITE]), shows_alpha }
    }

    /// What a reader must know, if the pictures are not the images' own colours.
    pub fn caption(&self) -> Option<String> {
        let [low, high] = self.span.map(|level| level as f32);
        match self.shows_alpha {
            true => Some("The pictures show alpha, as nothing else differs.".to_owned()),
            false => (self.span != [0.0, WHITE]).then(|| format!("Black is level {low}, and white is level {high}.")),
        }
    }

    pub fn picture(&self, image: &Image) -> Picture {
        if self.span == [0.0, WHITE] && !self.shows_alpha {
            return plain(image);
        }
        let rgba = levels::quantize(image, self.span);
        let pixels = rgba.rchunks(image.size[0] as usize).flatten();
        let rgb = pixels.flat_map(|&[r, g, b, a]| if self.shows_alpha { [a; 3] } else { [r, g, b] });
        Picture::new(image.size, rgb.collect())
    }
}

/// Shows differing pixels from red to yellow by their error, over a dim `a`. Tolerated ones are blue, and ignored ones
/// are striped. There is no map if no pixel was compared.
pub fn heat_picture(a: &Image, b: &Image, tolerance: &Tolerance, comparison: &Comparison) -> Option<Picture> {
    let [width, height] = Some(a.size).filter(|&size| size == b.size && comparison.mismatch.is_none())?;
    let ignored = tolerance.ignored(a.size).ok()?;
    // The bounds keep a small error from looking like a large one, and one huge error from hiding the rest.
    let hottest = comparison.largest_error.clamp(64.0, WHITE);
    let mut map = plain(a);
    for (y, row) in (0..height).zip(map.rgb.as_chunks_mut::<3>().0.rchunks_mut(width as usize)) {
        let errors = levels::errors(a, b, y);
        for (x, pixel) in row.iter_mut().enumerate() {
            let dim = pixel[0] / 12 + pixel[1] / 8 + pixel[2] / 24;
            *pixel = match errors.get(x).map_or(0.0, |&[r, g, b, a]| r.max(g).max(b).max(a)) {
                _ if ignored.has(y as usize * width as usize + x) => [dim + 48 * ((x + y as usize) / 4 % 2) as u8; 3],
                0.0 => [dim; 3],
                error if error <= tolerance.channel => [40, 100, 220],
                error => [255, (error / hottest * WHITE) as u8, 40],
            };
        }
    }
    Some(map)
}
