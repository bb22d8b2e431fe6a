//! The uniforms and sources of the programs that are bound.

use egui::text::{LayoutJob, TextFormat};
use egui::{CollapsingHeader, Color32, Label, Response, ScrollArea, TextStyle, Ui, WidgetText, vec2};
use glreel_session::view::Program;

use super::CODE;
use crate::{glsl, glsl::Token, values};

/// Room for a line's number.
const MARGIN: usize = 4;

/// The text of the programs as it was last laid out, since a generated shader may have thousands of lines.
#[derive(Default)]
pub struct ProgramPanel {
    /// The width in characters, and for each program the lines of its uniforms and of each source.
    laid_out: Option<(usize, Vec<ProgramLines>)>,
}

struct ProgramLines {
    /// Each line has the position of its uniform.
    uniforms: Vec<(usize, values::ValueLine)>,
    sources: Vec<Vec<LayoutJob>>,
}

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

/// A line that is too long goes on in the next, with no number.
fn highlight(source: &[String], width: usize) -> Vec<LayoutJob> {
    let append =
        |job: &mut LayoutJob, text: &str, token| job.append(text, 0.0, TextFormat::simple(CODE, color_of(token)));
    let (mut jobs, mut in_comment) = (Vec::new(), false);
    for (number, line) in (1..).zip(source) {
        let (mut job, mut used) = (LayoutJob::default(), 0);
        append(&mut job, &format!("{number:MARGIN$} "), Token::Comment);
        for (token, text) in glsl::tokens(line, &mut in_comment) {
            let length = text.chars().count();
            if used > 0 && used + length + MARGIN + 1 > width {
                jobs.push(std::mem::take(&mut job));
                append(&mut job, &" ".repeat(MARGIN + 5), Token::Plain);
                used = 4;
            }
            append(&mut job, text, token);
            used += length;
        }
        jobs.push(job);
    }
    jobs
}

/// Shows only the lines in sight.
fn show_lines(ui: &mut Ui, count: usize, line: impl Fn(usize) -> WidgetText, shown: impl Fn(usize, &Response)) {
    let height = ui.text_style_height(&TextStyle::Monospace).ceil();
    let (top, clip) = (ui.cursor().top(), ui.clip_rect());
    let [first, end] = [clip.top(), clip.bottom() + height].map(|y| (((y - top) / height) as usize).min(count));
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.add_space(first as f32 * height);
    for at in first..end {
        let layout = egui::Layout::left_to_right(egui::Align::Center);
        shown(
            at,
            &ui.allocate_ui_with_layout(vec2(0.0, height), layout, |ui| ui.add(Label::new(line(at)).extend())).inner,
        );
    }
    ui.add_space((count - end) as f32 * height);
}

impl ProgramLines {
    fn of(Program { uniforms, sources, .. }: &Program, width: usize) -> Self {
        let lines = |(at, value)| values::lines(value, width).into_iter().map(move |line| (at, line));
        let sources = sources.iter().map(|(_, source)| highlight(source, width)).collect();
        Self { uniforms: uniforms.iter().enumerate().flat_map(lines).collect(), sources }
    }

    fn show(&self, ui: &mut Ui, Program { title, uniforms, sources }: &Program) {
        ui.strong(title);
        if !uniforms.is_empty() {
            CollapsingHeader::new("Uniforms").default_open(true).show_unindented(ui, |ui| {
                let value = |line: usize| &uniforms[self.uniforms[line].0];
                let text = |line| super::value_text(value(line), &self.uniforms[line].1).into();
                show_lines(ui, self.uniforms.len(), text, |line, it| {
                    super::copy_menu(it, || values::whole(value(line)))
                });
            });
        }
        for (position, ((stage, source), lines)) in sources.iter().zip(&self.sources).enumerate() {
            CollapsingHeader::new(stage).id_salt(position).default_open(true).show_unindented(ui, |ui| {
                show_lines(
                    ui,
                    lines.len(),
                    |at| lines[at].clone().into(),
                    |_, line| {
                        line.context_menu(|ui| super::copy_button(ui, "Copy the shader", || source.join("\n") + "\n"));
                    },
                );
            });
        }
    }
}

impl ProgramPanel {
    pub fn invalidate(&mut self) {
        self.laid_out = None;
    }

    pub fn show(&mut self, ui: &mut Ui, programs: &[Program]) {
        if programs.is_empty() {
            ui.weak("No program is bound.");
        }
        let width = super::characters_in(ui, 0.0);
        self.laid_out.take_if(|(old, _)| *old != width);
        let lay_out = || (width, programs.iter().map(|program| ProgramLines::of(program, width)).collect());
        let (_, lines) = self.laid_out.get_or_insert_with(lay_out);
        ScrollArea::both().auto_shrink(false).show(ui, |ui| {
            for (at, (program, lines)) in programs.iter().zip(lines).enumerate() {
                ui.push_id(at, |ui| lines.show(ui, program));
            }
        });
    }
}
