//! The calls of the frame that write and read the image that is shown.

use egui::{Label, RichText, ScrollArea, Ui};
use glreel_session::view::{Access, CallList, ImageKey};

use super::{HEADING, WARNING, calls::brief, rows::ROW};
use crate::navigation::Navigation;

pub fn show(ui: &mut Ui, list: &CallList, image: &ImageKey, title: &str, navigation: &mut Navigation) {
    let uses = list.uses_of(&image.object);
    ui.strong(title);
    if uses.is_empty() {
        ui.weak("No call of this frame writes or reads it.");
    } else {
        ui.weak("These calls of the frame write or read it, at any level or layer. Click one to go there.");
    }
    ui.spacing_mut().interact_size.y = ROW;
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW, uses.len(), |ui, in_sight| {
        for &(call, access) in &uses[in_sight] {
            let Some(row) = list.position(Some(call)) else { continue };
            ui.horizontal(|ui| {
                let color = match access {
                    Access::Deletes => super::ERROR,
                    _ if access.writes() => WARNING,
                    _ => HEADING,
                };
                ui.label(RichText::new(format!("{:9}", access.words())).monospace().color(color));
                let number = RichText::new(call.to_string()).monospace();
                let is_selected = list.position(navigation.selection.call) == Some(row);
                if ui.link(if is_selected { number.strong().underline() } else { number }).clicked() {
                    navigation.go_to = Some(call);
                    navigation.open_image(image);
                }
                let group = list.group_of(row).map(|group| format!("{}: ", list.line(group))).unwrap_or_default();
                ui.add(Label::new(format!("{group}{}", brief(list.line(row)))).truncate());
            });
        }
    });
}
