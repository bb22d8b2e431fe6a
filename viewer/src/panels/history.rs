//! The calls of the frame that changed one pixel.

use egui::{Align2, Color32, FontId, ProgressBar, Rect, ScrollArea, Sense, Ui, Vec2, vec2};
use glreel_session::view::{CallList, HistoryUpdate, PickedPixel, Selection, Texel};
use glreel_stream::CallNumber;

const ROW: f32 = 36.0;

#[derive(Default)]
pub struct PixelHistory {
    picked: Option<PickedPixel>,
    title: Option<String>,
    changes: Vec<(Option<CallNumber>, Option<Texel>)>,
    calls_done: usize,
    end: Option<Result<(), String>>,
}

impl PixelHistory {
    pub fn of(picked: Option<PickedPixel>, title: Option<String>) -> Self {
        Self { picked, title, ..Self::default() }
    }

    pub fn take(&mut self, picked: PickedPixel, update: HistoryUpdate) {
        match update {
            _ if self.picked != Some(picked) => {}
            HistoryUpdate::Progress(calls) => self.calls_done = calls,
            // A search that starts afresh begins with the frame's start.
            HistoryUpdate::Change(None, texel) => (self.changes, self.end) = (vec![(None, texel)], None),
            HistoryUpdate::Change(call, texel) => self.changes.push((call, texel)),
            HistoryUpdate::End(end) => self.end = Some(end),
        }
    }

    /// Ends a search that is still running, because its worker has gone.
    pub fn interrupt(&mut self) {
        self.end.get_or_insert_with(|| Err("The search stopped, as the replay has crashed.".to_owned()));
    }

    pub fn show(&self, ui: &mut Ui, list: Option<&CallList>, selection: &mut Selection) {
        let (Some(title), Some(picked), Some(list)) = (&self.title, &self.picked, list) else {
            ui.weak("Click a pixel to list the calls of the frame that changed it.");
            return;
        };
        ui.strong(title);
        match &self.end {
            None => ui.add(ProgressBar::new(self.calls_done as f32 / list.rows().len() as f32).desired_height(14.0)),
            Some(Ok(())) if self.changes.len() > 1 => ui.weak("These calls changed it. Click one to go there."),
            Some(Ok(())) => ui.weak("No call of this frame changed it."),
            Some(Err(reason)) => ui.colored_label(super::WARNING, reason),
        };
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW, self.changes.len(), |ui, in_sight| {
            for (call, texel) in &self.changes[in_sight] {
                let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::CLICK);
                let (painter, visuals) = (ui.painter_at(row), ui.visuals());
                if call.is_some() && *call == selection.call {
                    painter.rect_filled(row, 2.0, visuals.selection.bg_fill);
                }
                if let Some(&Texel { color: [red, green, blue], .. }) = texel.as_ref() {
                    let swatch = Rect::from_min_size(row.min, Vec2::splat(ROW)).shrink(4.0);
                    painter.rect_filled(swatch.expand(1.0), 0.0, Color32::GRAY);
                    painter.rect_filled(swatch, 0.0, Color32::from_rgb(red, green, blue));
                }
                let cause = match call.and_then(|call| Some((call, list.position(Some(call))?))) {
                    Some((call, at)) => format!("{call} {}", super::calls::brief(list.line(at))),
                    None => "at the frame's start".to_owned(),
                };
                let value = texel.as_ref().map_or("the image has no such pixel", |texel| &texel.text);
                for (y, text, color) in
                    [(3.0, &*cause, visuals.strong_text_color()), (19.0, value, visuals.text_color())]
                {
                    let corner = row.min + vec2(ROW + 2.0, y);
                    painter.text(corner, Align2::LEFT_TOP, text, FontId::proportional(12.0), color);
                }
                if response.on_hover_text(format!("{cause}\n{value}")).clicked() && call.is_some() {
                    (selection.call, selection.image) = (*call, Some(picked.image.clone()));
                }
            }
        });
    }
}
