//! The dialog that asks for the name of a file to write.

use std::path::{Path, PathBuf};

use egui::{Id, Key, Modal, TextEdit};

#[derive(Default)]
pub struct SaveDialog {
    /// The path that is being typed, while the dialog is open.
    path: Option<String>,
    failure: Option<String>,
    wants_keyboard: bool,
}

impl SaveDialog {
    pub fn open(&mut self, path: &Path) {
        let path = std::path::absolute(path).as_deref().unwrap_or(path).display().to_string();
        *self = Self { path: Some(path), failure: None, wants_keyboard: true };
    }

    pub fn is_open(&self) -> bool {
        self.path.is_some()
    }

    /// Gives the path once the user has chosen it. The dialog stays open until [`Self::finish`].
    pub fn show(&mut self, context: &egui::Context, about: &str) -> Option<PathBuf> {
        let (path, mut is_chosen) = (self.path.as_mut()?, false);
        let dialog = Modal::new(Id::new(about)).show(context, |ui| {
            ui.label(about);
            let field = ui.add(TextEdit::singleline(path).desired_width(520.0));
            let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if std::mem::take(&mut self.wants_keyboard) {
                field.request_focus();
            }
            self.failure.as_ref().map(|failure| ui.colored_label(super::ERROR, failure));
            ui.horizontal(|ui| {
                // Enter alone never replaces a file.
                let exists = Path::new(path).exists();
                is_chosen = ui.button(if exists { "Replace" } else { "Save" }).clicked() || (is_entered && !exists);
                ui.button("Cancel").clicked()
            })
        });
        let chosen = is_chosen.then(|| PathBuf::from(&path));
        if dialog.inner.inner || dialog.should_close() {
            self.path = None;
        }
        chosen
    }

    /// After a failure the user can try another name.
    pub fn finish(&mut self, result: Result<(), String>) {
        self.path.take_if(|_| result.is_ok());
        (self.failure, self.wants_keyboard) = (result.err(), true);
    }
}
