//! The changes that the user has made: the bar that undoes and saves them, and the question before they are lost.

use std::path::PathBuf;

use egui::{Button, Id, Label, Modal, RichText, Ui};
use glreel_session::text::counted;
use glreel_session::view::{Client, EditHistory, EditRequest, EditUpdate, Typed};

use super::{CHANGED, ERROR, save::SaveDialog};

/// What the window waits for. It makes one request at a time.
#[derive(Default, PartialEq)]
enum Wait {
    #[default]
    Nothing,
    Change,
    Save,
    /// The change is made, but the client still sends what it has of the version before.
    Switch,
    Replay,
}

#[derive(Default)]
pub struct Edits {
    history: EditHistory,
    wait: Wait,
    progress: String,
    /// It is sent once the panels are through.
    request: Option<EditRequest>,
    /// Why the last change was not made. It may be a compiler's log.
    pub failure: Option<String>,
    saving: SaveDialog,
    last_path: Option<PathBuf>,
    pub wants_saving: bool,
    is_asking_to_close: bool,
    pub is_closing: bool,
}

impl Edits {
    pub fn is_busy(&self) -> bool {
        self.wait != Wait::Nothing
    }

    fn ask(&mut self, request: EditRequest) {
        if !self.is_busy() {
            self.wait = if matches!(request, EditRequest::Save(_)) { Wait::Save } else { Wait::Change };
            (self.request, self.failure, self.progress) = (Some(request), None, String::new());
        }
    }

    pub fn apply(&mut self, typed: Vec<Typed>) {
        if !typed.is_empty() {
            self.ask(EditRequest::Apply(typed));
        }
    }

    pub fn undo(&mut self) {
        if !self.history.done.is_empty() {
            self.ask(EditRequest::Undo);
        }
    }

    pub fn redo(&mut self) {
        if self.history.undone.is_some() {
            self.ask(EditRequest::Redo);
        }
    }

    pub fn send(&mut self, context: &egui::Context, client: &Client) {
        if let Some(request) = self.request.take() {
            client.edit(request);
            context.request_repaint();
        }
    }

    pub fn take(&mut self, update: EditUpdate) {
        let done = match update {
            EditUpdate::Progress(text) => return self.progress = text,
            EditUpdate::Done(done) => done.map(|history| self.history = history),
        };
        match (std::mem::take(&mut self.wait), done) {
            (Wait::Save, done) if self.saving.is_open() => self.saving.finish(done),
            (_, Err(failure)) => self.failure = Some(failure),
            (Wait::Save, Ok(())) => {}
            (_, Ok(())) => {
                (self.wait, self.progress) = (Wait::Switch, "Replaying; what you see is from before".to_owned());
            }
        }
    }

    pub fn has_switched(&mut self) {
        self.wait = Wait::Replay;
    }

    /// The window has the outcome of a replay.
    pub fn has_caught_up(&mut self) {
        if self.wait == Wait::Replay {
            self.wait = Wait::Nothing;
        }
    }

    /// What follows the file's name in the title.
    pub fn mark(&self) -> &'static str {
        match (self.is_busy(), self.history.done.is_empty(), self.history.is_unsaved()) {
            (true, ..) => " (busy)",
            (_, true, _) => "",
            (.., true) => " (edited)",
            _ => " (edited and saved)",
        }
    }

    pub fn has_bar(&self) -> bool {
        self.is_busy() || self.failure.is_some() || !self.history.done.is_empty() || self.history.undone.is_some()
    }

    fn show_summary(&self, ui: &mut Ui, client: &Client) {
        let EditHistory { done, saved_as, .. } = &self.history;
        if self.is_busy() {
            if self.wait == Wait::Change && ui.button("Cancel").clicked() {
                client.cancel_edit();
            }
            ui.colored_label(super::WARNING, format!("{}…", self.progress));
        } else if let Some(failure) = &self.failure {
            let text = RichText::new(format!("Not done: {}", failure.replace('\n', " "))).color(ERROR);
            ui.add(Label::new(text).truncate());
        } else if let Some(last) = done.last() {
            let saved = saved_as.as_ref().map_or("not saved".to_owned(), |path| format!("saved as {path}"));
            ui.colored_label(CHANGED, format!("{}, {saved}.", counted(done.len() as u64, "change")))
                .on_hover_text(done.join("\n"));
            ui.add(Label::new(format!("Last: {last}")).truncate());
        } else {
            ui.label("This is the capture as it was opened.");
        }
    }

    pub fn show_bar(&mut self, ui: &mut Ui, client: &Client) {
        let (is_free, last) = (!self.is_busy(), self.history.done.last().cloned());
        let mut button = |title, hint: Option<String>| {
            let button = ui.add_enabled(is_free && hint.is_some(), Button::new(title));
            button.on_hover_text(hint.unwrap_or_default()).clicked()
        };
        if button("Undo", last.as_ref().map(|step| format!("Ctrl+Z: {step}"))) {
            self.undo();
        }
        if button("Redo", self.history.undone.as_ref().map(|step| format!("Ctrl+Y: {step}"))) {
            self.redo();
        }
        self.wants_saving |= button("Save…", last.map(|_| "Ctrl+Shift+S".to_owned()));
        self.show_summary(ui, client);
    }

    /// `has_text` is whether an editor holds text that is not applied.
    fn loss(&self, has_text: bool) -> Option<&'static str> {
        match self.wait {
            Wait::Change => Some("A change is still being made."),
            Wait::Save => Some("The capture is still being saved."),
            _ if self.history.is_unsaved() => Some("Your changes to the capture are not saved."),
            _ => has_text.then_some("A shader in the Program tab has text that you have not applied."),
        }
    }

    pub fn ask_to_close(&mut self, has_text: bool) {
        self.is_asking_to_close = true;
        self.is_closing |= self.loss(has_text).is_none();
    }

    fn show_question(&mut self, context: &egui::Context, loss: &str) {
        let question = Modal::new(Id::new("closing")).show(context, |ui| {
            ui.label(loss);
            ui.horizontal(|ui| {
                self.wants_saving |= self.history.is_unsaved() && ui.button("Save…").clicked();
                self.is_closing |= ui.button("Discard and quit").clicked();
                ui.button("Cancel").clicked()
            })
        });
        self.is_asking_to_close &= !(question.inner.inner || question.should_close());
    }

    pub fn show_dialogs(&mut self, context: &egui::Context, client: &Client, has_text: bool) {
        if std::mem::take(&mut self.wants_saving) && !self.history.done.is_empty() {
            self.saving.open(&self.last_path.clone().unwrap_or_else(|| client.edited_path()));
        }
        match self.saving.show(context, "Saves the whole capture, with your changes, as a new file.") {
            Some(_) if self.is_busy() => self.saving.finish(Err("It is still busy; try again in a moment.".into())),
            Some(path) => {
                self.last_path = Some(path.clone());
                self.ask(EditRequest::Save(path));
            }
            None => {}
        }
        if self.is_asking_to_close && !self.saving.is_open() {
            match self.loss(has_text) {
                Some(loss) => self.show_question(context, loss),
                None => self.is_closing = true,
            }
        }
    }
}
