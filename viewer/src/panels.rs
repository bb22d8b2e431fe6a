//! The parts of the window, and the few colours and widgets that they share.

pub mod buffer;
pub mod calls;
mod canvas;
pub mod edits;
pub mod frames;
pub mod history;
pub mod image;
mod input_table;
pub mod inputs;
pub mod mesh;
pub mod overlays;
pub mod pipeline;
pub mod probe;
pub mod program;
pub mod resources;
mod rows;
mod save;
mod source;
pub mod state;
mod table;
pub mod uses;

use egui::{
    Color32, ColorImage, FontId, Label, Response, RichText, TextStyle, TextureHandle, TextureOptions, Theme, Ui,
};
use glreel_session::view::{CallList, ImageLink, StateValue};
use glreel_stream::CallNumber;

use crate::{navigation::Navigation, values::ValueLine};

pub const WARNING: Color32 = Color32::from_rgb(255, 190, 90);
pub const ERROR: Color32 = Color32::from_rgb(255, 120, 110);
const CHANGED: Color32 = Color32::from_rgb(255, 230, 110);
const HEADING: Color32 = Color32::from_rgb(140, 220, 160);
const CODE: FontId = FontId::monospace(12.0);

pub fn set_style(context: &egui::Context) {
    // A neutral dark surround keeps an image's colours easy to judge.
    context.set_theme(Theme::Dark);
    context.style_mut(|style| {
        style.text_styles.insert(TextStyle::Monospace, CODE);
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(200);
        style.visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(215);
        style.visuals.weak_text_alpha = 0.7;
        style.spacing.scroll = egui::style::ScrollStyle::solid();
    });
}

/// Stands in the place of what cannot be shown.
pub fn notice(ui: &mut Ui, text: &str) {
    ui.centered_and_justified(|ui| ui.add(Label::new(RichText::new(text).color(WARNING)).wrap()));
}

/// Uploads a picture whose pixels stay sharp when it is enlarged. `rgba` has the top row first.
fn load_texture(context: &egui::Context, size: [u32; 2], rgba: &[u8]) -> TextureHandle {
    let options = TextureOptions { minification: egui::TextureFilter::Linear, ..TextureOptions::NEAREST };
    context.load_texture("image", ColorImage::from_rgba_unmultiplied(size.map(|side| side as usize), rgba), options)
}

fn digit_width(ui: &Ui) -> f32 {
    ui.fonts_mut(|fonts| fonts.glyph_width(&CODE, '0'))
}

/// How many characters of code fit between an indent and a scroll bar.
fn characters_in(ui: &Ui, indent: f32) -> usize {
    ((ui.available_width() - indent - 2.0 * rows::BAR) / digit_width(ui)) as usize
}

/// Escape clears it, even once it has lost the keyboard.
fn search_field(ui: &mut Ui, text: &mut String, hint: &str) -> Response {
    let mut field = ui.add(egui::TextEdit::singleline(text).hint_text(hint).desired_width(f32::INFINITY));
    if !text.is_empty() && ui.input(|input| input.key_pressed(egui::Key::Escape)) {
        text.clear();
        field.mark_changed();
    }
    field
}

fn copy_button(ui: &mut Ui, title: &str, text: impl FnOnce() -> String) {
    if ui.button(title).clicked() {
        ui.ctx().copy_text(text());
    }
}

/// Lets a right click copy the whole of what a widget shows a part of.
fn copy_menu(response: &Response, text: impl FnOnce() -> String) {
    response.context_menu(|ui| copy_button(ui, "Copy", text));
}

/// A link that opens its image.
fn link(ui: &mut Ui, link: &ImageLink, navigation: &mut Navigation) {
    if ui.link(format!("{}: {}", link.slot, link.title)).clicked() {
        navigation.open_image(&link.image);
    }
}

/// A link that selects a call, which may be in an earlier frame.
fn call_link(ui: &mut Ui, call: CallNumber, list: &CallList, navigation: &mut Navigation) {
    let text = list.position(Some(call)).map_or("in an earlier frame".to_owned(), |row| calls::brief(list.line(row)));
    let link = ui.scope(|ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
        ui.link(format!("Call {call}, {text}"))
    });
    navigation.go_to = link.inner.clicked().then_some(call).or(navigation.go_to);
}

fn value_text(value: &StateValue, (line, is_earlier): &ValueLine) -> RichText {
    let text = RichText::new(line).monospace();
    match value.was {
        Some(_) if *is_earlier => text.color(CHANGED.gamma_multiply(0.6)),
        Some(_) => text.color(CHANGED),
        None if value.is_initial => text.weak(),
        None => text,
    }
}
