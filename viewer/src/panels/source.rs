//! GLSL in colour: as numbered lines to read, and in an editor.

use egui::text::{LayoutJob, TextFormat};
use egui::{Align2, Color32, Id, Margin, TextBuffer, TextEdit, TextStyle, Ui, pos2, vec2};

use super::CODE;
use crate::{glsl, glsl::Token};

/// Room for a line's number.
pub const MARGIN: usize = 4;

fn color_of(token: Token) -> Color32 {
    match token {
        Token::Plain => Color32::from_gray(210),
        Token::Keyword => Color32::from_rgb(215, 150, 235),
        Token::Type => Color32::from_rgb(110, 205, 190),
        Token::BuiltIn => Color32::from_rgb(240, 160, 130),
        Token::Function => Color32::from_rgb(225, 215, 150),
        Token::Number => Color32::from_rgb(175, 210, 150),
        Token::Directive => Color32::from_rgb(170, 170, 235),
        Token::Comment => Color32::from_gray(130),
    }
}

fn append(job: &mut LayoutJob, text: &str, token: Token) {
    job.append(text, 0.0, TextFormat::simple(CODE, color_of(token)));
}

/// The rows of each line. A line that is too long goes on in another row, with no number.
pub fn highlight(source: &str, width: usize) -> Vec<Vec<LayoutJob>> {
    let mut in_comment = false;
    let rows_of = |(number, line): (usize, &str)| {
        let (mut rows, mut job, mut used) = (Vec::new(), LayoutJob::default(), 0);
        append(&mut job, &format!("{number:MARGIN$} "), Token::Comment);
        for (token, text) in glsl::tokens(&line.replace('\t', "    "), &mut in_comment) {
            let length = text.chars().count();
            if used > 0 && used + length + MARGIN + 1 > width {
                rows.push(std::mem::take(&mut job));
                append(&mut job, &" ".repeat(MARGIN + 5), Token::Plain);
                used = 4;
            }
            append(&mut job, text, token);
            used += length;
        }
        rows.push(job);
        rows
    };
    (1..).zip(source.lines()).map(rows_of).collect()
}

/// Shows only the rows in sight. Each is one line of code high.
pub fn show_rows(ui: &mut Ui, count: usize, mut show: impl FnMut(&mut Ui, usize)) {
    let height = ui.text_style_height(&TextStyle::Monospace).ceil();
    let (top, clip) = (ui.cursor().top(), ui.clip_rect());
    let [first, end] = [clip.top(), clip.bottom() + height].map(|y| (((y - top) / height) as usize).min(count));
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.add_space(first as f32 * height);
        for at in first..end {
            let layout = egui::Layout::left_to_right(egui::Align::Center);
            ui.allocate_ui_with_layout(vec2(0.0, height), layout, |ui| show(ui, at));
        }
        ui.add_space((count - end) as f32 * height);
    });
}

/// It has the numbers of the lines, which a compiler's log refers to.
pub fn show_editor(ui: &mut Ui, id: Id, text: &mut String, width: f32) {
    let mut lay_out = |ui: &Ui, text: &dyn TextBuffer, width| {
        let (mut job, mut in_comment) = (LayoutJob::default(), false);
        let pieces = text.as_str().split_inclusive('\n').flat_map(|line| glsl::tokens(line, &mut in_comment));
        pieces.for_each(|(token, piece)| append(&mut job, piece, token));
        if job.sections.is_empty() {
            append(&mut job, "", Token::Plain);
        }
        job.wrap.max_width = width;
        ui.fonts_mut(|fonts| fonts.layout_job(job))
    };
    let digit = super::digit_width(ui);
    let margin = Margin { left: (digit * (MARGIN + 1) as f32) as i8, ..Margin::same(2) };
    let editor = TextEdit::multiline(text).id(id).code_editor().margin(margin).desired_width(width - margin.sum().x);
    let output = editor.layouter(&mut lay_out).show(ui);
    let rows = &output.galley.rows;
    let starts = (0..rows.len()).filter(|&at| at == 0 || rows[at - 1].ends_with_newline);
    for (number, at) in (1..).zip(starts) {
        let corner = pos2(output.galley_pos.x - digit, output.galley_pos.y + rows[at].pos.y);
        if ui.clip_rect().y_range().expand(CODE.size).contains(corner.y) {
            ui.painter().text(corner, Align2::RIGHT_TOP, number, CODE, color_of(Token::Comment));
        }
    }
}
