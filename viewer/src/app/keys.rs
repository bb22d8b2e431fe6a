//! What each key does.

use egui::{Event, Key, Modifiers, text_selection::LabelSelectionState};

use super::App;
use crate::navigation::{TABS, VIEWS, View};
use crate::panels::{calls, calls::Calls, overlays};

pub const HINT: &str =
    "Up, Down: call    Left, Right: draw    PgUp, PgDn: frame    /: search    E: cause    O: overlay    T: target";

impl App {
    pub(super) fn take_keys(&mut self, context: &egui::Context) {
        let is_pressed = |modifiers, key| context.input_mut(|input| input.consume_key(modifiers, key));
        if is_pressed(Modifiers::COMMAND, Key::Q) {
            self.ask_to_close();
        }
        if is_pressed(Modifiers::COMMAND | Modifiers::SHIFT, Key::S) {
            self.edits.wants_saving = true;
        }
        // Every other key belongs to the text field or the dialog that is in use.
        if context.wants_keyboard_input() || context.memory(|memory| memory.top_modal_layer().is_some()) {
            return;
        }
        if is_pressed(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z) || is_pressed(Modifiers::COMMAND, Key::Y) {
            self.edits.redo();
        }
        if is_pressed(Modifiers::COMMAND, Key::Z) {
            self.edits.undo();
        }
        let presses = |key| context.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as isize;
        self.frames.step(&mut self.navigation.selection, presses(Key::PageDown) - presses(Key::PageUp));
        if let Some(list) = self.list() {
            let ends = (presses(Key::End) - presses(Key::Home)).signum() * isize::MAX;
            let calls = ends.saturating_add(presses(Key::ArrowDown) - presses(Key::ArrowUp));
            self.calls.step(&list, &mut self.navigation.selection, calls);
            Calls::step_draws(
                &list,
                &mut self.navigation.selection,
                presses(Key::ArrowRight) - presses(Key::ArrowLeft),
            );
        }
        self.calls.wants_search |= presses(Key::Slash) > 0 || is_pressed(Modifiers::COMMAND, Key::F);
        if presses(Key::T) > 0 {
            self.navigation.selection.image = None;
        }
        if presses(Key::E) > 0 {
            self.go_to_next_cause();
        }
        (0..presses(Key::O)).for_each(|_| overlays::step(&mut self.navigation.selection));
        if presses(Key::F) > 0 {
            self.image.canvas.fit();
        }
        self.navigation.tab =
            TABS.iter().find(|(.., key)| presses(*key) > 0).map_or(self.navigation.tab, |&(tab, ..)| tab);
        self.navigation.view =
            VIEWS.iter().find(|(.., key)| presses(*key) > 0).map_or(self.navigation.view, |&(view, ..)| view);
        self.copy(context);
    }

    /// Ctrl+C copies the text that is marked, or else the pixel under the pointer, or else the selected call.
    fn copy(&self, context: &egui::Context) {
        let is_asked = context.input(|input| input.events.contains(&Event::Copy));
        if is_asked && !context.plugin::<LabelSelectionState>().lock().has_selection() {
            let call = || {
                self.list()
                    .and_then(|list| Some(calls::numbered(&list, list.position(self.navigation.selection.call)?)))
            };
            let pixel = self.image.pointed_at().filter(|_| self.navigation.view == View::Image);
            pixel.or_else(call).into_iter().for_each(|text| context.copy_text(text));
        }
    }
}
