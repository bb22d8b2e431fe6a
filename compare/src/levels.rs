//! Reads an image's values as levels of red, green, blue and alpha, in which any two images can be compared.

use glreel_pixels::{Channels, Element, Image};

pub const WHITE: f64 = 255.0;
/// Stands for the error between a number and an infinity or a NaN, since JSON has neither.
pub const UNBOUNDED: f64 = 1e300;

/// Whether each stored byte is a level of a colour.
pub fn is_8_bit(image: &Image) -> bool {
    image.element == Element::U8 && !image.number.is_integer()
}

/// The levels of a row, counted from the top. Distinct stored values give distinct levels.
pub fn row(image: &Image, y: u32) -> Vec<[f64; 4]> {
    let mut values = Vec::new();
    image.element.decode(image.row(y), &mut values);
    if image.element != Element::U8 && !image.number.is_integer() {
        let one = image.element.one();
        values.iter_mut().for_each(|value| *value = *value * WHITE / one);
    }
    match image.channels {
        Channels::LuminanceAlpha => values.as_chunks().0.iter().map(|&[grey, a]| [grey, grey, grey, a]).collect(),
        Channels::Rg => values.as_chunks().0.iter().map(|&[r, g]| [r, g, 0.0, WHITE]).collect(),
        Channels::Rgb => values.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, WHITE]).collect(),
        Channels::Rgba => values.as_chunks().0.to_vec(),
        _ => values.iter().map(|&grey| [grey, grey, grey, WHITE]).collect(),
    }
}

/// The levels of every pixel, with the top row first.
pub fn pixels(image: &Image) -> impl Iterator<Item = [f64; 4]> {
    (0..image.size[1]).flat_map(|y| row(image, y))
}

/// The error of each channel of each pixel in a row, or nothing for a row with the same bytes in both images, as most
/// have. All NaNs are equal, as drivers differ in which they make.
pub fn errors(a: &Image, b: &Image, y: u32) -> Vec<[f64; 4]> {
    if (a.channels, a.element, a.number) == (b.channels, b.element, b.number) && a.row(y) == b.row(y) {
        return Vec::new();
    }
    let error = |a: f64, b: f64| if a == b || a.is_nan() && b.is_nan() { 0.0 } else { (a - b).abs().min(UNBOUNDED) };
    let mut errors = row(a, y);
    for (a, b) in errors.iter_mut().zip(row(b, y)) {
        *a = [error(a[0], b[0]), error(a[1], b[1]), error(a[2], b[2]), error(a[3], b[3])];
    }
    errors
}

/// The least and greatest finite colour, unless all the images are 8-bit or have only one value.
pub fn range(images: &[&Image]) -> Option<[f64; 2]> {
    if images.iter().all(|image| is_8_bit(image)) {
        return None;
    }
    let levels = images.iter().flat_map(|image| pixels(image)).flat_map(|[r, g, b, _]| [r, g, b]);
    let levels = levels.filter(|level| level.is_finite());
    let [low, high] = levels.fold([f64::MAX, f64::MIN], |[low, high], level| [low.min(level), high.max(level)]);
    (low < high).then_some([low, high])
}

/// Every pixel in 8 bits, with the top row first. The two levels are those that become 0 and 255.
pub fn quantize(image: &Image, [low, high]: [f64; 2]) -> Vec<[u8; 4]> {
    let byte = |level: f64| ((level - low) * WHITE / (high - low) + 0.5) as u8;
    pixels(image).map(|[r, g, b, a]| [byte(r), byte(g), byte(b), byte(a)]).collect()
}
