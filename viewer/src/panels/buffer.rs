//! Buffers as tables: typed as the selected draw reads them, or any buffer as rows of a chosen type. Of the latter,
//! only the bytes around the rows in sight are read.

use egui::{ComboBox, DragValue, Ui};
use glreel_session::inputs::Inputs;
use glreel_session::view::{BufferContents, BufferKey, BufferNode, BufferRange, CallDetails, Selection};

use super::{input_table::InputTable, input_table::Source, table::Table};
use crate::layout::{Layout, SCALARS};

/// Bytes are read in whole pages, so that most scrolling needs no new ones.
const PAGE: u64 = 1 << 16;
const MOST_COLUMNS: u64 = 64;

#[derive(Default)]
pub struct BufferPanel {
    /// Whether the user has asked for any buffer, in place of what the draw reads.
    is_raw: bool,
    pub typed: InputTable,
    chosen: Option<BufferKey>,
    layout: Layout,
    contents: Option<BufferContents>,
    table: Table,
}

impl BufferPanel {
    pub fn take(&mut self, contents: BufferContents) {
        self.contents = Some(contents);
    }

    pub fn forget(&mut self) {
        self.contents = None;
    }

    pub fn open_typed(&mut self, source: Source) {
        (self.is_raw, self.typed.source) = (false, source);
    }

    fn open(&mut self, buffer: BufferKey, layout: Layout) {
        (self.chosen, self.layout, self.table) = (Some(buffer), layout, Table::default());
    }

    fn show_controls(&mut self, ui: &mut Ui, buffers: &[BufferNode], node: &BufferNode) {
        ui.horizontal(|ui| {
            ComboBox::from_id_salt("buffer").height(400.0).selected_text(&node.title).show_ui(ui, |ui| {
                for other in buffers {
                    if ui
                        .selectable_label(other.key == node.key, format!("{}, {}", other.title, other.detail))
                        .clicked()
                    {
                        self.open(other.key, Layout { offset: 0, ..self.layout });
                    }
                }
            });
            ui.add(egui::Label::new(&node.detail).truncate());
        });
        ui.horizontal_wrapped(|ui| {
            let Layout { scalar, columns, offset, stride } = &mut self.layout;
            ComboBox::from_id_salt("type").selected_text(scalar.name()).show_ui(ui, |ui| {
                SCALARS.iter().for_each(|&(other, name, _)| _ = ui.selectable_value(scalar, other, name));
            });
            let fields = [
                ("Columns", columns, 1..=MOST_COLUMNS),
                ("Offset", offset, 0..=node.size),
                ("Stride", stride, 0..=PAGE),
            ];
            for (name, value, range) in fields {
                ui.weak(name);
                ui.add(DragValue::new(value).range(range).speed(0.1));
            }
        });
    }

    /// `inputs` is `None` unless a draw is selected, and the inner error is the text to show until they are read.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        details: &CallDetails,
        inputs: Option<Result<&Inputs, String>>,
        selection: &mut Selection,
    ) {
        let typed = inputs.as_ref().filter(|_| !self.is_raw);
        ui.horizontal_wrapped(|ui| {
            self.is_raw |= ui.selectable_label(typed.is_none(), "Any buffer").clicked();
            if let Some(Ok(inputs)) = inputs {
                ui.weak("As the draw reads them");
                self.is_raw &= !self.typed.choose(ui, inputs, typed.is_some(), |_| true);
            }
        });
        ui.separator();
        match typed {
            Some(Ok(inputs)) => self.typed.show(ui, inputs),
            Some(Err(reason)) => _ = ui.weak(reason),
            None => self.show_raw(ui, details, selection),
        }
    }

    fn show_raw(&mut self, ui: &mut Ui, details: &CallDetails, selection: &mut Selection) {
        let chosen = details.buffers.iter().find(|node| Some(node.key) == self.chosen);
        let Some(node) = chosen.or(details.buffers.first()) else {
            return super::notice(ui, "There are no buffers at this call.");
        };
        if let Some(gone) = self.chosen.filter(|_| chosen.is_none()) {
            ui.colored_label(
                super::WARNING,
                format!("There is no buffer {} at this call, so this is another.", gone.name),
            );
        }
        self.show_controls(ui, &details.buffers, node);
        ui.separator();
        let is_current =
            |contents: &&BufferContents| (contents.call, contents.range.buffer) == (details.call, node.key);
        let (contents, layout) = (self.contents.as_ref().filter(is_current), self.layout);
        if let Some(failure) = contents.and_then(|contents| contents.failure.as_ref()) {
            ui.colored_label(super::WARNING, failure);
        }
        let (first, bytes) = contents.map_or((0, &[][..]), |contents| (contents.range.bytes.start, &contents.bytes));
        let offsets = (0..layout.columns).map(|column| format!("+{}", column * layout.scalar.size()));
        let headings = ["row".to_owned(), "offset".to_owned()].into_iter().chain(offsets).collect();
        let in_sight = self.table.show(ui, headings, layout.rows(node.size), &|row| {
            let place = [row.to_string(), layout.bytes_of(row..row + 1).start.to_string()];
            place.into_iter().chain(layout.cells(row, first, bytes)).collect()
        });
        let wanted = layout.bytes_of(in_sight);
        let bytes = (wanted.start / PAGE).saturating_sub(1) * PAGE..(wanted.end / PAGE + 2) * PAGE;
        selection.buffer = Some(BufferRange { buffer: node.key, bytes });
    }
}
