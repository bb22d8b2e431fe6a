//! A small picture for the gallery, in which any kind of value is visible.

use anyhow::Result;
use glreel_replay::Number;

use super::Options;
use super::grid::{Grid, Ramp, alpha_channel, natural_span};
use super::picture::needs_stretching;
use super::range::Range;
use crate::png::{self, BitDepth, ColorType, Shape};

pub const FOLDER: &str = "thumbnails";
const LONGEST: u32 = 176;

pub struct Thumbnail {
    /// Relative to the manifest.
    pub file: String,
    /// Of one panel.
    pub size: [u32; 2],
    /// Three panels side by side: the image, its colour and its alpha. A browser could not part them, as it
    /// multiplies colour by alpha on loading.
    pub parted: bool,
}

/// Turns a pixel's values into red, green, blue and alpha, from 0 to 1.
struct Look {
    colors: usize,
    color: Ramp,
    /// Lifts the shadows, lest a few bright values leave the rest black.
    lift: bool,
    alpha: Option<Ramp>,
    /// The fourth channel is no opacity, so it must not hide the other three.
    alpha_is_data: bool,
}

impl Look {
    fn new(grid: Grid, range: &Range) -> Self {
        let (pixels, alpha) = (grid.pixels, alpha_channel(grid.pixels.channels));
        let (natural, colors) = (natural_span(pixels), alpha.unwrap_or(pixels.channels.count()));
        let [low, high] = natural.filter(|_| !needs_stretching(pixels)).unwrap_or_else(|| range.stretch(pixels));
        let alphas = alpha.and_then(|channel| range.channel(channel));
        let [least, greatest] = alphas.unwrap_or_default();
        let opacity = natural.filter(|&[none, full]| none <= least && greatest <= full);
        let alpha_span = opacity.unwrap_or([least, greatest]);
        Self {
            colors,
            // A ramp from zero keeps the hue.
            color: Ramp::new([if colors > 1 { low.min(0.0) } else { low }, high]),
            lift: pixels.number == Number::Float && high > 1.0,
            alpha: (alphas.is_some() && least < alpha_span[1]).then(|| Ramp::new(alpha_span)),
            alpha_is_data: opacity.is_none(),
        }
    }

    fn rgba(&self, values: &[f64]) -> [f64; 4] {
        let level = |value| if self.lift { self.color.at(value).sqrt() } else { self.color.at(value) };
        let alpha = self.alpha.map_or(1.0, |ramp| ramp.at(values[self.colors]));
        match values[..self.colors] {
            [red, green, blue] => [level(red), level(green), level(blue), alpha],
            [red, green] => [level(red), level(green), 0.0, alpha],
            _ => [level(values[0]), level(values[0]), level(values[0]), alpha],
        }
    }
}

/// The middles of `count` equal parts of `length`.
fn spread(count: u32, length: u32) -> Vec<usize> {
    (0..count as usize).map(|part| (2 * part + 1) * length as usize / (2 * count as usize)).collect()
}

impl Thumbnail {
    /// Averages four pixels for each of its own, so the cost does not grow with the image.
    pub fn write(options: &Options, stem: &str, grid: Grid, range: &Range) -> Result<Self> {
        let longest = grid.size[0].max(grid.size[1]).max(LONGEST);
        let [width, height] = grid.size.map(|length| (length * LONGEST).div_ceil(longest));
        let (columns, rows) = (spread(2 * width, grid.size[0]), spread(2 * height, grid.size[1]));
        let look = Look::new(grid, range);
        let parted = look.alpha.is_some();
        let size = [if parted { 3 * width } else { width }, height];
        let shape = Shape { size, color: ColorType::Rgba, depth: BitDepth::Eight };
        let file = format!("{FOLDER}/{stem}.png");
        let (count, panel, mut values) = (grid.pixels.channels.count(), width as usize, Vec::new());
        png::write(&options.out.join(&file), &options.input, shape, |y, row| {
            let mut sums = vec![[0.0; 4]; panel];
            for &source in &rows[2 * y..2 * y + 2] {
                grid.decode_columns(source, &columns, &mut values);
                for (tap, pixel) in values.chunks_exact(count).enumerate() {
                    sums[tap / 2].iter_mut().zip(look.rgba(pixel)).for_each(|(sum, level)| *sum += level);
                }
            }
            let row = row.as_chunks_mut().0;
            for (x, sum) in sums.into_iter().enumerate() {
                let [red, green, blue, alpha] = sum.map(|sum| (sum * (255.0 / 4.0) + 0.5) as u8);
                row[x] = [red, green, blue, if look.alpha_is_data { 255 } else { alpha }];
                if parted {
                    row[panel + x] = [red, green, blue, 255];
                    row[2 * panel + x] = [alpha, alpha, alpha, 255];
                }
            }
        })?;
        Ok(Self { file, size: [width, height], parted })
    }
}
