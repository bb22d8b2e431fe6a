//! The list of a frame's calls. It paints only the rows in sight, and scrolls by itself, since egui's offsets are too
//! coarse for a million rows.

use std::sync::Arc;

use egui::{Align2, Color32, Label, Rect, RichText, ScrollArea, Sense, TextEdit, TopBottomPanel, Ui, pos2, vec2};
use glreel_session::view::{CallList, Finding, Selection};

use super::{CODE, ERROR, HEADING, WARNING};
use crate::filter::{Filter, Kind};

const ROW: f32 = 17.0;
const BAR: f32 = 10.0;
const SHORTEST_THUMB: f32 = 24.0;
const INDENT: f32 = 12.0;
/// Deeper groups are not indented further, which would leave no room for the text.
const DEEPEST: u16 = 12;

#[derive(Default)]
pub struct Calls {
    filter: Filter,
    /// What `visible` was worked out from.
    filtered: Option<(Arc<CallList>, Filter)>,
    visible: Vec<usize>,
    /// The position in `visible` that is at the top.
    top: f64,
    /// The selection that was last brought into sight.
    revealed: Option<usize>,
    height: f32,
    pub wants_search: bool,
}

fn color_of(finding: &Finding) -> Color32 {
    if finding.is_grave { ERROR } else { WARNING }
}

/// A call without the names of its parameters, which would leave a narrow list no room for their values.
pub fn brief(line: &str) -> String {
    let (arguments, texts) = line.split_at(line.find('"').unwrap_or(line.len()));
    let unnamed = |piece| match str::strip_suffix(piece, " = ") {
        Some(named) if !named.ends_with(')') => named.trim_end_matches(|it: char| it.is_alphanumeric() || it == '_'),
        _ => piece,
    };
    arguments.split_inclusive(" = ").map(unnamed).chain([texts]).collect()
}

impl Calls {
    fn refilter(&mut self, list: &Arc<CallList>) {
        if self.filtered.as_ref().is_none_or(|(old, _)| !Arc::ptr_eq(old, list)) {
            self.filter.folded.clear();
            (self.filtered, self.revealed) = (None, None);
        }
        if self.filtered.as_ref().is_none_or(|(_, filter)| *filter != self.filter) {
            self.visible = self.filter.visible(list);
            self.filtered = Some((list.clone(), self.filter.clone()));
        }
    }

    /// Moves the selection over the rows that are listed.
    pub fn step(&mut self, list: &Arc<CallList>, selection: &mut Selection, rows: isize) {
        self.refilter(list);
        let Some(selected) = list.position(selection.call).filter(|_| rows != 0 && !self.visible.is_empty()) else {
            return;
        };
        let position = match self.visible.binary_search(&selected) {
            Err(next) if rows > 0 => next.saturating_add_signed(rows - 1),
            Ok(position) | Err(position) => position.saturating_add_signed(rows),
        };
        selection.call = Some(list.rows()[self.visible[position.min(self.visible.len() - 1)]].call);
    }

    pub fn step_draws(list: &CallList, selection: &mut Selection, draws: isize) {
        let (Some(selected), rows) = (list.position(selection.call), list.rows()) else { return };
        let reached = match draws {
            0.. => rows[selected + 1..].iter().filter(|row| row.draws).take(draws.unsigned_abs()).last(),
            _ => rows[..selected].iter().rev().filter(|row| row.draws).take(draws.unsigned_abs()).last(),
        };
        selection.call = reached.map(|row| row.call).or(selection.call);
    }

    fn show_filter(&mut self, ui: &mut Ui) -> bool {
        let before = (self.filter.kind, self.filter.search.clone());
        ui.add_space(4.0);
        let is_entered = ui.horizontal(|ui| {
            for (kind, name) in [(Kind::Calls, "Calls"), (Kind::Draws, "Draws"), (Kind::Findings, "Findings")] {
                ui.selectable_value(&mut self.filter.kind, kind, name);
            }
            let search = TextEdit::singleline(&mut self.filter.search).hint_text("Search text or call number");
            let search = ui.add(search.desired_width(f32::INFINITY));
            if std::mem::take(&mut self.wants_search) {
                search.request_focus();
            }
            if search.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Escape)) {
                self.filter.search.clear();
            }
            search.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter))
        });
        if (before.0, &before.1) != (self.filter.kind, &self.filter.search) {
            self.revealed = None;
        }
        is_entered.inner
    }

    fn show_selected(&self, ui: &mut Ui, list: &CallList, selected: Option<usize>) {
        ui.weak(format!("{} of the frame's {} calls are listed", self.visible.len(), list.rows().len()));
        let Some(row) = selected else { return };
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let text = format!("{} {}", list.rows()[row].call, list.line(row));
            ui.add(Label::new(RichText::new(text).monospace()).wrap());
            list.finding(row).map(|finding| ui.colored_label(color_of(finding), &finding.text));
        });
    }

    fn scroll(&mut self, ui: &Ui, area: Rect, selected: Option<usize>) {
        let (page, count) = (f64::from(area.height() / ROW), self.visible.len() as f64);
        let (last_top, track) = ((count - page).max(0.0), area.with_min_x(area.right() - BAR));
        if let Some(row) = selected.filter(|_| selected != self.revealed || area.height() != self.height) {
            let position = self.visible.partition_point(|&other| other < row) as f64;
            let margin = (page / 4.0).min(3.0);
            self.top = self.top.min(position - margin).max(position + 1.0 + margin - page);
            (self.revealed, self.height) = (selected, area.height());
        }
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
    }

    fn show_rows(&mut self, ui: &mut Ui, list: &CallList, selected: Option<usize>, selection: &mut Selection) {
        let area = ui.allocate_space(ui.available_size()).1;
        self.scroll(ui, area, selected);
        let area = area.with_max_x(area.right() - BAR);
        let (response, painter) = (ui.interact(area, ui.id().with("rows"), Sense::CLICK), ui.painter_at(area));
        let (visuals, rows) = (ui.visuals(), list.rows());
        let digit = ui.fonts_mut(|fonts| fonts.glyph_width(&CODE, '0'));
        let numbers = 10.0 + digit * rows.last().map_or(0, |row| row.call.to_string().len()) as f32;
        let in_sight = self.visible.iter().skip(self.top as usize).take((area.height() / ROW) as usize + 2);
        for (place, &at) in in_sight.enumerate() {
            let (row, top) = (rows[at], area.top() + (place as f32 - self.top.fract() as f32) * ROW);
            let line = Rect::from_x_y_ranges(area.x_range(), top..=top + ROW);
            let pointer = response.hover_pos().filter(|pointer| (top..top + ROW).contains(&pointer.y));
            if selected == Some(at) {
                painter.rect_filled(line, 0.0, visuals.selection.bg_fill);
            } else if pointer.is_some() {
                painter.rect_filled(line, 0.0, visuals.widgets.inactive.bg_fill);
            }
            let write = |x: f32, align, text: &str, color| {
                painter.text(pos2(line.left() + x, line.center().y), align, text, CODE, color);
            };
            if let Some(finding) = list.finding(at) {
                painter.circle_filled(line.left_center() + vec2(4.0, 0.0), 3.0, color_of(finding));
            }
            write(numbers, Align2::RIGHT_CENTER, &row.call.to_string(), visuals.weak_text_color());
            let start = numbers + 4.0 + INDENT * f32::from(row.depth.min(DEEPEST) + 1);
            let folds = list.opens_group(at) && self.filter.search.is_empty();
            if folds {
                let arrow = if self.filter.folded.contains(&at) { "⏵" } else { "⏷" };
                write(start - 1.0, Align2::RIGHT_CENTER, arrow, visuals.text_color());
            }
            let color = match list.finding(at) {
                Some(Finding { is_grave: true, .. }) => ERROR,
                _ if row.is_heading => HEADING,
                _ if row.draws => Color32::WHITE,
                _ => Color32::from_gray(165),
            };
            let room = ((area.width() - start) / digit) as usize + 1;
            let text = if row.is_heading { list.line(at).to_owned() } else { brief(list.line(at)) };
            write(start, Align2::LEFT_CENTER, &String::from_iter(text.chars().take(room)), color);
            match pointer.filter(|_| response.clicked()) {
                Some(pointer) if folds && (pointer.x < line.left() + start || response.double_clicked()) => {
                    _ = self.filter.folded.remove(&at) || self.filter.folded.insert(at);
                    ui.ctx().request_repaint();
                }
                Some(_) => selection.call = Some(row.call),
                None => {}
            }
        }
    }

    pub fn show(&mut self, ui: &mut Ui, list: Option<&Arc<CallList>>, selection: &mut Selection) {
        let is_entered = self.show_filter(ui);
        ui.separator();
        let Some(list) = list else { return ui.take_available_space() };
        self.refilter(list);
        if let Some(first) = self.visible.first().filter(|_| is_entered) {
            let numbered = self.filter.search.trim().parse().ok().map(glreel_stream::CallNumber);
            let numbered = numbered.filter(|&call| list.position(Some(call)).is_some());
            selection.call = numbered.or(Some(list.rows()[*first].call));
        }
        let selected = list.position(selection.call);
        if let Some(row) = selected.filter(|_| selected != self.revealed) {
            self.filter.folded.retain(|&group| !list.encloses(group, row));
            self.refilter(list);
        }
        TopBottomPanel::bottom("selected call").exact_height(104.0).frame(egui::Frame::NONE).show_inside(ui, |ui| {
            self.show_selected(ui, list, selected);
        });
        self.show_rows(ui, list, selected, selection);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_names_of_parameters_are_left_out() {
        assert_eq!(super::brief("glF(a = 1, b2 = [2, 3]) = 4"), "glF(1, [2, 3]) = 4");
        assert_eq!(super::brief(r#"glF(a = 1, text = "x = y")"#), r#"glF(1, "x = y")"#);
    }
}
