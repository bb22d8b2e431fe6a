//! Lays out the panels.

use egui::{Align, CentralPanel, Layout, RichText, ScrollArea, SidePanel, TopBottomPanel, Ui};
use glreel_session::view::{CallDetails, Client};

use super::{App, keys};
use crate::navigation::{TABS, Tab, VIEWS, View};
use crate::panels::{self, inputs, pipeline, uses};

pub const NO_DRAW: &str = "Select a draw. Left and Right step through the draws.";

impl App {
    fn show_status(&mut self, ui: &mut Ui, client: &Client) {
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
        // The bar takes the place of the hint, as a row of its own would change the zoom of a fitted image.
        if self.edits.has_bar() {
            ui.horizontal(|ui| {
                ui.scope(|ui| {
                    ui.set_width(0.35 * ui.available_width());
                    ui.add(egui::Label::new(&self.status).truncate());
                });
                self.edits.show_bar(ui, client);
            });
            return;
        }
        egui::Sides::new().shrink_right().truncate().show(ui, |ui| ui.label(&self.status), |ui| ui.weak(keys::HINT));
    }

    fn show_pipeline(&mut self, ui: &mut Ui) {
        match (self.explained(), self.list().zip(self.selected_call())) {
            (Some(Ok(explained)), Some((list, call))) => {
                pipeline::show(ui, &explained, &list, call, &mut self.navigation)
            }
            (Some(Err(reason)), _) => {
                _ = ui.colored_label(panels::WARNING, format!("The frame is not explained: {reason}."))
            }
            _ if self.failure.is_some() => {}
            _ => _ = ui.weak("Explaining the frame, which takes a replay from the start…"),
        }
    }

    fn show_inputs(&mut self, ui: &mut Ui) {
        match self.inputs().unwrap_or_else(|| Err(NO_DRAW.to_owned())) {
            Ok(inputs) => {
                if let Some(table) = inputs::show(ui, &inputs, self.details.as_ref(), &mut self.navigation) {
                    self.buffer.open_typed(table);
                    self.navigation.view = View::Buffer;
                }
            }
            Err(text) => _ = ui.weak(text),
        }
    }

    fn show_tabs(&mut self, ui: &mut Ui) {
        ui.add_space(4.0);
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.spacing_mut().button_padding.x = 3.0;
            TABS.iter().for_each(|&(tab, name, _)| _ = ui.selectable_value(&mut self.navigation.tab, tab, name));
        });
        ui.separator();
        let list = self.list();
        match (self.navigation.tab, self.details.as_ref().filter(|_| self.failure.is_none())) {
            (Tab::Pipeline, _) => self.show_pipeline(ui),
            (Tab::Pixel, _) => self.history.show(ui, list.as_deref(), &mut self.navigation),
            (Tab::Uses, _) => {
                if let (Some(list), Some(image), Some(name)) = (&list, self.image.key(), self.image.name()) {
                    uses::show(ui, list, image, &name, &mut self.navigation);
                }
            }
            (_, None) => {}
            (Tab::Values, _) => self.show_values(ui),
            (Tab::Inputs, _) => self.show_inputs(ui),
            (Tab::Resources, Some(details)) => self.resources.show(ui, details, self.image.key(), &mut self.navigation),
            (Tab::State, Some(details)) => self.state.show(ui, details),
            (Tab::Program, Some(details)) => self.program.show(ui, details, &mut self.edits),
        }
    }

    fn show_verdict(&mut self, ui: &mut Ui) {
        let Some(Ok(explained)) = self.explained() else { return };
        if explained.mistakes == 0 {
            ui.weak(pipeline::verdict(&explained));
        } else if ui.button(RichText::new(pipeline::verdict(&explained) + " (E)").color(panels::ERROR)).clicked() {
            self.go_to_next_cause();
        }
    }

    fn show_view(&mut self, ui: &mut Ui, client: &Client) {
        ui.horizontal(|ui| {
            VIEWS.iter().for_each(|&(view, name, _)| _ = ui.selectable_value(&mut self.navigation.view, view, name));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.show_verdict(ui));
        });
        ui.separator();
        if let Some(failure) = &self.failure {
            return panels::notice(ui, failure);
        }
        let (selected, inputs, details) = (self.selected_row(), self.inputs(), self.details.as_ref());
        let inputs = inputs.as_ref().map(|inputs| inputs.as_deref().map_err(String::clone));
        // Only a buffer that is in sight is read.
        self.navigation.selection.buffer = None;
        match (self.navigation.view, details, inputs) {
            (View::Image, ..) => self.image.show(ui, details, selected, &self.overlays, &mut self.navigation, client),
            (View::Buffer, Some(details), inputs) => {
                self.buffer.show(ui, details, inputs, &mut self.navigation.selection)
            }
            (View::Buffer, None, _) => {}
            (View::Mesh, _, Some(Ok(inputs))) => self.mesh.show(ui, inputs),
            (View::Mesh, _, Some(Err(text))) => _ = ui.weak(text),
            (View::Mesh, _, None) => _ = ui.weak(NO_DRAW),
        }
    }

    pub fn show(&mut self, context: &egui::Context, client: &Client) {
        self.take_keys(context);
        let (width, list) = (context.content_rect().width(), self.list());
        TopBottomPanel::top("frames").show(context, |ui| self.frames.show(ui, &mut self.navigation.selection));
        TopBottomPanel::bottom("status").show(context, |ui| self.show_status(ui, client));
        self.calls.filter.suspects =
            self.explained().and_then(|it| Some(it.ok()?.suspects.clone())).unwrap_or_default();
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
        self.edits.show_dialogs(context, client, self.program.has_unapplied_text());
        self.edits.send(context, client);
        self.tell(context, client);
    }
}
