//! `wglUseFontBitmaps` makes its display lists inside opengl32, where no hook sees them. So we ask GDI for the same
//! glyphs, and record the calls that the function is documented to make.

use std::ptr::null_mut;

use windows_sys::Win32::Foundation::SIZE;
use windows_sys::Win32::Graphics::Gdi::{FIXED, GGO_BITMAP, GLYPHMETRICS, MAT2, OBJ_FONT, TEXTMETRICW};

use super::gdi;
use crate::{context, process, record::glyphs::Glyph};

const ONE: FIXED = FIXED { fract: 0, value: 1 };
const ZERO: FIXED = FIXED { fract: 0, value: 0 };
const IDENTITY: MAT2 = MAT2 { eM11: ONE, eM12: ZERO, eM21: ZERO, eM22: ONE };

/// GDI's bitmaps have the top row first, and pad each row.
fn tight(padded: &[u8], stride: u32, width: u32) -> Vec<u8> {
    let rows = padded.chunks_exact(stride.max(1) as usize).rev();
    rows.flat_map(|row| &row[..width.div_ceil(8) as usize]).copied().collect()
}

/// `None` for a raster font, which has no outlines.
fn of_outline_font(device: usize, character: u32, is_wide: bool) -> Option<Glyph> {
    let (get, mut metrics) =
        (if is_wide { gdi::GetGlyphOutlineW } else { gdi::GetGlyphOutlineA }, GLYPHMETRICS::default());
    // SAFETY: the length is the buffer's.
    let mut get = |len, bits| unsafe { get(device, character, GGO_BITMAP, &mut metrics, len, bits, &IDENTITY) };
    let mut bits = vec![0; usize::try_from(get(0, null_mut())).ok()?];
    let advance = |metrics: &GLYPHMETRICS| [metrics.gmCellIncX, metrics.gmCellIncY].map(f32::from);
    if bits.is_empty() || get(bits.len() as u32, bits.as_mut_ptr()) < 0 {
        return Some(Glyph { advance: advance(&metrics), ..Glyph::default() });
    }
    let GLYPHMETRICS { gmBlackBoxX: width, gmBlackBoxY: height, gmptGlyphOrigin: corner, .. } = metrics;
    let stride = width.div_ceil(32) * 4;
    bits.resize((stride * height) as usize, 0);
    let origin = [-corner.x as f32, (height as i32 - corner.y) as f32];
    Some(Glyph { size: [width, height], origin, advance: advance(&metrics), bits: tight(&bits, stride, width) })
}

/// Draws the character's whole cell.
fn of_raster_font(device: usize, character: u32, is_wide: bool) -> Option<Glyph> {
    let (text, mut font, mut cell) = (character as u16, TEXTMETRICW::default(), SIZE::default());
    let measure = if is_wide { gdi::GetTextExtentPoint32W } else { gdi::GetTextExtentPoint32A };
    // SAFETY: the text is one character, each length is its buffer's, and all that is made is freed here.
    unsafe {
        (gdi::GetTextMetricsW(device, &mut font) != 0 && measure(device, &text, 1, &mut cell) != 0).then_some(())?;
        let (width, height) = (cell.cx as u32, cell.cy as u32);
        let stride = width.div_ceil(16) * 2;
        let mut bits = vec![0; (stride * height) as usize];
        let (canvas, bitmap) =
            (gdi::CreateCompatibleDC(device), gdi::CreateBitmap(cell.cx, cell.cy, 1, 1, bits.as_ptr()));
        gdi::SelectObject(canvas, bitmap);
        gdi::SelectObject(canvas, gdi::GetCurrentObject(device, OBJ_FONT));
        gdi::SetTextColor(canvas, 0xFF_FFFF);
        gdi::SetBkColor(canvas, 0);
        (if is_wide { gdi::TextOutW } else { gdi::TextOutA })(canvas, 0, 0, &text, 1);
        gdi::DeleteDC(canvas);
        gdi::GetBitmapBits(bitmap, bits.len() as i32, bits.as_mut_ptr());
        gdi::DeleteObject(bitmap);
        let (origin, advance) = ([0.0, font.tmDescent as f32], [cell.cx as f32, 0.0]);
        Some(Glyph { size: [width, height], origin, advance, bits: tight(&bits, stride, width) })
    }
}

/// Records the lists that a `wglUseFontBitmaps` has just made.
pub fn record_lists(function: &str, device: usize, first: u32, count: u32, base: u32) {
    let Some(context) = context::current_mut().filter(|context| !context.primitives.is_compiling()) else { return };
    let is_wide = function.ends_with('W');
    for (list, character) in (base..).zip(first..).take(count as usize) {
        match of_outline_font(device, character, is_wide).or_else(|| of_raster_font(device, character, is_wide)) {
            Some(glyph) => glyph.record(context, list),
            None => process::gap(function, "GDI does not give one of its glyphs", "choose a TrueType font"),
        }
    }
}
