//! Pictures for people: any image in 8 bits, and a heat map of a pair. All are RGB with the top row first.

use crate::comparison::errors;
use crate::picture::WHITE;
use crate::{Comparison, Image, Tolerance};

/// One way to show several images, so that equal values look the same in all.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// The levels that are shown as black and white.
    span: [f64; 2],
    shows_alpha: bool,
}

/// The least and greatest finite colour, unless all the images are ordinary ones or have only one value.
fn range(images: &[&Image]) -> Option<[f64; 2]> {
    if images.iter().all(|image| image.is_8_bit()) {
        return None;
    }
    let pixels = images.iter().flat_map(|image| (0..image.size()[1]).flat_map(|y| image.levels(y)));
    let levels = pixels.flat_map(|[r, g, b, _]| [r, g, b]).filter(|level| level.is_finite());
    let [low, high] = levels.fold([f64::MAX, f64::MIN], |[low, high], level| [low.min(level), high.max(level)]);
    (low < high).then_some([low, high])
}

impl View {
    /// Stretches values that are not 8-bit, as depths crowd together. Shows alpha if nothing else differs.
    pub fn new(images: &[&Image], comparison: Option<&Comparison>) -> Self {
        let shows_alpha = comparison.is_some_and(|comparison| comparison.channels == "A");
        Self { span: range(images).filter(|_| !shows_alpha).unwrap_or([0.0, WHITE]), shows_alpha }
    }

    /// Black to white, widened so that no colour is clamped.
    pub(crate) fn natural(images: &[&Image]) -> Self {
        let [low, high] = range(images).unwrap_or([0.0, WHITE]);
        Self { span: [low.min(0.0), high.max(WHITE)], shows_alpha: false }
    }

    /// What a reader must know, if the pictures are not the images' own colours.
    pub fn caption(&self) -> Option<String> {
        let [low, high] = self.span.map(|level| level as f32);
        match self.shows_alpha {
            true => Some("The pictures show alpha, as nothing else differs.".to_owned()),
            false => (self.span != [0.0, WHITE]).then(|| format!("Black is level {low}, and white is level {high}.")),
        }
    }

    pub(crate) fn rgba(&self, image: &Image) -> Vec<[u8; 4]> {
        let [low, high] = self.span;
        let byte = |level: f64| ((level - low) * WHITE / (high - low) + 0.5) as u8;
        let pixels = (0..image.size()[1]).flat_map(|y| image.levels(y));
        pixels.map(|[r, g, b, a]| [byte(r), byte(g), byte(b), byte(a)]).collect()
    }

    pub fn rgb(&self, image: &Image) -> Vec<u8> {
        if self.span == [0.0, WHITE] && !self.shows_alpha {
            return image.rgb8();
        }
        self.rgba(image)
            .into_iter()
            .flat_map(|[r, g, b, a]| if self.shows_alpha { [a; 3] } else { [r, g, b] })
            .collect()
    }
}

/// Differing pixels from red to yellow by their error, over a dim `a`. Tolerated ones are blue, and ignored ones are
/// striped. There is none if no pixel was compared.
pub fn heat_map(a: &Image, b: &Image, tolerance: &Tolerance, comparison: &Comparison) -> Option<Vec<u8>> {
    let [width, height] = Some(a.size()).filter(|&size| size == b.size() && comparison.mismatch.is_none())?;
    let ignored = tolerance.ignored(a.size()).ok()?;
    // So that a small error never looks like a large one, and one huge error does not hide the rest.
    let hottest = comparison.largest_error.clamp(64.0, WHITE);
    let mut map = a.rgb8();
    for (y, row) in (0..height).zip(map.as_chunks_mut::<3>().0.chunks_mut(width as usize)) {
        let errors = if a.has_same_bytes(b, y) { Vec::new() } else { errors(a, b, y) };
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
