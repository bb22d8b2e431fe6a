//! The list of a frame's calls. It paints only the rows in sight.

use std::sync::Arc;

use egui::{Align2, Color32, Label, RichText, ScrollArea, Sense, TopBottomPanel, Ui, pos2, vec2};
use glreel_session::view::{CallList, Finding, Selection};
use glreel_stream::CallNumber;

use super::rows::{BAR, Rows};
use super::{CODE, ERROR, HEADING, WARNING};
use crate::filter::{Filter, Kind};
use crate::navigation::Navigation;

const INDENT: f32 = 12.0;
/// Deeper groups are not indented further, which would leave no room for the text.
const DEEPEST: u16 = 12;

#[derive(Default)]
pub struct Calls {
    pub filter: Filter,
    /// What `visible` was worked out from.
    filtered: Option<(Arc<CallList>, Filter)>,
    visible: Vec<usize>,
    rows: Rows,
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

pub fn numbered(list: &CallList, row: usize) -> String {
    format!("{} {}", list.rows()[row].call, list.line(row))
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
        // An edit may add calls that share a number, and a step back passes them all.
        let reached = self.visible[..=position.min(self.visible.len() - 1)].iter().map(|&row| list.rows()[row].call);
        let own = list.rows()[selected].call;
        selection.call = reached.rev().find(|&call| rows > 0 || call != own).or(Some(own));
    }

    pub fn step_draws(list: &CallList, selection: &mut Selection, draws: isize) {
        let (Some(selected), rows) = (list.position(selection.call), list.rows()) else { return };
        let reached = match draws {
            0.. => rows[selected + 1..].iter().filter(|row| row.draws).take(draws.unsigned_abs()).last(),
            _ => rows[..selected].iter().rev().filter(|row| row.draws).take(draws.unsigned_abs()).last(),
        };
        selection.call = reached.map(|row| row.call).or(selection.call);
    }

    fn show_filter(&mut self, ui: &mut Ui, list: Option<&Arc<CallList>>) -> bool {
        let before = (self.filter.kind, self.filter.search.clone());
        ui.add_space(4.0);
        let is_entered = ui.horizontal(|ui| {
            for (kind, name) in [(Kind::Calls, "Calls"), (Kind::Draws, "Draws"), (Kind::Findings, "Findings")] {
                ui.selectable_value(&mut self.filter.kind, kind, name);
            }
            if list.is_some_and(|list| list.findings.iter().any(|finding| !finding.is_grave)) {
                let toggle = ui.toggle_value(&mut self.filter.with_legacy, "Legacy");
                toggle.on_hover_text("Marks the calls that the core profile lacks, and counts them as findings");
            }
            let search = super::search_field(ui, &mut self.filter.search, "Text, label or number");
            if std::mem::take(&mut self.wants_search) {
                search.request_focus();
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
            ui.add(Label::new(RichText::new(numbered(list, row)).monospace()).wrap());
            list.finding(row).map(|finding| ui.colored_label(color_of(finding), &finding.text));
        });
    }

    fn show_rows(&mut self, ui: &mut Ui, list: &CallList, selected: Option<usize>, selection: &mut Selection) {
        let area = ui.allocate_space(ui.available_size()).1;
        if let Some(row) = selected.filter(|_| selected != self.revealed || area.height() != self.height) {
            self.rows.reveal(self.visible.partition_point(|&other| other < row), area);
            (self.revealed, self.height) = (selected, area.height());
        }
        let in_sight = self.rows.scroll(ui, area, self.visible.len());
        let text_area = area.with_max_x(area.right() - BAR);
        let (response, painter) =
            (ui.interact(text_area, ui.id().with("rows"), Sense::CLICK), ui.painter_at(text_area));
        let (visuals, rows, digit) = (ui.visuals(), list.rows(), super::digit_width(ui));
        let numbers = 10.0 + digit * rows.last().map_or(0, |row| row.call.to_string().len()) as f32;
        for position in in_sight {
            let (at, line) = (self.visible[position], self.rows.place(area, position));
            let (row, finding) = (rows[at], self.filter.finding(list, at));
            let pointer = response.hover_pos().filter(|pointer| (line.top()..line.bottom()).contains(&pointer.y));
            if selected == Some(at) {
                painter.rect_filled(line, 0.0, visuals.selection.bg_fill);
            } else if pointer.is_some() {
                painter.rect_filled(line, 0.0, visuals.widgets.inactive.bg_fill);
            }
            let write = |x: f32, align, text: &str, color| {
                painter.text(pos2(line.left() + x, line.center().y), align, text, CODE, color);
            };
            let mark = self.filter.suspects.contains(&row.call).then_some(ERROR).or(finding.map(color_of));
            if let Some(color) = mark {
                painter.circle_filled(line.left_center() + vec2(4.0, 0.0), 3.0, color);
            }
            write(numbers, Align2::RIGHT_CENTER, &row.call.to_string(), visuals.weak_text_color());
            let start = numbers + 4.0 + INDENT * f32::from(row.depth.min(DEEPEST) + 1);
            let folds = list.opens_group(at) && self.filter.search.is_empty();
            if folds {
                let arrow = if self.filter.folded.contains(&at) { "⏵" } else { "⏷" };
                write(start - 1.0, Align2::RIGHT_CENTER, arrow, visuals.text_color());
            }
            let color = match mark {
                Some(ERROR) if selected != Some(at) => ERROR,
                _ if row.is_heading => HEADING,
                _ if row.draws => Color32::WHITE,
                _ => Color32::from_gray(165),
            };
            let room = ((area.width() - start) / digit) as usize + 1;
            let text = if row.is_heading { list.line(at).to_owned() } else { brief(list.line(at)) };
            write(start, Align2::LEFT_CENTER, &String::from_iter(text.chars().take(room)), color);
            match pointer.filter(|_| response.clicked() || response.secondary_clicked()) {
                Some(pointer) if folds && (pointer.x < line.left() + start || response.double_clicked()) => {
                    _ = self.filter.folded.remove(&at) || self.filter.folded.insert(at);
                    ui.ctx().request_repaint();
                }
                Some(_) => selection.call = Some(row.call),
                None => {}
            }
        }
        response.context_menu(|ui| {
            if let Some(row) = selected {
                super::copy_button(ui, "Copy the call", || numbered(list, row));
            }
            super::copy_button(ui, "Copy the listed calls", || {
                self.visible.iter().map(|&row| numbered(list, row) + "\n").collect()
            });
        });
    }

    pub fn show(&mut self, ui: &mut Ui, list: Option<&Arc<CallList>>, navigation: &mut Navigation) {
        let is_entered = self.show_filter(ui, list);
        ui.separator();
        let Some(list) = list else { return ui.take_available_space() };
        self.refilter(list);
        let number = self.filter.search.trim().parse().ok().map(CallNumber);
        if let Some(call) = number.filter(|&call| list.position(Some(call)).is_none()) {
            ui.weak(format!("This frame has no call {call}. Enter looks for it in the others."));
        }
        if is_entered {
            navigation.go_to = number.or_else(|| Some(list.rows()[*self.visible.first()?].call));
            // A number leads to one call, which is best seen among its neighbours.
            self.filter.search.retain(|_| number.is_none());
        }
        let selection = &mut navigation.selection;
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
