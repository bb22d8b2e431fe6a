//! The parts of the window, and the few colours and widgets that they share.

pub mod calls;
mod canvas;
pub mod frames;
pub mod history;
pub mod image;
pub mod program;
pub mod resources;
pub mod state;

use egui::{Color32, ColorImage, FontId, Label, RichText, TextStyle, TextureHandle, TextureOptions, Theme, Ui};
use glreel_session::view::{ImageLink, Selection, StateValue};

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
        style.interaction.selectable_labels = false;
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

/// A link that opens its image.
fn link(ui: &mut Ui, link: &ImageLink, selection: &mut Selection) {
    if ui.link(format!("{}: {}", link.slot, link.image)).clicked() {
        selection.image = Some(link.image.clone());
    }
}

fn value_text(value: &StateValue) -> RichText {
    let StateValue { name, text, was, is_initial, .. } = value;
    match was {
        Some(was) => RichText::new(format!("{name} = {text}  (was {was})")).color(CHANGED),
        None if *is_initial => RichText::new(format!("{name} = {text}")).weak(),
        None => RichText::new(format!("{name} = {text}")),
    }
    .monospace()
}
