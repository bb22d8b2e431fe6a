//! A small picture for the gallery, in which any kind of value is visible.

use anyhow::Result;
use glreel_replay::{Channels, Element, Number, Pixels};

use super::Options;
use super::grid::{Grid, Ramp, alpha_channel, natural_span, needs_stretching};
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

    /// Of each pair of columns in two rows.
    fn average(&self, grid: Grid, rows: [usize; 2], columns: &[usize]) -> Vec<[u8; 4]> {
        let (mut sums, mut values) = (vec![[0.0; 4]; columns.len() / 2], Vec::new());
        for row in rows {
            grid.decode_columns(row, columns, &mut values);
            for (tap, pixel) in values.chunks_exact(grid.pixels.channels.count()).enumerate() {
                sums[tap / 2].iter_mut().zip(self.rgba(pixel)).for_each(|(sum, level)| *sum += level);
            }
        }
        sums.into_iter().map(|sum| sum.map(|sum| (sum * (255.0 / 4.0) + 0.5) as u8)).collect()
    }

    /// Whether the image is RGBA8, as most are, and looks as it is stored.
    fn shows_bytes(&self, grid: Grid) -> bool {
        let Pixels { channels, number, element, .. } = *grid.pixels;
        (channels, number, element) == (Channels::Rgba, Number::Unorm, Element::U8)
            && !needs_stretching(grid.pixels)
            && grid.folded_width().is_none()
    }

    fn average_bytes(&self, grid: Grid, rows: [usize; 2], columns: &[usize]) -> Vec<[u8; 4]> {
        let [upper, lower] = rows.map(|row| grid.row(row).as_chunks::<4>().0);
        let average = |&[left, right]: &[usize; 2]| {
            let taps = [upper[left], upper[right], lower[left], lower[right]];
            let [red, green, blue, alpha] =
                [0, 1, 2, 3].map(|at| (taps.iter().map(|tap| u16::from(tap[at])).sum::<u16>() + 2) / 4);
            [red, green, blue, if self.alpha.is_some() { alpha } else { 255 }].map(|level| level as u8)
        };
        columns.as_chunks().0.iter().map(average).collect()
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
        let (panel, is_plain) = (width as usize, look.shows_bytes(grid));
        png::write(&options.out.join(&file), &options.input, shape, |y, row| {
            let sources = [rows[2 * y], rows[2 * y + 1]];
            let averages = if is_plain {
                look.average_bytes(grid, sources, &columns)
            } else {
                look.average(grid, sources, &columns)
            };
            let row = row.as_chunks_mut().0;
            for (x, [red, green, blue, alpha]) in averages.into_iter().enumerate() {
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
