//! Turns the values of an image into colours, by the chosen channels and range.

use std::ops;

use egui::ColorImage;
use glreel_replay::Pixels;
use glreel_replay::values::grid::{Grid, Ramp, alpha_channel, natural_span, needs_stretching};
use glreel_replay::values::range::Range;

#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    /// By the image's own channels. One alone is shown in grey, and an alpha beside others is opacity.
    pub channels: [bool; 4],
    /// The values that are black and white.
    pub span: [f64; 2],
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

    fn taps(&self, range: &ops::Range<u32>) -> Vec<usize> {
        range.clone().step_by(self.step as usize).map(|at| at as usize).collect()
    }
}

fn color_count(pixels: &Pixels) -> usize {
    alpha_channel(pixels.channels).unwrap_or(pixels.channels.count())
}

impl Look {
    /// The colours as a screen would show them.
    pub fn plain(pixels: &Pixels) -> Self {
        let channels = std::array::from_fn(|channel| channel < color_count(pixels));
        Self { channels, span: natural_span(pixels).unwrap_or([0.0, 255.0]) }
    }

    /// One that shows what there is to see. Alpha counts only where colour is all alike, since a render target's
    /// alpha is often 0.
    pub fn fitting(pixels: &Pixels, range: &Range) -> Self {
        let mut look = Self::plain(pixels);
        let varies = |channel| range.channel(channel).is_some_and(|[low, high]| low < high);
        if alpha_channel(pixels.channels).is_some_and(varies) && !(0..color_count(pixels)).any(varies) {
            look.channels = std::array::from_fn(|channel| channel == color_count(pixels));
        }
        let is_on_screen = color_count(pixels) > 1
            && natural_span(pixels)
                .zip(range.joint(color_count(pixels)))
                .is_some_and(|([none, full], [low, high])| none <= low && high <= full);
        if needs_stretching(pixels) && !is_on_screen {
            look.span = range.stretch(pixels);
        }
        look
    }

    /// Takes the values of one pixel.
    pub fn painter(self, pixels: &Pixels) -> impl Fn(&[f64]) -> [u8; 4] + use<> {
        let (colors, count, ramp) = (color_count(pixels), pixels.channels.count(), Ramp::new(self.span));
        let grey = match Vec::from_iter((0..count).filter(|&channel| self.channels[channel]))[..] {
            [only] => Some(only),
            _ => (colors == 1 && self.channels[0]).then_some(0),
        };
        let alpha = alpha_channel(pixels.channels).filter(|&alpha| self.channels[alpha] && grey != Some(alpha));
        let opacity = natural_span(pixels).map_or(ramp, Ramp::new);
        let source = |at: usize| grey.or((at < colors && self.channels[at]).then_some(at));
        let [red, green, blue] = [0, 1, 2].map(source);
        move |values| {
            let level = |channel: Option<usize>, ramp: Ramp, absent| {
                channel.map_or(absent, |channel| (ramp.at(values[channel]) * 255.0 + 0.5) as u8)
            };
            [level(red, ramp, 0), level(green, ramp, 0), level(blue, ramp, 0), level(alpha, opacity, 255)]
        }
    }

    /// The size, and the pixels with the top row first and alpha not multiplied in.
    pub fn rgba(self, grid: Grid, region: &Region) -> ([usize; 2], Vec<u8>) {
        let (columns, rows) = (region.taps(&region.columns), region.taps(&region.rows));
        let (paint, mut values) = (self.painter(grid.pixels), Vec::new());
        let mut rgba = Vec::with_capacity(4 * columns.len() * rows.len());
        for &row in &rows {
            grid.decode_columns(row, &columns, &mut values);
            values.chunks_exact(grid.pixels.channels.count()).for_each(|pixel| rgba.extend(paint(pixel)));
        }
        ([columns.len(), rows.len()], rgba)
    }

    pub fn image(self, grid: Grid, region: &Region) -> ColorImage {
        let (size, rgba) = self.rgba(grid, region);
        ColorImage::from_rgba_unmultiplied(size, &rgba)
    }
}

#[cfg(test)]
mod tests {
    use glreel_replay::{Channels, Element, Number};

    use super::*;

    #[test]
    fn channels_and_range_choose_the_colour() {
        let (channels, number, element) = (Channels::Rgba, Number::Unorm, Element::U8);
        let bytes = vec![10, 20, 30, 40, 50, 60, 70, 80];
        let pixels = Pixels { size: [1, 2], channels, number, element, bits: [8; 4], resolved: false, bytes };
        let (grid, plain) = (Grid::new(&pixels), Look::fitting(&pixels, &Range::of(&pixels)));
        let shown = |look: Look| look.rgba(grid, &Region::whole(grid)).1;
        assert_eq!(shown(plain), [50, 60, 70, 255, 10, 20, 30, 255], "GL's last row is on top");
        assert_eq!(shown(Look { channels: [true; 4], ..plain })[..4], [50, 60, 70, 80]);
        assert_eq!(shown(Look { channels: [true, false, true, false], ..plain })[..4], [50, 0, 70, 255]);
        assert_eq!(shown(Look { channels: [false, false, false, true], ..plain })[..4], [80, 80, 80, 255]);
        assert_eq!(shown(Look { span: [50.0, 70.0], ..plain }), [0, 128, 255, 255, 0, 0, 0, 255]);
    }
}
