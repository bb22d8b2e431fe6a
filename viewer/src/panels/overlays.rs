//! The choice of an overlay for the selected draw, with its legend.

use egui::{Sense, Ui, Vec2};
use glreel_session::overlay::{Mask, Overlay};
use glreel_session::view::{CallDetails, Selection, ShownImage};
use glreel_stream::CallNumber;

use super::WARNING;
use crate::tint::{OVERLAYS, Tint};

#[derive(Default)]
pub struct Overlays {
    latest: Option<(CallNumber, Overlay, Result<Tint, String>)>,
}

/// Steps to the next overlay, and after the last to none.
pub fn step(selection: &mut Selection) {
    let at = OVERLAYS.iter().position(|(overlay, _)| *overlay == selection.overlay).unwrap_or(0);
    selection.overlay = OVERLAYS[(at + 1) % OVERLAYS.len()].0;
}

fn show_legend(ui: &mut Ui, tint: &Tint) {
    ui.weak("Pixels");
    for &(color, meaning, count) in tint.legend.iter().filter(|class| tint.legend.len() <= 2 || class.2 > 0) {
        let swatch = ui.allocate_exact_size(Vec2::splat(10.0), Sense::hover()).0;
        ui.painter().rect_filled(swatch, 0.0, color);
        ui.label(format!("{meaning}: {count}"));
    }
}

impl Overlays {
    pub fn take(&mut self, call: CallNumber, overlay: Overlay, mask: Result<Mask, String>) {
        self.latest = Some((call, overlay, mask.map(|mask| Tint::of(overlay, mask.size, mask.values))));
    }

    /// Gives what is to be laid over the image that is shown. `is_draw` is about the selected call.
    pub fn show(
        &self,
        ui: &mut Ui,
        shown: &ShownImage,
        details: Option<&CallDetails>,
        is_draw: bool,
        selection: &mut Selection,
    ) -> Option<&Tint> {
        ui.horizontal_wrapped(|ui| {
            ui.weak("Overlay");
            OVERLAYS.iter().for_each(|&(overlay, name)| _ = ui.selectable_value(&mut selection.overlay, overlay, name));
        });
        let mut targets = details.into_iter().flat_map(|details| &details.targets);
        let is_target = targets.any(|target| Some(&target.image) == shown.key.as_ref());
        let latest =
            self.latest.as_ref().filter(|latest| (latest.0, Some(latest.1)) == (shown.call, selection.overlay));
        // The line is there even when it is empty, so that the image stays where it is.
        let legend = ui.horizontal(|ui| {
            ui.set_min_height(ui.spacing().interact_size.y);
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
            match latest.map(|latest| &latest.2) {
                _ if selection.overlay.is_none() => {}
                _ if !is_draw => _ = ui.weak("An overlay is of a draw. Left and Right step through the draws."),
                None => _ = ui.weak("Replaying the draw…"),
                Some(Err(reason)) => _ = ui.colored_label(WARNING, format!("There is no overlay: {reason}.")),
                Some(Ok(_)) if !is_target => _ = ui.weak("The draw does not go to this image. T shows its target."),
                Some(Ok(tint)) => {
                    show_legend(ui, tint);
                    return Some(tint);
                }
            }
            None
        });
        legend.inner
    }
}
