//! The dialog that saves the image as it is shown, at its full size and with no overlay.

use std::path::Path;

use egui::{Key, Modal, TextEdit, Ui};
use glreel_pixels::{Grid, Region, TextureDisplay};
use glreel_session::view::Client;

#[derive(Default)]
pub struct SaveDialog {
    /// The path that is being typed, while the dialog is open.
    path: Option<String>,
    failure: Option<String>,
}

fn save(path: &Path, grid: Grid, display: TextureDisplay, is_flipped: bool, client: &Client) -> anyhow::Result<()> {
    let ([width, _], mut rgba) = display.rgba(grid, &Region::whole(grid));
    if is_flipped {
        rgba = Vec::from_iter(rgba.rchunks(4 * width as usize)).concat();
    }
    client.save(path, grid.size, &rgba)
}

impl SaveDialog {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        name: String,
        grid: Grid,
        display: TextureDisplay,
        is_flipped: bool,
        client: &Client,
    ) {
        let is_asked = ui.button("Save PNG").clicked()
            || ui.input_mut(|input| input.consume_key(egui::Modifiers::COMMAND, Key::S));
        if is_asked {
            let path = std::path::absolute(&name).map_or(name, |path| path.display().to_string());
            *self = Self { path: Some(path), failure: None };
        }
        let Some(path) = &mut self.path else { return };
        let dialog = Modal::new(ui.id().with("saving")).show(ui.ctx(), |ui| {
            ui.label(
                "Saves the channels and range as they are shown, with no overlay. `glreel dump` writes exact values.",
            );
            let field = ui.add(TextEdit::singleline(path).desired_width(520.0));
            let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if is_asked {
                field.request_focus();
            }
            self.failure.as_ref().map(|failure| ui.colored_label(super::ERROR, failure));
            ui.horizontal(|ui| {
                // Enter alone never replaces a file.
                let exists = Path::new(path).exists();
                if ui.button(if exists { "Replace" } else { "Save" }).clicked() || (is_entered && !exists) {
                    let saved = save(Path::new(path), grid, display, is_flipped, client);
                    self.failure = saved.err().map(|error| format!("{error:#}"));
                    return self.failure.is_none();
                }
                ui.button("Cancel").clicked()
            })
        });
        if dialog.inner.inner || dialog.should_close() {
            self.path = None;
        }
    }
}
