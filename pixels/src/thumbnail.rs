//! Small pictures in which any kind of value is visible.

use serde::{Deserialize, Serialize};

use crate::display::{Region, TextureDisplay};
use crate::image::{Grid, Image};
use crate::layout::{Channels, Element, Number};
use crate::range::Range;

#[derive(Serialize, Deserialize)]
pub struct Thumbnail {
    /// The width and height of one panel.
    pub size: [u32; 2],
    /// Whether there are three panels side by side: the image, its colour and its alpha. A browser could not part
    /// them, as it multiplies colour by alpha on loading.
    pub parted: bool,
    /// Whether only the part of the image that is not 0 is shown.
    pub cropped: bool,
    /// The top row comes first.
    #[serde(with = "serde_bytes")]
    pub rgba: Vec<u8>,
}

/// The rectangle outside of which every value is 0, if that is a small part. An atlas would otherwise look black.
fn used_part(grid: Grid) -> Option<Region> {
    let pixel = grid.image.pixel_bytes();
    let (mut used, zeros) = (None::<Region>, vec![0; grid.size[0] as usize * pixel]);
    let rows = (0..grid.size[1]).map(|y| (y, grid.row(y as usize)));
    for (y, row) in rows.filter(|&(_, row)| row != &zeros[..row.len()]) {
        let [first, last] = [row.iter().position(|&byte| byte != 0)?, row.iter().rposition(|&byte| byte != 0)?];
        let [left, right] = [first / pixel, last / pixel + 1].map(|x| x as u32);
        let Region { columns, rows, .. } = used.get_or_insert(Region { columns: left..right, rows: y..y, step: 1 });
        (*columns, rows.end) = (columns.start.min(left)..columns.end.max(right), y + 1);
    }
    used.filter(|used| 4 * used.columns.len() * used.rows.len() < grid.size[0] as usize * grid.size[1] as usize)
}

/// The middles of `count` equal parts of `length`.
fn spread(count: u32, length: u32) -> Vec<usize> {
    (0..count as usize).map(|part| (2 * part + 1) * length as usize / (2 * count as usize)).collect()
}

/// Averages each pair of columns in two rows. `lift` brightens the shadows.
fn average(grid: Grid, display: TextureDisplay, lift: bool, rows: &[usize; 2], columns: &[usize]) -> Vec<[u8; 4]> {
    let Image { channels, number, element, .. } = *grid.image;
    // Most images are RGBA8, whose bytes are their colours.
    if (channels, number, element, grid.folded_width()) == (Channels::Rgba, Number::Unorm, Element::U8, None) {
        let [upper, lower] = rows.map(|row| grid.row(row).as_chunks::<4>().0);
        let average = |&[left, right]: &[usize; 2]| {
            let (mut mean, [a, b, c, d]) = ([0; 4], [upper[left], upper[right], lower[left], lower[right]]);
            for (at, mean) in mean.iter_mut().enumerate() {
                *mean = ((u16::from(a[at]) + u16::from(b[at]) + u16::from(c[at]) + u16::from(d[at]) + 2) / 4) as u8;
            }
            mean
        };
        return columns.as_chunks().0.iter().map(average).collect();
    }
    let (levels, mut sums, mut values) = (display.levels(grid.image), vec![[0.0; 4]; columns.len() / 2], Vec::new());
    for &row in rows {
        grid.decode_columns(row, columns, &mut values);
        for (tap, pixel) in values.chunks_exact(channels.count()).enumerate() {
            for (at, level) in levels(pixel).into_iter().enumerate() {
                sums[tap / 2][at] += if lift && at < 3 { level.sqrt() } else { level };
            }
        }
    }
    sums.into_iter().map(|sum| sum.map(|sum| (sum * (255.0 / 4.0) + 0.5) as u8)).collect()
}

impl Thumbnail {
    /// The width and height of all panels together.
    pub fn full_size(&self) -> [u32; 2] {
        [if self.parted { 3 * self.size[0] } else { self.size[0] }, self.size[1]]
    }

    /// An icon for a list, with the colours of [`TextureDisplay::fitting`].
    pub fn icon(image: &Image) -> Self {
        const LONGEST: u32 = 96;
        let (grid, display) = (Grid::new(image), TextureDisplay::fitting(image, &Range::of(image)));
        let used = used_part(grid).filter(|_| grid.size[0].min(grid.size[1]) > 4 * LONGEST);
        let (cropped, region) = (used.is_some(), used.unwrap_or(Region::whole(grid)));
        let step = (region.columns.len().max(region.rows.len()) as u32).div_ceil(LONGEST);
        let (size, rgba) = display.rgba(grid, &Region { step, ..region });
        Self { size, parted: false, cropped, rgba }
    }

    /// A picture for a web page. Each pixel is the average of four, so the cost does not grow with the image.
    pub fn for_gallery(image: &Image, range: &Range) -> Self {
        const LONGEST: u32 = 176;
        let (grid, natural, colors) = (Grid::new(image), image.natural_span(), image.channels.color_count());
        let [low, high] = natural.filter(|_| !image.needs_stretching()).unwrap_or_else(|| range.stretch(image));
        let alphas = image.channels.alpha().and_then(|channel| range.channel(channel));
        let [least, greatest] = alphas.unwrap_or_default();
        // Any other fourth channel is data, and must not hide the first three.
        let opacity = natural.filter(|&[none, full]| none <= least && greatest <= full);
        let alpha_span = opacity.unwrap_or([least, greatest]);
        let parted = alphas.is_some() && least < alpha_span[1];
        let display = TextureDisplay {
            channels: std::array::from_fn(|channel| channel < colors + usize::from(parted)),
            // A ramp from zero keeps the hue.
            span: [if colors > 1 { low.min(0.0) } else { low }, high],
            alpha_span: Some(alpha_span),
        };
        // A few bright values would otherwise leave the rest black.
        let lift = image.number == Number::Float && high > 1.0;

        let longest = grid.size[0].max(grid.size[1]).max(LONGEST);
        let size = grid.size.map(|length| (length * LONGEST).div_ceil(longest));
        let (columns, mut rgba) = (spread(2 * size[0], grid.size[0]), Vec::<[u8; 4]>::new());
        for rows in spread(2 * size[1], grid.size[1]).as_chunks().0 {
            let row = average(grid, display, lift, rows, &columns);
            rgba.extend(row.iter().map(|&[r, g, b, a]| [r, g, b, if opacity.is_some() { a } else { 255 }]));
            if parted {
                rgba.extend(row.iter().map(|&[r, g, b, _]| [r, g, b, 255]));
                rgba.extend(row.iter().map(|&[.., a]| [a, a, a, 255]));
            }
        }
        Self { size, parted, cropped: false, rgba: rgba.into_flattened() }
    }
}
