//! The structural similarity of two images (Wang et al., 2004), as the mean over tiles that do not overlap.
//!
//! Suites hold thresholds for this score, so its formula must not change.

use glreel_pixels::Image;

use crate::{levels, levels::WHITE, tolerance::Ignored};

const TILE: usize = 8;
const C1: f64 = (0.01 * WHITE) * (0.01 * WHITE);
const C2: f64 = (0.03 * WHITE) * (0.03 * WHITE);

/// The score of one tile, from the two values of each pixel. Variances are not divided by the number of pixels.
fn of_tile(pairs: &[[f64; 2]]) -> f64 {
    let [mean_a, mean_b] = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<f64>() / pairs.len() as f64);
    let [variance_a, variance_b, covariance] = pairs.iter().fold([0.0; 3], |[aa, bb, ab], &[a, b]| {
        let (a, b) = (a - mean_a, b - mean_b);
        [aa + a * a, bb + b * b, ab + a * b]
    });
    (2.0 * mean_a * mean_b + C1) * (2.0 * covariance + C2)
        / ((mean_a * mean_a + mean_b * mean_b + C1) * (variance_a + variance_b + C2))
}

/// The score of the least similar of `channels`, for images of one size that differ.
pub fn least(a: &Image, b: &Image, channels: [bool; 4], ignored: &Ignored) -> f64 {
    let [width, height] = a.size.map(|side| side as usize);
    // The span is widened so that no colour is clamped.
    let [low, high] = levels::range(&[a, b]).unwrap_or([0.0, WHITE]);
    let [a, b] = [a, b].map(|image| levels::quantize(image, [low.min(0.0), high.max(WHITE)]));
    let of_channel = |channel: usize| {
        let pair = |at: usize| [a[at][channel], if ignored.has(at) { a[at][channel] } else { b[at][channel] }];
        let (mut sum, mut pairs) = (0.0, Vec::new());
        for left in (0..width).step_by(TILE) {
            for top in (0..height).step_by(TILE) {
                pairs.clear();
                for y in top..height.min(top + TILE) {
                    pairs.extend((left..width.min(left + TILE)).map(|x| pair(y * width + x).map(f64::from)));
                }
                let is_equal = pairs.iter().all(|[a, b]| a == b);
                sum += if is_equal { 1.0 } else { of_tile(&pairs) } * pairs.len() as f64;
            }
        }
        // Ignored pixels were made equal, and must not make up for the others.
        let (all, compared) = (a.len() as f64, (a.len() as u64 - ignored.count()) as f64);
        (1.0 - (1.0 - sum / all) * all / compared).max(-1.0)
    };
    // Rounding to 8 bits can hide a difference, but only equal images score 1.
    (0..4).filter(|&channel| channels[channel]).map(of_channel).fold(1.0f64.next_down(), f64::min)
}

#[cfg(test)]
mod tests {
    use glreel_pixels::{Channels, Layout, Number};

    use super::*;

    /// The score is that of `MSSIMSimple` in the `image-compare` crate, version 0.5.
    #[test]
    fn a_pair_keeps_its_score_in_every_release() {
        let image = |noise: usize| {
            let bytes = (0..19 * 11).map(|at| ((at * 7 % 251) ^ (at % 5 * noise)) as u8).collect();
            Image::from_top_down([19, 11], Layout::uniform(Channels::Luminance, Number::Unorm, 8), bytes).unwrap()
        };
        assert_eq!(least(&image(0), &image(9), [true, false, false, false], &Ignored::default()), 0.9666482238260561);
    }
}
