//! A table that asks only for the rows in sight, so its length costs nothing.

use std::ops::Range;

use egui::{Align2, Color32, Rect, ScrollArea, Sense, Ui, pos2, vec2};

use super::rows::{BAR, ROW, Rows};
use super::{CODE, ERROR, HEADING};

#[derive(Default)]
pub struct Table {
    rows: Rows,
    /// The widest cell of each column so far, in characters. It only grows, so the columns keep still while scrolling.
    widths: Vec<usize>,
    headings: Vec<String>,
    pub selected: Option<usize>,
}

/// Spreadsheets take a line of cells with tabs between them.
fn as_text(headings: &[String], rows: Range<usize>, cells: &dyn Fn(usize) -> Vec<String>) -> String {
    std::iter::once(headings.to_vec()).chain(rows.map(cells)).map(|cells| cells.join("\t") + "\n").collect()
}

impl Table {
    /// Fills the rest of the panel, and gives the rows in sight. The first cell of a row names it.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        headings: Vec<String>,
        count: usize,
        cells: &dyn Fn(usize) -> Vec<String>,
    ) -> Range<usize> {
        if self.headings != headings {
            self.widths = headings.iter().map(|heading| heading.chars().count()).collect();
            self.headings = headings;
        }
        self.selected.take_if(|row| *row >= count);
        let whole = ui.available_rect_before_wrap();
        let area = whole.with_min_y(whole.top() + ROW + 2.0).with_max_y(whole.bottom() - BAR - 4.0);
        let in_sight = self.rows.scroll(ui, area, count);
        let lines = Vec::from_iter(in_sight.clone().map(cells));
        for line in &lines {
            self.widths.iter_mut().zip(line).for_each(|(width, cell)| *width = cell.chars().count().max(*width));
        }
        let (digit, room) = (super::digit_width(ui), whole.width() - BAR);
        let ends = Vec::from_iter(self.widths.iter().scan(0.0, |end, &width| {
            *end += digit * (width + 2) as f32;
            Some(*end - digit)
        }));
        ScrollArea::horizontal().max_width(room).auto_shrink(false).show(ui, |ui| {
            let size = vec2(ends.last().map_or(room, |end| room.max(end + digit)), area.bottom() - whole.top());
            let (content, response) = ui.allocate_exact_size(size, Sense::CLICK);
            let write = |clip: Rect, line: Rect, cells: &[String], color: &dyn Fn(usize, &str) -> Color32| {
                for (at, (cell, end)) in cells.iter().zip(&ends).enumerate() {
                    let corner = pos2(content.left() + end, line.center().y);
                    ui.painter_at(clip).text(corner, Align2::RIGHT_CENTER, cell, CODE, color(at, cell));
                }
            };
            write(whole, whole.with_max_y(whole.top() + ROW), &self.headings, &|_, _| HEADING);
            let (visuals, pointer) = (ui.visuals(), response.interact_pointer_pos());
            for (row, cells) in in_sight.clone().zip(&lines) {
                let line = self.rows.place(area, row);
                if pointer.is_some_and(|pointer| line.intersect(area).contains(pointer)) {
                    self.selected = Some(row);
                }
                let fill = if row % 2 == 0 { visuals.faint_bg_color } else { Color32::TRANSPARENT };
                let fill = if self.selected == Some(row) { visuals.selection.bg_fill } else { fill };
                ui.painter_at(area).rect_filled(line, 0.0, fill);
                write(area, line, cells, &|column, cell| match column {
                    0 => visuals.weak_text_color(),
                    _ if cell.contains("NaN") || cell.contains("inf") => ERROR,
                    _ => visuals.text_color(),
                });
            }
            response.context_menu(|ui| {
                if let Some(row) = self.selected {
                    super::copy_button(ui, "Copy the row", || cells(row).join("\t"));
                }
                super::copy_button(ui, "Copy the rows in sight", || as_text(&self.headings, in_sight.clone(), cells));
            });
        });
        in_sight
    }
}
