//! Holds what is selected and what has come back, lays out the panels, and takes the keys.

use std::sync::Arc;

use egui::{CentralPanel, Key, Modifiers, ScrollArea, SidePanel, TopBottomPanel, Ui};

use crate::panels::calls::Calls;
use crate::panels::frames::Frames;
use crate::panels::history::PixelHistory;
use crate::panels::image::ImagePanel;
use crate::panels::resources::Resources;
use crate::panels::state::State;
use crate::panels::{self, program};
use crate::{Backend, Listing, Moment, Outline, Update, Wish};

const KEYS: &str =
    "Up, Down: call    Left, Right: draw    PgUp, PgDn: frame    /: search    T: render target    F: fit";

#[derive(Clone, Copy, PartialEq)]
enum Tab {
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

pub struct App {
    backend: Box<dyn Backend>,
    file: String,
    /// The panels change this, and the backend is told once they are through.
    wish: Wish,
    told: Wish,
    status: String,
    failure: Option<String>,
    listing: Option<Arc<Listing>>,
    moment: Option<Moment>,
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
    pub fn new(Outline { file, frames, start }: Outline, backend: Box<dyn Backend>) -> Self {
        backend.wish(start.clone());
        let (status, failure, listing, moment, calls, image, resources, state, history) = Default::default();
        Self {
            backend,
            file,
            told: start.clone(),
            wish: start,
            status,
            failure,
            listing,
            moment,
            tab: Tab::Resources,
            frames: Frames(frames),
            calls,
            image,
            resources,
            state,
            history,
            is_closing: false,
        }
    }

    pub fn take(&mut self, update: Update, context: &egui::Context) {
        match update {
            Update::Status(status) => self.status = status,
            Update::Failure(failure) => self.failure = Some(failure),
            Update::Listing(listing) => self.listing = Some(listing),
            Update::Picture(picture) => {
                self.failure = None;
                self.image.take(picture);
            }
            Update::Moment(moment) => {
                self.resources.forget_all_but(&moment);
                self.state.invalidate();
                self.moment = Some(moment);
            }
            Update::Thumbnail(call, key, thumbnail) => self.resources.take(context, call, key, thumbnail),
            Update::History(probe, news) => self.history.take(probe, news),
        }
    }

    fn listing(&self) -> Option<Arc<Listing>> {
        self.listing.clone().filter(|listing| listing.frame == self.wish.frame)
    }

    pub fn title(&self) -> String {
        let shown = self.image.title().filter(|_| self.failure.is_none());
        format!("{}{} - glreel", shown.map(|shown| shown + " - ").unwrap_or_default(), self.file)
    }

    fn take_keys(&mut self, context: &egui::Context) {
        self.is_closing |= context.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Q));
        if context.wants_keyboard_input() {
            return;
        }
        let presses = |key| context.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as isize;
        self.frames.step(&mut self.wish, presses(Key::PageDown) - presses(Key::PageUp));
        if let Some(listing) = self.listing() {
            let ends = (presses(Key::End) - presses(Key::Home)).signum() * isize::MAX;
            let calls = ends.saturating_add(presses(Key::ArrowDown) - presses(Key::ArrowUp));
            self.calls.step(&listing, &mut self.wish, calls);
            Calls::step_draws(&listing, &mut self.wish, presses(Key::ArrowRight) - presses(Key::ArrowLeft));
        }
        self.calls.wants_search |=
            presses(Key::Slash) > 0 || context.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::F));
        if presses(Key::T) > 0 {
            self.wish.image = None;
        }
        if presses(Key::F) > 0 {
            self.image.fit();
        }
        self.tab = TABS.iter().find(|(.., key)| presses(*key) > 0).map_or(self.tab, |&(tab, ..)| tab);
    }

    fn show_status(&self, ui: &mut Ui) {
        if let Some(Moment { warnings, .. }) = self.moment.as_ref().filter(|moment| !moment.warnings.is_empty()) {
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
        let listing = self.listing();
        match (self.tab, self.moment.as_ref().filter(|_| self.failure.is_none())) {
            (Tab::Pixel, _) => self.history.show(ui, listing.as_deref(), &mut self.wish),
            (_, None) => {}
            (Tab::Resources, Some(moment)) => self.resources.show(ui, moment, self.image.key(), &mut self.wish),
            (Tab::State, Some(moment)) => self.state.show(ui, moment),
            (Tab::Program, Some(moment)) => program::show(ui, &moment.programs),
        }
    }

    pub fn show(&mut self, context: &egui::Context) {
        self.take_keys(context);
        let width = context.content_rect().width();
        TopBottomPanel::top("frames").show(context, |ui| self.frames.show(ui, &mut self.wish));
        TopBottomPanel::bottom("status").show(context, |ui| self.show_status(ui));
        let listing = self.listing();
        SidePanel::left("calls").default_width(0.29 * width).show(context, |ui| {
            self.calls.show(ui, listing.as_ref(), &mut self.wish);
        });
        SidePanel::right("tabs").default_width(0.25 * width).show(context, |ui| {
            // Lest a wide row widen the panel.
            let mut inner = ui.new_child(egui::UiBuilder::new().max_rect(ui.max_rect()));
            self.show_tabs(&mut inner);
            ui.allocate_rect(ui.max_rect(), egui::Sense::hover());
        });
        let selected = listing.and_then(|listing| Some(listing.rows()[listing.position(self.wish.call)?].call));
        CentralPanel::default().show(context, |ui| match &self.failure {
            Some(failure) => panels::notice(ui, failure),
            None => self.image.show(ui, self.moment.as_ref(), selected, &mut self.wish, &*self.backend),
        });
        self.wish.probe.take_if(|probe| probe.frame != self.wish.frame);
        if self.wish != self.told {
            if self.wish.probe != self.told.probe {
                self.history = PixelHistory::of(self.wish.probe.clone(), self.image.place_of(&self.wish.probe));
                self.tab = if self.wish.probe.is_some() { Tab::Pixel } else { self.tab };
            }
            self.told = self.wish.clone();
            self.backend.wish(self.wish.clone());
            context.request_repaint();
        }
    }
}
