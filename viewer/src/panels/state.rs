//! The shadow state, with what has changed since the call that was shown before.

use egui::{Label, RichText, ScrollArea, Sense, TextStyle, Ui};
use glreel_session::view::{CallDetails, ObjectState, StateTable, StateValue};
use rustc_hash::FxHashMap;

use super::{CHANGED, HEADING};
use crate::values::{self, ValueLine};

const INDENT: f32 = 10.0;

enum Line {
    Object {
        is_open: bool,
        changes: usize,
    },
    /// The heading of the section that starts with this value.
    Section(usize),
    Value(usize, ValueLine),
}

#[derive(Default)]
pub struct State {
    search: String,
    with_initial: bool,
    only_changed: bool,
    /// The objects that the user has opened or closed, by title.
    opened: FxHashMap<String, bool>,
    /// The lines as they were last laid out, each with the position of its object.
    lines: Option<Vec<(usize, Line)>>,
    /// The characters that a line had room for.
    width: usize,
}

impl State {
    pub fn invalidate(&mut self) {
        self.lines = None;
    }

    fn lay_out(&self, table: &StateTable) -> Vec<(usize, Line)> {
        let search = self.search.trim().to_lowercase();
        let holds = |text: &str| search.is_empty() || text.to_lowercase().contains(&search);
        let mut lines = Vec::new();
        for (at, object) in table.objects.iter().enumerate() {
            let changes = table.values(object).filter(|value| value.was.is_some()).count();
            let is_named = holds(&object.title) || holds(&object.summary);
            let is_wanted = |(_, value): &(usize, &StateValue)| {
                let is_plain = !self.only_changed && (!value.is_initial || self.with_initial || !is_named);
                let texts = [&value.name, &value.section, &value.text];
                (value.was.is_some() || is_plain) && (is_named || texts.into_iter().any(|text| holds(text)))
            };
            let mut values = table.values(object).enumerate().filter(is_wanted).peekable();
            if values.peek().is_none() && !(is_named && (!self.only_changed || object.is_new)) {
                continue;
            }
            let by_itself = at == 0 || changes > 0 || !search.is_empty();
            let is_open = self.opened.get(&object.title).copied().unwrap_or(by_itself);
            lines.push((at, Line::Object { is_open, changes }));
            let mut section = "";
            for (position, value) in values.filter(|_| is_open) {
                if std::mem::replace(&mut section, &value.section) != value.section {
                    lines.push((at, Line::Section(position)));
                }
                lines
                    .extend(values::lines(value, self.width).into_iter().map(|line| (at, Line::Value(position, line))));
            }
        }
        lines
    }

    fn show_line(&mut self, ui: &mut Ui, table: &StateTable, object: &ObjectState, line: &Line) -> bool {
        let (indent, text) = match *line {
            Line::Object { is_open, changes } => {
                let text = format!("{} {}  {}", if is_open { "⏷" } else { "⏵" }, object.title, object.summary);
                let color = if changes > 0 || object.is_new { CHANGED } else { ui.visuals().strong_text_color() };
                (0.0, RichText::new(text).monospace().color(color))
            }
            Line::Section(first) => {
                (INDENT, RichText::new(&table.value(object, first).section).monospace().color(HEADING))
            }
            Line::Value(position, ref line) => (2.0 * INDENT, super::value_text(table.value(object, position), line)),
        };
        let label = ui.horizontal(|ui| {
            ui.add_space(indent);
            let label = ui
                .add(Label::new(text.clone()).extend().selectable(matches!(line, Line::Value(..))).sense(Sense::CLICK));
            if label.rect.right() > ui.clip_rect().right() { label.on_hover_text(text) } else { label }
        });
        if let Line::Value(position, _) = *line {
            super::copy_menu(&label.inner, || values::whole(table.value(object, position)));
        }
        let Line::Object { is_open, .. } = *line else { return false };
        label.inner.clicked().then(|| self.opened.insert(object.title.clone(), !is_open)).is_some()
    }

    pub fn show(&mut self, ui: &mut Ui, details: &CallDetails) {
        let mut is_stale = super::search_field(ui, &mut self.search, "Search names, values and labels").changed();
        let width = super::characters_in(ui, 2.0 * INDENT);
        if std::mem::replace(&mut self.width, width) != width {
            self.invalidate();
        }
        ui.horizontal_wrapped(|ui| {
            is_stale |= ui.checkbox(&mut self.with_initial, "Initial values").changed();
            if let Some(since) = details.since {
                let text = RichText::new(format!("Only what differs from call {since}")).color(CHANGED);
                is_stale |= ui.checkbox(&mut self.only_changed, text).changed();
            }
        });
        let table = &details.objects;
        let lines = self.lines.take().unwrap_or_else(|| self.lay_out(table));
        let height = ui.text_style_height(&TextStyle::Monospace).ceil() + 1.0;
        (ui.spacing_mut().interact_size.y, ui.spacing_mut().item_spacing.y) = (height, 1.0);
        ScrollArea::both().auto_shrink(false).show_rows(ui, height, lines.len(), |ui, in_sight| {
            for (object, line) in &lines[in_sight] {
                is_stale |= self.show_line(ui, table, &table.objects[*object], line);
            }
        });
        if is_stale {
            ui.ctx().request_repaint();
        } else {
            self.lines = Some(lines);
        }
    }
}
