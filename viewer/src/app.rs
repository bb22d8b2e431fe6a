//! Holds what is selected and what has come back, lays out the panels, and takes the keys.

use std::sync::Arc;

use egui::{CentralPanel, Key, Modifiers, ScrollArea, SidePanel, TopBottomPanel, Ui};
use glreel_session::view::{CallDetails, CallList, Client, Overview, Selection, Update};
use glreel_stream::CallNumber;

use crate::panels::{self, calls::Calls, frames::Frames, history::PixelHistory, image::ImagePanel, program};
use crate::panels::{resources::Resources, state::State};

const KEYS: &str =
    "Up, Down: call    Left, Right: draw    PgUp, PgDn: frame    /: search    T: render target    F: fit";

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Resources,
    State,
    Program,
    Pixel,
}

const TABS: [(Tab, &str, Key); 4] = [
    (Tab::Resources, "Resources", Key::Num1),
    (Tab::State, "State", Key::Num2),
    (Tab::Program, "Program", Key::Num3),
    (Tab::Pixel, "Pixel", Key::Num4),
];

#[derive(Default)]
pub struct App {
    file: String,
    /// The panels change this, and the client is told once they are through.
    selection: Selection,
    told: Selection,
    status: String,
    /// Why the selected call cannot be shown.
    failure: Option<String>,
    /// The latest crash. It stays in sight, since it names the call to step up to.
    crash: Option<String>,
    list: Option<Arc<CallList>>,
    details: Option<CallDetails>,
    tab: Tab,
    frames: Frames,
    calls: Calls,
    image: ImagePanel,
    resources: Resources,
    state: State,
    history: PixelHistory,
    pub is_closing: bool,
}

impl App {
    pub fn new(Overview { file, frames, start }: Overview, client: &Client) -> Self {
        client.select(start.clone());
        Self { file, frames: Frames(frames), told: start.clone(), selection: start, ..Self::default() }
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
            Update::Image(image) => {
                self.failure = None;
                self.image.take(image);
            }
            Update::Details(details) => {
                self.resources.forget_all_but(&details);
                self.state.invalidate();
                self.details = Some(details);
            }
            Update::Thumbnail(call, key, thumbnail) => self.resources.take(context, call, key, thumbnail),
            Update::History(picked, update) => self.history.take(picked, update),
        }
    }

    fn list(&self) -> Option<Arc<CallList>> {
        self.list.clone().filter(|list| list.frame == self.selection.frame)
    }

    fn selected_call(&self) -> Option<CallNumber> {
        self.list().and_then(|list| Some(list.rows()[list.position(self.selection.call)?].call))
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
        self.frames.step(&mut self.selection, presses(Key::PageDown) - presses(Key::PageUp));
        if let Some(list) = self.list() {
            let ends = (presses(Key::End) - presses(Key::Home)).signum() * isize::MAX;
            let calls = ends.saturating_add(presses(Key::ArrowDown) - presses(Key::ArrowUp));
            self.calls.step(&list, &mut self.selection, calls);
            Calls::step_draws(&list, &mut self.selection, presses(Key::ArrowRight) - presses(Key::ArrowLeft));
        }
        self.calls.wants_search |=
            presses(Key::Slash) > 0 || context.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::F));
        if presses(Key::T) > 0 {
            self.selection.image = None;
        }
        if presses(Key::F) > 0 {
            self.image.canvas.fit();
        }
        self.tab = TABS.iter().find(|(.., key)| presses(*key) > 0).map_or(self.tab, |&(tab, ..)| tab);
    }

    fn show_status(&self, ui: &mut Ui) {
        if let Some(crash) = self.crash.as_ref().filter(|_| self.crash != self.failure) {
            ui.colored_label(panels::ERROR, format!("Earlier, {crash}"));
        }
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
        ui.horizontal(|ui| TABS.iter().for_each(|&(tab, name, _)| _ = ui.selectable_value(&mut self.tab, tab, name)));
        ui.separator();
        let list = self.list();
        match (self.tab, self.details.as_ref().filter(|_| self.failure.is_none())) {
            (Tab::Pixel, _) => self.history.show(ui, list.as_deref(), &mut self.selection),
            (_, None) => {}
            (Tab::Resources, Some(details)) => self.resources.show(ui, details, self.image.key(), &mut self.selection),
            (Tab::State, Some(details)) => self.state.show(ui, details),
            (Tab::Program, Some(details)) => program::show(ui, &details.programs),
        }
    }

    pub fn show(&mut self, context: &egui::Context, client: &Client) {
        self.take_keys(context);
        let width = context.content_rect().width();
        TopBottomPanel::top("frames").show(context, |ui| self.frames.show(ui, &mut self.selection));
        TopBottomPanel::bottom("status").show(context, |ui| self.show_status(ui));
        let list = self.list();
        SidePanel::left("calls").default_width(0.29 * width).show(context, |ui| {
            self.calls.show(ui, list.as_ref(), &mut self.selection);
        });
        SidePanel::right("tabs").default_width(0.25 * width).show(context, |ui| {
            // A child keeps a wide row from widening the panel.
            let mut inner = ui.new_child(egui::UiBuilder::new().max_rect(ui.max_rect()));
            self.show_tabs(&mut inner);
            ui.allocate_rect(ui.max_rect(), egui::Sense::hover());
        });
        let selected = self.selected_call();
        CentralPanel::default().show(context, |ui| match &self.failure {
            Some(failure) => panels::notice(ui, failure),
            None => self.image.show(ui, self.details.as_ref(), selected, &mut self.selection, client),
        });
        self.selection.picked.take_if(|picked| picked.frame != self.selection.frame);
        if self.selection != self.told {
            if self.selection.picked != self.told.picked {
                let picked = &self.selection.picked;
                self.history = PixelHistory::of(picked.clone(), self.image.place_of(picked));
                self.tab = if picked.is_some() { Tab::Pixel } else { self.tab };
            }
            self.told = self.selection.clone();
            client.select(self.selection.clone());
            context.request_repaint();
        }
    }
}
