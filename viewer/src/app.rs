//! Holds what is selected and what has come back, lays out the panels, and takes the keys.

use std::sync::Arc;

use egui::text_selection::LabelSelectionState;
use egui::{CentralPanel, Event, Key, Modifiers, ScrollArea, SidePanel, TopBottomPanel, Ui};
use glreel_session::view::{CallDetails, CallList, Client, Overview, Selection, Update};
use glreel_stream::CallNumber;

use crate::navigation::{Navigation, TABS, Tab, VIEWS, View};
use crate::panels::{self, calls, calls::Calls, frames::Frames, history::PixelHistory, image::ImagePanel};
use crate::panels::{buffer::BufferPanel, program::ProgramPanel, resources::Resources, state::State, uses};

const KEYS: &str =
    "Up, Down: call    Left, Right: draw    PgUp, PgDn: frame    /: search    T: render target    F: fit";

#[derive(Default)]
pub struct App {
    file: String,
    /// The panels change this, and the client is told once they are through.
    navigation: Navigation,
    told: Selection,
    status: String,
    /// Why the selected call cannot be shown.
    failure: Option<String>,
    /// The latest crash. It stays in sight, since it names the call to step up to.
    crash: Option<String>,
    /// Why the call that was last looked for cannot be selected.
    not_found: Option<String>,
    list: Option<Arc<CallList>>,
    details: Option<CallDetails>,
    frames: Frames,
    calls: Calls,
    image: ImagePanel,
    resources: Resources,
    buffer: BufferPanel,
    state: State,
    program: ProgramPanel,
    history: PixelHistory,
    pub is_closing: bool,
}

impl App {
    pub fn new(Overview { file, frames, start }: Overview, client: &Client) -> Self {
        client.select(start.clone());
        let navigation = Navigation { selection: start.clone(), ..Navigation::default() };
        Self { file, frames: Frames(frames), told: start, navigation, ..Self::default() }
    }

    pub fn take(&mut self, update: Update, context: &egui::Context) {
        match update {
            Update::Status(status) => self.status = status,
            Update::Failure(failure) => self.failure = Some(failure),
            Update::Crash(crash) => {
                if self.image.call().is_none() || self.image.call() != self.selected_call() {
                    self.failure = Some(crash.clone());
                }
                self.history.interrupt();
                (self.crash, self.status) = (Some(crash), String::new());
            }
            Update::Calls(list) => self.list = Some(list),
            Update::Found(call, Ok(frame)) => {
                self.navigation.selection = Selection { frame, call: Some(call), ..self.navigation.selection.clone() };
            }
            Update::Found(_, Err(reason)) => self.not_found = Some(reason),
            Update::Buffer(contents) => self.buffer.take(contents),
            Update::Image(image) => {
                self.failure = None;
                self.image.take(image);
            }
            Update::Details(details) => {
                self.resources.forget_all_but(&details);
                self.state.invalidate();
                self.program.invalidate();
                self.details = Some(details);
            }
            Update::Thumbnail(call, key, thumbnail) => self.resources.take(context, call, key, thumbnail),
            Update::History(picked, update) => self.history.take(picked, update),
        }
    }

    fn list(&self) -> Option<Arc<CallList>> {
        self.list.clone().filter(|list| list.frame == self.navigation.selection.frame)
    }

    fn selected_call(&self) -> Option<CallNumber> {
        self.list().and_then(|list| Some(list.rows()[list.position(self.navigation.selection.call)?].call))
    }

    pub fn title(&self) -> String {
        let shown = match &self.failure {
            None => self.image.title(),
            // The advice after the semicolon would not fit.
            Some(failure) if self.failure == self.crash => failure.split(';').next().map(str::to_owned),
            Some(_) => None,
        };
        format!("{}{} - glreel", shown.map(|shown| shown + " - ").unwrap_or_default(), self.file)
    }

    fn take_keys(&mut self, context: &egui::Context) {
        self.is_closing |= context.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Q));
        if context.wants_keyboard_input() {
            return;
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
        self.calls.wants_search |=
            presses(Key::Slash) > 0 || context.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::F));
        if presses(Key::T) > 0 {
            self.navigation.selection.image = None;
        }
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

    fn show_status(&self, ui: &mut Ui) {
        if let Some(crash) = self.crash.as_ref().filter(|_| self.crash != self.failure) {
            ui.colored_label(panels::ERROR, format!("Earlier, {crash}"));
        }
        self.not_found.as_ref().map(|reason| ui.colored_label(panels::WARNING, reason));
        if let Some(CallDetails { warnings, .. }) = self.details.as_ref().filter(|details| !details.warnings.is_empty())
        {
            ScrollArea::vertical().max_height(54.0).auto_shrink([false, true]).show(ui, |ui| {
                warnings.iter().for_each(|warning| _ = ui.colored_label(panels::WARNING, warning));
            });
            ui.separator();
        }
        egui::Sides::new().shrink_right().truncate().show(ui, |ui| ui.label(&self.status), |ui| ui.weak(KEYS));
    }

    fn show_tabs(&mut self, ui: &mut Ui) {
        ui.add_space(4.0);
        ui.horizontal_wrapped(|ui| {
            TABS.iter().for_each(|&(tab, name, _)| _ = ui.selectable_value(&mut self.navigation.tab, tab, name))
        });
        ui.separator();
        let list = self.list();
        match (self.navigation.tab, self.details.as_ref().filter(|_| self.failure.is_none())) {
            (Tab::Pixel, _) => self.history.show(ui, list.as_deref(), &mut self.navigation.selection),
            (Tab::Uses, _) => {
                if let (Some(list), Some(image), Some(name)) = (&list, self.image.key(), self.image.name()) {
                    uses::show(ui, list, image, &name, &mut self.navigation);
                }
            }
            (_, None) | (Tab::Pipeline | Tab::Inputs, _) => {}
            (Tab::Resources, Some(details)) => self.resources.show(ui, details, self.image.key(), &mut self.navigation),
            (Tab::State, Some(details)) => self.state.show(ui, details),
            (Tab::Program, Some(details)) => self.program.show(ui, &details.programs),
        }
    }

    pub fn show(&mut self, context: &egui::Context, client: &Client) {
        self.take_keys(context);
        let width = context.content_rect().width();
        TopBottomPanel::top("frames").show(context, |ui| self.frames.show(ui, &mut self.navigation.selection));
        TopBottomPanel::bottom("status").show(context, |ui| self.show_status(ui));
        let list = self.list();
        SidePanel::left("calls").default_width(0.27 * width).show(context, |ui| {
            self.calls.show(ui, list.as_ref(), &mut self.navigation);
        });
        SidePanel::right("tabs").default_width(0.28 * width).show(context, |ui| {
            // A child keeps a wide row from widening the panel.
            let mut inner = ui.new_child(egui::UiBuilder::new().max_rect(ui.max_rect()));
            self.show_tabs(&mut inner);
            ui.allocate_rect(ui.max_rect(), egui::Sense::hover());
        });
        CentralPanel::default().show(context, |ui| self.show_view(ui, client));
        self.tell(context, client);
    }

    fn show_view(&mut self, ui: &mut Ui, client: &Client) {
        ui.horizontal(|ui| {
            VIEWS.iter().for_each(|&(view, name, _)| _ = ui.selectable_value(&mut self.navigation.view, view, name))
        });
        ui.separator();
        let (selected, details) = (self.selected_call(), self.details.as_ref());
        // Only a buffer that is in sight is read.
        self.navigation.selection.buffer = None;
        match (&self.failure, self.navigation.view, details) {
            (Some(failure), ..) => panels::notice(ui, failure),
            (_, View::Image, _) => self.image.show(ui, details, selected, &mut self.navigation, client),
            (_, View::Buffer, Some(details)) => self.buffer.show(ui, details, &mut self.navigation.selection),
            _ => {}
        }
    }

    /// Tells the client what the panels have selected.
    fn tell(&mut self, context: &egui::Context, client: &Client) {
        match self.navigation.go_to.take() {
            Some(call) if self.list().is_some_and(|list| list.position(Some(call)).is_some()) => {
                self.navigation.selection.call = Some(call);
            }
            Some(call) => client.find(call),
            None => {}
        }
        self.navigation.selection.picked.take_if(|picked| picked.frame != self.navigation.selection.frame);
        if self.navigation.selection != self.told {
            if self.navigation.selection.picked != self.told.picked {
                let picked = &self.navigation.selection.picked;
                self.history = PixelHistory::of(picked.clone(), self.image.place_of(picked));
                self.navigation.tab = if picked.is_some() { Tab::Pixel } else { self.navigation.tab };
            }
            (self.told, self.not_found) = (self.navigation.selection.clone(), None);
            client.select(self.navigation.selection.clone());
            context.request_repaint();
        }
    }
}
