//! Turns the values of an image into the colours that are shown.

use std::ops;

use crate::image::{Grid, Image};
use crate::range::Range;

/// Maps a span of values onto 0 to 1.
#[derive(Clone, Copy)]
pub(crate) struct Ramp {
    start: f64,
    slope: f64,
}

impl Ramp {
    pub fn new([start, end]: [f64; 2]) -> Self {
        Self { start, slope: 1.0 / (end - start) }
    }

    /// NaN gives 0.
    pub fn at(self, value: f64) -> f64 {
        let level = (value - self.start) * self.slope;
        if level > 0.0 { level.min(1.0) } else { 0.0 }
    }
}

/// Every `step`th pixel of a rectangle, counted from the top left.
#[derive(Clone, PartialEq)]
pub struct Region {
    pub columns: ops::Range<u32>,
    pub rows: ops::Range<u32>,
    pub step: u32,
}

impl Region {
    pub fn whole(grid: Grid) -> Self {
        Self { columns: 0..grid.size[0], rows: 0..grid.size[1], step: 1 }
    }
}

/// The channels and the range of values in which an image is shown.
#[derive(Clone, Copy, PartialEq)]
pub struct TextureDisplay {
    /// Which of the image's own channels are shown. One alone is grey, and an alpha beside others is opacity.
    pub channels: [bool; 4],
    /// The values that are black and white.
    pub span: [f64; 2],
    /// The values that are transparent and opaque, or `None` to use `span`.
    pub alpha_span: Option<[f64; 2]>,
}

impl TextureDisplay {
    /// Shows the colours as a screen would.
    pub fn plain(image: &Image) -> Self {
        let channels = std::array::from_fn(|channel| channel < image.channels.color_count());
        Self { channels, span: image.natural_span().unwrap_or([0.0, 255.0]), alpha_span: image.natural_span() }
    }

    /// Shows what there is to see. Alpha is shown only where the colours are all alike, since a render target's alpha
    /// is often 0.
    pub fn fitting(image: &Image, range: &Range) -> Self {
        let (mut display, colors) = (Self::plain(image), image.channels.color_count());
        let varies = |channel| range.channel(channel).is_some_and(|[low, high]| low < high);
        if image.channels.alpha().is_some_and(varies) && !(0..colors).any(varies) {
            display.channels = std::array::from_fn(|channel| channel == colors);
        }
        let spans = image.natural_span().zip(range.joint(0..colors));
        let fits_a_screen = colors > 1 && spans.is_some_and(|([none, full], [low, high])| none <= low && high <= full);
        if image.needs_stretching() && !fits_a_screen {
            display.span = range.stretch(image);
        }
        display
    }

    /// A function from the values of one pixel to its red, green, blue and alpha, from 0 to 1.
    pub(crate) fn levels(self, image: &Image) -> impl Fn(&[f64]) -> [f64; 4] + use<> {
        let (colors, count) = (image.channels.color_count(), image.channels.count());
        let (ramp, opacity) = (Ramp::new(self.span), Ramp::new(self.alpha_span.unwrap_or(self.span)));
        let grey = match Vec::from_iter((0..count).filter(|&channel| self.channels[channel]))[..] {
            [only] => Some(only),
            _ => (colors == 1 && self.channels[0]).then_some(0),
        };
        let alpha = image.channels.alpha().filter(|&alpha| self.channels[alpha] && grey != Some(alpha));
        let [red, green, blue] = [0, 1, 2].map(|at| grey.or((at < colors && self.channels[at]).then_some(at)));
        move |values| {
            let level = |channel: Option<usize>| channel.map_or(0.0, |channel| ramp.at(values[channel]));
            [level(red), level(green), level(blue), alpha.map_or(1.0, |alpha| opacity.at(values[alpha]))]
        }
    }

    /// The size of a region, and its colours with the top row first. Alpha is not multiplied in.
    pub fn rgba(self, grid: Grid, region: &Region) -> ([u32; 2], Vec<u8>) {
        let [columns, rows] = [&region.columns, &region.rows]
            .map(|range| Vec::from_iter((range.start as usize..range.end as usize).step_by(region.step as usize)));
        let (levels, mut values) = (self.levels(grid.image), Vec::new());
        let mut rgba = Vec::with_capacity(4 * columns.len() * rows.len());
        for &row in &rows {
            grid.decode_columns(row, &columns, &mut values);
            for pixel in values.chunks_exact(grid.image.channels.count()) {
                rgba.extend(levels(pixel).map(|level| (level * 255.0 + 0.5) as u8));
            }
        }
        ([columns.len() as u32, rows.len() as u32], rgba)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::{Channels, Layout, Number};

    #[test]
    fn channels_and_range_choose_the_colour() {
        let layout = Layout::uniform(Channels::Rgba, Number::Unorm, 8);
        let image = Image::new([1, 2], layout, vec![10, 20, 30, 40, 50, 60, 70, 80]);
        let (grid, plain) = (Grid::new(&image), TextureDisplay::fitting(&image, &Range::of(&image)));
        let shown = |channels, span| TextureDisplay { channels, span, ..plain }.rgba(grid, &Region::whole(grid)).1;
        assert_eq!(shown(plain.channels, plain.span), [50, 60, 70, 255, 10, 20, 30, 255], "GL's last row is on top");
        assert_eq!(shown([true; 4], plain.span)[..4], [50, 60, 70, 80]);
        assert_eq!(shown([true, false, true, false], plain.span)[..4], [50, 0, 70, 255]);
        assert_eq!(shown([false, false, false, true], plain.span)[..4], [80, 80, 80, 255]);
        assert_eq!(shown(plain.channels, [50.0, 70.0]), [0, 128, 255, 255, 0, 0, 0, 255]);
    }
}
