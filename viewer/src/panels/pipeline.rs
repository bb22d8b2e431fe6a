//! Why the selected draw gave what it gave, what each stage left of it, and the causes of the whole frame.

use egui::{Color32, Frame, Grid, Label, Rect, RichText, ScrollArea, Sense, Ui, vec2};
use glreel_session::explain::{Cause, DrawReport, Kind};
use glreel_session::{overlay::Overlay, text::counted, view::CallList};
use glreel_stream::CallNumber;

use super::{ERROR, HEADING, WARNING};
use crate::explained::Explained;
use crate::navigation::{Navigation, Tab, View};

/// The frame's list has no more causes, and no more errors, than this.
const LISTED: usize = 50;
const BAR: egui::Vec2 = vec2(90.0, 9.0);

fn color_of(cause: &Cause) -> Color32 {
    if cause.is_likely_mistake { ERROR } else { WARNING }
}

fn title(DrawReport { call, function, groups, .. }: &DrawReport) -> String {
    let groups = if groups.is_empty() { String::new() } else { format!(" in {}", groups.join(" > ")) };
    format!("{call} {function}{groups}")
}

/// A link to the part of the window where a cause can be seen.
fn show_evidence(ui: &mut Ui, kind: Kind, navigation: &mut Navigation) {
    let (text, overlay) = match kind {
        Kind::Clipped | Kind::Degenerate | Kind::Culled | Kind::NoPrimitives => ("Show the mesh", None),
        Kind::IncompleteTexture
        | Kind::WrongSamplerType
        | Kind::UnsetUniform
        | Kind::OutOfRange
        | Kind::FeedbackLoop => {
            navigation.tab = if ui.link("Show the inputs").clicked() { Tab::Inputs } else { navigation.tab };
            return;
        }
        Kind::GlError | Kind::ShaderError | Kind::NoProgram => return,
        Kind::DepthTest => ("Show where it fails", Some(Overlay::DepthTest)),
        Kind::StencilTest => ("Show where it fails", Some(Overlay::StencilTest)),
        Kind::NonFinite => ("Show where", Some(Overlay::NonFinite)),
        _ => ("Show where it would be", Some(Overlay::Wireframe)),
    };
    if ui.link(text).clicked() {
        (navigation.selection.overlay, navigation.selection.image) = (overlay, None);
        navigation.view = if overlay.is_some() { View::Image } else { View::Mesh };
    }
}

/// The pieces make up the whole text. Each that reads "call N" has its number, unless it is in a quoted label.
fn split_at_calls(text: &str) -> Vec<(&str, Option<CallNumber>)> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (start, word) in text.match_indices("call ") {
        let rest = &text[start + word.len()..];
        let digits = &rest[..rest.find(|it: char| !it.is_ascii_digit()).unwrap_or(rest.len())];
        let is_own =
            !text[..start].ends_with(char::is_alphanumeric) && text[..start].matches('"').count().is_multiple_of(2);
        if let (Ok(number), true) = (digits.parse(), is_own) {
            let end = start + word.len() + digits.len();
            pieces.extend([(&text[done..start], None), (&text[start..end], Some(CallNumber(number)))]);
            done = end;
        }
    }
    pieces.push((&text[done..], None));
    pieces
}

fn show_cause(ui: &mut Ui, cause: &Cause, list: &CallList, navigation: &mut Navigation) {
    let color = color_of(cause);
    Frame::group(ui.style()).fill(color.gamma_multiply(0.08)).stroke((1.0, color.gamma_multiply(0.6))).show(ui, |ui| {
        ui.set_width(ui.available_width());
        let rank = if cause.is_likely_mistake { "Likely mistake" } else { "Correct frames have this too" };
        ui.colored_label(color, format!("{rank}: {}", cause.kind));
        let (first, log) = cause.message.split_once('\n').unwrap_or((&cause.message, ""));
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
            ui.set_row_height(ui.text_style_height(&egui::TextStyle::Body));
            for (text, call) in split_at_calls(first) {
                let piece = if call.is_some() { ui.link(text) } else { ui.label(RichText::new(text).strong()) };
                navigation.go_to = call.filter(|_| piece.clicked()).or(navigation.go_to);
                super::copy_menu(&piece, || cause.message.clone());
            }
        });
        if !log.is_empty() {
            ui.add(Label::new(RichText::new(log).monospace()).wrap());
        }
        if let Some(call) = cause.set_by {
            super::call_link(ui, call, list, navigation);
        }
        show_evidence(ui, cause.kind, navigation);
    });
}

fn show_stages(ui: &mut Ui, draw: &DrawReport) {
    let most = draw.stages.iter().map(|stage| stage.samples).max().unwrap_or(0).max(1);
    Grid::new("stages").min_col_width(20.0).show(ui, |ui| {
        if let Some(primitives) = draw.primitives {
            ui.label("primitives");
            ui.monospace(format!("{primitives:>9}"));
            ui.end_row();
        }
        let mut before = None;
        for count in &draw.stages {
            let loses_all = count.samples == 0 && before != Some(0);
            let color = if loses_all { ERROR } else { ui.visuals().text_color() };
            ui.colored_label(color, format!("after {}", count.stage));
            ui.label(RichText::new(format!("{:>9}", draw.count_in_words(count.samples))).monospace().color(color));
            let bar = ui.allocate_exact_size(BAR, Sense::hover()).0;
            let part = |samples: u64| Rect::from_min_size(bar.min, vec2(BAR.x * samples as f32 / most as f32, BAR.y));
            ui.painter().rect_filled(bar, 0.0, ui.visuals().extreme_bg_color);
            ui.painter().rect_filled(part(before.unwrap_or(0)), 0.0, ERROR.gamma_multiply(0.7));
            ui.painter().rect_filled(part(count.samples), 0.0, HEADING);
            before = Some(count.samples);
            ui.end_row();
        }
    });
    if !draw.stages.is_empty() {
        ui.weak("The counts are of samples. Stages that are off are left out.");
    }
}

fn show_draw(ui: &mut Ui, draw: &DrawReport, list: &CallList, navigation: &mut Navigation) {
    ui.strong(title(draw));
    draw.causes.iter().for_each(|cause| show_cause(ui, cause, list, navigation));
    if draw.causes.is_empty() && draw.unavailable.is_empty() {
        ui.label("Nothing is found wrong with this draw.");
    }
    draw.unavailable.iter().for_each(|what| _ = ui.colored_label(WARNING, format!("Not known: {what}.")));
    ui.add_space(4.0);
    show_stages(ui, draw);
}

fn show_frame(ui: &mut Ui, explained: &Explained, list: &CallList, navigation: &mut Navigation) {
    let (draws, errors) = (&explained.explanation.draws, &explained.explanation.errors);
    ui.strong(format!("Frame {} has {}, and {}.", list.frame, counted(draws.len() as u64, "draw"), verdict(explained)));
    for (at, (draw, cause)) in explained.ranked().enumerate().take(LISTED) {
        if at == explained.mistakes {
            ui.weak("Correct frames have these too:");
        }
        ui.horizontal(|ui| {
            ui.colored_label(color_of(cause), cause.kind.to_string());
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
            navigation.go_to =
                ui.link(title(draw)).on_hover_text(&cause.message).clicked().then_some(draw.call).or(navigation.go_to);
        });
    }
    if let Some(more @ 1..) = explained.ranked().len().checked_sub(LISTED) {
        ui.weak(format!("`glreel explain --all` lists {more} more."));
    }
    let mut unexamined = draws.iter().filter(|draw| !draw.unavailable.is_empty());
    if let Some(first) = unexamined.next() {
        ui.weak(format!("Not all is known of {}, starting with:", counted(1 + unexamined.count() as u64, "draw")));
        super::call_link(ui, first.call, list, navigation);
    }
    if !errors.is_empty() {
        ui.separator();
        ui.strong("GL errors so far, from the latest");
    }
    for error in errors.iter().rev().take(LISTED) {
        super::call_link(ui, error.call, list, navigation);
        ui.label(format!("{}, {}: {}", error.function, counted(error.count, "time"), error.message));
    }
}

pub fn verdict(explained: &Explained) -> String {
    if explained.mistakes == 0 {
        "no likely mistake".to_owned()
    } else {
        counted(explained.mistakes as u64, "likely mistake")
    }
}

pub fn show(ui: &mut Ui, explained: &Explained, list: &CallList, call: CallNumber, navigation: &mut Navigation) {
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        match explained.draw(call) {
            Some(draw) => show_draw(ui, draw, list, navigation),
            None => {
                _ = ui
                    .weak("Select a draw to follow its work down the pipeline. Left and Right step through the draws.")
            }
        }
        ui.separator();
        show_frame(ui, explained, list, navigation);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_calls_in_a_message_become_links() {
        let pieces = split_at_calls("off since call 219, and no call clears \"call 3\" after call 7");
        let call = |number| Some(CallNumber(number));
        let middle = ", and no call clears \"call 3\" after ";
        assert_eq!(
            pieces,
            [("off since ", None), ("call 219", call(219)), (middle, None), ("call 7", call(7)), ("", None)]
        );
    }
}
