//! `glXUseXFont` makes its display lists inside the driver, where no hook sees them. So we draw the same glyphs, and
//! record the calls that the GLX specification says it stands for (section 3.3.12).

use std::ffi::c_void;

use crate::{context::Context, record::glyphs::Glyph};

const XY_PIXMAP: i32 = 1;

/// `XCharStruct`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Metrics {
    left: i16,
    right: i16,
    advance: i16,
    ascent: i16,
    descent: i16,
    attributes: u16,
}

/// The start of `XFontStruct`.
#[repr(C)]
struct Font {
    extensions: *mut c_void,
    id: usize,
    direction: u32,
    columns: [u32; 2],
    rows: [u32; 2],
    unused: [u32; 3],
    properties: *mut c_void,
    smallest: Metrics,
    largest: Metrics,
    each: *const Metrics,
}

mod xlib {
    use crate::linux::fonts::Font;

    real_functions! {
        |name| crate::linux::real::from_library(c"libX11.so.6", name);
        fn XQueryFont(display: usize, font: usize) -> *mut Font;
        fn XFreeFontInfo(names: usize, info: *mut Font, count: i32) -> i32;
        fn XDefaultRootWindow(display: usize) -> usize;
        fn XCreatePixmap(display: usize, drawable: usize, width: u32, height: u32, depth: u32) -> usize;
        fn XFreePixmap(display: usize, pixmap: usize) -> i32;
        fn XCreateGC(display: usize, drawable: usize, mask: usize, values: usize) -> usize;
        fn XFreeGC(display: usize, graphics: usize) -> i32;
        fn XSetFont(display: usize, graphics: usize, font: usize) -> i32;
        fn XSetForeground(display: usize, graphics: usize, pixel: usize) -> i32;
        fn XFillRectangle(display: usize, drawable: usize, graphics: usize, x: i32, y: i32, width: u32, height: u32) -> i32;
        fn XDrawString16(display: usize, drawable: usize, graphics: usize, x: i32, y: i32, text: *const u8, len: i32) -> i32;
        fn XGetImage(display: usize, drawable: usize, x: i32, y: i32, width: u32, height: u32, planes: usize, format: i32) -> usize;
        fn XGetPixel(image: usize, x: i32, y: i32) -> usize;
        fn XDestroyImage(image: usize) -> i32;
    }
}

impl Font {
    /// `None` for a character that the font lacks.
    fn metrics(&self, character: u32) -> Option<Metrics> {
        let (row, column) = if self.rows == [0, 0] { (0, character) } else { (character >> 8, character & 0xFF) };
        let within = |value, [first, last]: [u32; 2]| (first..=last).contains(&value).then(|| value - first);
        let at = within(row, self.rows)? * (self.columns[1] - self.columns[0] + 1) + within(column, self.columns)?;
        // SAFETY: the array is null, or has an entry for each row and column.
        Some(if self.each.is_null() { self.smallest } else { unsafe { *self.each.add(at as usize) } })
    }
}

/// A glyph as a tight bitmap, bottom row first.
unsafe fn draw(display: usize, font: usize, character: u32, metrics: Metrics, [width, height]: [u32; 2]) -> Vec<u8> {
    let mut bitmap = vec![0; (width.div_ceil(8) * height) as usize];
    // SAFETY: the display and the font are the program's, and all else is made and freed here.
    unsafe {
        let pixmap = xlib::XCreatePixmap(display, xlib::XDefaultRootWindow(display), width, height, 1);
        let graphics = xlib::XCreateGC(display, pixmap, 0, 0);
        xlib::XFillRectangle(display, pixmap, graphics, 0, 0, width, height);
        xlib::XSetForeground(display, graphics, 1);
        xlib::XSetFont(display, graphics, font);
        let (x, y, text) = (-i32::from(metrics.left), metrics.ascent.into(), (character as u16).to_be_bytes());
        xlib::XDrawString16(display, pixmap, graphics, x, y, text.as_ptr(), 1);
        let image = xlib::XGetImage(display, pixmap, 0, 0, width, height, 1, XY_PIXMAP);
        if image != 0 {
            for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
                let set = xlib::XGetPixel(image, x as i32, (height - 1 - y) as i32) != 0;
                bitmap[(y * width.div_ceil(8) + x / 8) as usize] |= u8::from(set) << (7 - x % 8);
            }
            xlib::XDestroyImage(image);
        }
        xlib::XFreeGC(display, graphics);
        xlib::XFreePixmap(display, pixmap);
    }
    bitmap
}

/// Records the lists that a `glXUseXFont` has just made.
pub fn record_lists(context: &mut Context, display: usize, font: usize, first: u32, count: u32, base: u32) {
    // SAFETY: the driver has just asked about the same font.
    let Some(info) = (unsafe { xlib::XQueryFont(display, font).as_mut() }) else { return };
    for offset in 0..count {
        let found = info.metrics(first + offset);
        let metrics = found.unwrap_or(info.largest);
        let size = [metrics.right - metrics.left, metrics.ascent + metrics.descent];
        let size =
            if found.is_some() && size.iter().all(|&side| side > 0) { size.map(|side| side as u32) } else { [0; 2] };
        // SAFETY: as above.
        let bits =
            if size == [0; 2] { Vec::new() } else { unsafe { draw(display, font, first + offset, metrics, size) } };
        let (origin, advance) = ([-metrics.left, metrics.descent - 1].map(f32::from), [metrics.advance.into(), 0.0]);
        Glyph { size, origin, advance, bits }.record(context, base + offset);
    }
    // SAFETY: it came from XQueryFont.
    unsafe { xlib::XFreeFontInfo(0, info, 1) };
}
