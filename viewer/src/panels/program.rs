//! The uniforms and sources of the programs that are bound.

use egui::{CollapsingHeader, Label, RichText, ScrollArea, TextStyle, Ui, vec2};
use glreel_session::view::Program;

/// Lays out only the lines in sight, as a generated shader may have thousands.
fn show_lines(ui: &mut Ui, count: usize, line: impl Fn(usize) -> RichText) {
    let height = ui.text_style_height(&TextStyle::Monospace).ceil();
    let (top, clip) = (ui.cursor().top(), ui.clip_rect());
    let [first, end] = [clip.top(), clip.bottom() + height].map(|y| (((y - top) / height) as usize).min(count));
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.add_space(first as f32 * height);
    for at in first..end {
        let layout = egui::Layout::left_to_right(egui::Align::Center);
        ui.allocate_ui_with_layout(vec2(0.0, height), layout, |ui| ui.add(Label::new(line(at)).extend()));
    }
    ui.add_space((count - end) as f32 * height);
}

pub fn show(ui: &mut Ui, programs: &[Program]) {
    if programs.is_empty() {
        ui.weak("No program is bound.");
    }
    ScrollArea::both().auto_shrink(false).show(ui, |ui| {
        for (at, Program { title, uniforms, sources }) in programs.iter().enumerate() {
            ui.strong(title);
            let section = |title: &str| CollapsingHeader::new(title).id_salt((at, title)).default_open(true);
            if !uniforms.is_empty() {
                section("Uniforms")
                    .show(ui, |ui| show_lines(ui, uniforms.len(), |at| super::value_text(&uniforms[at])));
            }
            for (position, (stage, lines)) in sources.iter().enumerate() {
                section(stage).id_salt((at, position)).show_unindented(ui, |ui| {
                    show_lines(ui, lines.len(), |at| RichText::new(format!("{:4} {}", at + 1, lines[at])).monospace());
                });
            }
        }
    });
}
