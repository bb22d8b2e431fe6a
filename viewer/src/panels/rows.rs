//! Scrolls through rows of one height. It keeps the position itself, as egui's offsets are too coarse for a million rows.

use std::ops::Range;

use egui::{Rect, Sense, Ui, pos2, vec2};

pub const ROW: f32 = 17.0;
/// The width of the scroll bar.
pub const BAR: f32 = 10.0;
const SHORTEST_THUMB: f32 = 24.0;

#[derive(Default)]
pub struct Rows {
    /// The row that is at the top.
    top: f64,
}

impl Rows {
    /// Brings a row into sight, with a few around it.
    pub fn reveal(&mut self, row: usize, area: Rect) {
        let (row, page) = (row as f64, f64::from(area.height() / ROW));
        let margin = (page / 4.0).min(3.0);
        self.top = self.top.min(row - margin).max(row + 1.0 + margin - page);
    }

    /// Follows the wheel and the bar, which it paints at the right of `area`. Gives the rows in sight.
    pub fn scroll(&mut self, ui: &Ui, area: Rect, rows: usize) -> Range<usize> {
        let (page, count) = (f64::from(area.height() / ROW), rows as f64);
        let (last_top, track) = ((count - page).max(0.0), area.with_min_x(area.right() - BAR));
        if ui.rect_contains_pointer(area) {
            self.top -= f64::from(ui.input(|input| input.smooth_scroll_delta.y) / ROW);
        }
        let thumb = (track.height() * (page / count.max(page)) as f32).max(SHORTEST_THUMB);
        let travel = (track.height() - thumb).max(1.0);
        let bar = ui.interact(track, ui.id().with("bar"), Sense::CLICK | Sense::DRAG);
        if let Some(pointer) = bar.interact_pointer_pos() {
            self.top = last_top * f64::from((pointer.y - track.top() - thumb / 2.0) / travel);
        }
        self.top = self.top.clamp(0.0, last_top);
        if last_top > 0.0 {
            let top = pos2(track.left() + 2.0, track.top() + travel * (self.top / last_top) as f32);
            let color = ui.style().interact(&bar).bg_fill;
            ui.painter().rect_filled(Rect::from_min_size(top, vec2(BAR - 2.0, thumb)), 2.0, color);
        }
        (self.top as usize).min(rows)..(self.top as usize + page as usize + 2).min(rows)
    }

    pub fn place(&self, area: Rect, row: usize) -> Rect {
        let top = area.top() + (row as f64 - self.top) as f32 * ROW;
        Rect::from_x_y_ranges(area.left()..=area.right() - BAR, top..=top + ROW)
    }
}
