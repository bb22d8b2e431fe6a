//! The calls of the frame that covered one pixel, with those that were rejected.

use egui::{Color32, Frame, Label, RichText, ScrollArea, Sense, Stroke, Ui, UiBuilder, Vec2};
use glreel_session::view::{CallList, HistoryUpdate, PickedPixel};
use glreel_session::{explain::pixel::Touch, real::Real};

use super::{ERROR, WARNING};
use crate::{navigation::Navigation, values};

const SWATCH: f32 = 26.0;
/// The height that a touch is taken to have until it has been shown.
const GUESSED_HEIGHT: f32 = 70.0;

#[derive(Default)]
pub struct PixelHistory {
    picked: Option<PickedPixel>,
    title: Option<String>,
    /// Each with its height, so that those out of sight need no layout.
    touches: Vec<(Touch, f32)>,
    end: Option<Result<(), String>>,
}

/// The values of a touch, a line for each. No number is wider than `width`.
fn describe(touch: &Touch, width: usize) -> String {
    let list = |numbers: &[Real]| match numbers {
        [] => "no such pixel".to_owned(),
        _ => Vec::from_iter(numbers.iter().map(|number| values::rounded(&number.to_string(), width))).join(" "),
    };
    let mut lines = Vec::from_iter(touch.output.as_ref().map(|output| ("output", list(output))));
    // NaN differs from itself, but its text does not.
    if Real::list(&touch.before) == Real::list(&touch.after) {
        lines.push(("stays", list(&touch.after)));
    } else {
        lines.extend([("before", list(&touch.before)), ("after", list(&touch.after))]);
    }
    for (name, values) in [("depth", touch.depth), ("stencil", touch.stencil)] {
        lines.extend(values.map(|[before, after]| {
            (name, if before == after { after.to_string() } else { format!("{before} to {after}") })
        }));
    }
    Vec::from_iter(lines.iter().map(|(name, text)| format!("{name:8}{text}"))).join("\n")
}

fn show_touch(ui: &mut Ui, touch: &Touch, list: &CallList, navigation: &mut Navigation) {
    let ([red, green, blue], swatch) = (touch.color, ui.allocate_space(Vec2::splat(SWATCH)).1);
    ui.painter().rect_filled(swatch, 0.0, Color32::GRAY);
    if touch.rejected.is_some() {
        ui.painter().rect_filled(swatch.shrink(1.0), 0.0, ui.visuals().extreme_bg_color);
        for ends in [[swatch.left_top(), swatch.right_bottom()], [swatch.left_bottom(), swatch.right_top()]] {
            ui.painter().line_segment(ends, Stroke::new(1.5, ERROR));
        }
    } else {
        ui.painter().rect_filled(swatch.shrink(1.0), 0.0, Color32::from_rgb(red, green, blue));
    }
    ui.vertical(|ui| {
        ui.set_width(ui.available_width());
        let group = touch.groups.last().map(|group| format!(" in {group}")).unwrap_or_default();
        ui.add(Label::new(RichText::new(format!("{} {}{group}", touch.call, touch.function)).strong()).truncate());
        if let Some(kind) = touch.rejected {
            ui.colored_label(ERROR, format!("Rejected: {kind}"));
            touch.set_by.into_iter().for_each(|call| super::call_link(ui, call, list, navigation));
        }
        ui.add(Label::new(RichText::new(describe(touch, 6)).monospace()).wrap());
        touch.unavailable.as_ref().map(|what| ui.colored_label(WARNING, format!("Not known: {what}.")));
    });
}

impl PixelHistory {
    pub fn of(picked: Option<PickedPixel>, title: Option<String>) -> Self {
        Self { picked, title, ..Self::default() }
    }

    pub fn take(&mut self, picked: PickedPixel, update: HistoryUpdate) {
        match update {
            _ if self.picked != Some(picked) => {}
            HistoryUpdate::Start => self.restart(),
            HistoryUpdate::Touch(touch) => self.touches.push((*touch, GUESSED_HEIGHT)),
            HistoryUpdate::End(end) => self.end = Some(end),
        }
    }

    pub fn title(&self) -> Option<&str> {
        self.title.as_deref()
    }

    pub fn restart(&mut self) {
        (self.touches, self.end) = Default::default();
    }

    /// Ends a search that is still running, because its worker has gone.
    pub fn interrupt(&mut self) {
        self.end.get_or_insert_with(|| Err("the replay has crashed".to_owned()));
    }

    pub fn show(&mut self, ui: &mut Ui, list: Option<&CallList>, navigation: &mut Navigation) {
        let (Some(title), Some(picked), Some(list)) = (&self.title, &self.picked, list) else {
            ui.weak("Click a pixel to list the calls of the frame that cover it.");
            return;
        };
        ui.strong(title);
        match &self.end {
            None => ui.weak("Replaying the frame…"),
            Some(Ok(())) if self.touches.is_empty() => ui.weak("No call of this frame covers it."),
            Some(Ok(())) => ui.weak("These calls cover it. Click one to go there."),
            Some(Err(reason)) => ui.colored_label(WARNING, format!("The history is not complete: {reason}.")),
        };
        ui.style_mut().interaction.selectable_labels = false;
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for (touch, height) in &mut self.touches {
                let top = ui.cursor().top();
                if top + *height < ui.clip_rect().top() || top > ui.clip_rect().bottom() {
                    ui.add_space(*height);
                    continue;
                }
                let is_selected = navigation.selection.call == Some(touch.call);
                let fill = if is_selected {
                    ui.visuals().selection.bg_fill.gamma_multiply(0.4)
                } else {
                    ui.visuals().faint_bg_color
                };
                let row = ui.scope_builder(UiBuilder::new().id_salt(touch.call).sense(Sense::CLICK), |ui| {
                    Frame::NONE
                        .fill(fill)
                        .inner_margin(4.0)
                        .show(ui, |ui| ui.horizontal_top(|ui| show_touch(ui, touch, list, navigation)));
                });
                *height = ui.cursor().top() - top;
                let exact = || format!("{}\nstored  {}", describe(touch, usize::MAX), touch.stored);
                super::copy_menu(&row.response, exact);
                if row.response.on_hover_ui(|ui| _ = ui.monospace(exact())).clicked() {
                    navigation.go_to = Some(touch.call);
                    navigation.open_image(&picked.image);
                }
            }
        });
    }
}
