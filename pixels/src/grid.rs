//! An image's rows as files and screens have them: from the top, and folded if there is one very long row.

use crate::image::Image;

/// A longer row can only be a buffer texture's. Image viewers refuse or crawl on such widths.
const WIDEST: u32 = 32768;
const FOLDED_WIDTH: u32 = 4096;

#[derive(Clone, Copy)]
pub struct Grid<'a> {
    pub image: &'a Image,
    /// Width and height, which differ from the image's if it is folded.
    pub size: [u32; 2],
}

impl<'a> Grid<'a> {
    pub fn new(image: &'a Image) -> Self {
        let size = match image.size {
            [width, 1] if width > WIDEST => [FOLDED_WIDTH, width.div_ceil(FOLDED_WIDTH)],
            size => size,
        };
        Self { image, size }
    }

    pub fn folded_width(self) -> Option<u32> {
        (self.size != self.image.size).then_some(self.size[0])
    }

    /// `y` counts from the top. The last row of a folded image may be short.
    pub fn row(self, y: usize) -> &'a [u8] {
        match self.folded_width() {
            Some(width) => self.image.bytes.chunks(width as usize * self.image.pixel_bytes()).nth(y).unwrap_or(&[]),
            None => self.image.row(y as u32),
        }
    }

    /// Replaces `values` with those of some pixels of a row. The pixels that a short row lacks are 0.
    pub fn decode_columns(self, y: usize, columns: &[usize], values: &mut Vec<f64>) {
        let (row, size) = (self.row(y), self.image.pixel_bytes());
        let mut picked = vec![0; columns.len() * size];
        for (pixel, x) in picked.chunks_exact_mut(size).zip(columns) {
            if let Some(source) = row.get(x * size..(x + 1) * size) {
                pixel.copy_from_slice(source);
            }
        }
        self.image.element.decode(&picked, values);
    }
}
