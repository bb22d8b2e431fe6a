//! The values that a shader computes for one pixel or vertex, beside the lines that compute them.

use std::collections::BTreeMap;

use egui::text::LayoutJob;
use egui::{Color32, DragValue, Label, RichText, ScrollArea, Ui};
use glreel_session::probe::{Check, Invocation, Kind, Probed, Value};
use glreel_session::text::counted;
use glreel_stream::CallNumber;
use rustc_hash::FxHashSet;

use super::{ERROR, WARNING, source};

const VALUE: Color32 = Color32::from_rgb(255, 225, 140);
const INDENT: usize = source::MARGIN + 3;

/// The position of a source, and the number of a line in it.
type Line = (usize, u32);

/// One row of the panel, which may have code, a value, or both.
#[derive(Default)]
struct Row {
    code: Option<LayoutJob>,
    value: String,
    is_grave: bool,
    /// A link that lists all the values of a line, or only the last again.
    link: Option<(Line, String)>,
}

#[derive(Default)]
pub struct ProbePanel {
    latest: Option<(CallNumber, Invocation, Result<Box<Probed>, String>)>,
    /// The lines that list all their values.
    opened: FxHashSet<Line>,
    /// With the width in characters.
    rows: Option<(usize, Vec<Row>)>,
    pub instance: u32,
}

fn in_words(value: &Value) -> String {
    match value.kind {
        Kind::Discard => "discarded".to_owned(),
        Kind::Return => format!("{} {}", value.name.replacen("return", "returns", 1), value.text),
        Kind::Output => format!("output {} = {}", value.name, value.text),
        _ => format!("{} = {}", value.name, value.text),
    }
}

/// The rows of the values of one line, which come with their places in the whole run.
fn value_rows(line: Line, values: &[(usize, &Value)], is_open: bool, width: usize) -> Vec<Row> {
    let mut seen = FxHashSet::default();
    let mut last = Vec::from_iter(values.iter().rev().filter(|(_, it)| seen.insert(&it.name)));
    last.reverse();
    let has_more = last.len() < values.len();
    let is_open = is_open && has_more;
    let rows_of = |&(step, value): &(usize, &Value)| {
        let text = if is_open { format!("#{step} {}", in_words(value)) } else { in_words(value) };
        let is_grave = value.kind == Kind::Discard || value.value.iter().any(|number| !number.0.is_finite());
        let pieces = (0..).zip(crate::values::wrap(&text, width.saturating_sub(INDENT + 2)));
        pieces.map(move |(at, it)| Row {
            value: if at > 0 { format!("  {it}") } else { it },
            is_grave,
            ..Row::default()
        })
    };
    let shown = if is_open { Vec::from_iter(values) } else { last };
    let text = if is_open { "only the last".to_owned() } else { format!("all {} values", values.len()) };
    let link = has_more.then(|| Row { link: Some((line, text)), ..Row::default() });
    // The link comes first in a long list, so that it stays where it was clicked.
    link.into_iter().chain(shown.into_iter().flat_map(rows_of)).collect()
}

fn lay_out(sources: &[String], values: &[Value], opened: &FxHashSet<Line>, width: usize) -> Vec<Row> {
    let (mut by_line, mut rows) = (BTreeMap::<Line, Vec<_>>::new(), Vec::new());
    (1..).zip(values).for_each(|(step, it)| by_line.entry((it.source, it.line)).or_default().push((step, it)));
    for (at, text) in sources.iter().enumerate() {
        for (number, code) in (1..).zip(source::highlight(text, width)) {
            let used = code.last().map_or(0, |job| job.text.chars().count());
            rows.extend(code.into_iter().map(|code| Row { code: Some(code), ..Row::default() }));
            let (line, values) = ((at, number), by_line.remove(&(at, number)).unwrap_or_default());
            let mut new = value_rows(line, &values, opened.contains(&line), width);
            if matches!(&new[..], [only] if used + 2 + only.value.chars().count() <= width) {
                new[0].code = rows.pop().and_then(|row| row.code);
            }
            rows.extend(new);
        }
    }
    // A built-in variable may have no line of its own.
    let rest = by_line.iter().flat_map(|(&line, values)| value_rows(line, values, opened.contains(&line), width));
    rest.chain(rows).collect()
}

fn show_failure(ui: &mut Ui, invocation: Invocation, reason: &str) {
    // The engine counts rows from the top, and the window from the bottom.
    let reason = match invocation {
        Invocation::Pixel([x, y]) => reason.replace(&format!("pixel {x},{y}"), "that pixel"),
        Invocation::Vertex { .. } => reason.to_owned(),
    };
    ui.colored_label(WARNING, format!("There are no values: {reason}."));
}

fn show_notes(ui: &mut Ui, probed: &Probed) {
    if let Some(count @ 2..) = probed.fragments {
        let which = if probed.rejected.is_none() { "last to be written" } else { "last of those that get furthest" };
        ui.weak(format!("{} of the draw cover the pixel. This is the {which}.", counted(count, "fragment")));
    }
    probed.notes.iter().for_each(|note| _ = ui.colored_label(WARNING, note));
    match &probed.check {
        Check::Same => {}
        Check::Differs(how) => {
            ui.colored_label(ERROR, format!("The program's own shader gives other outputs, so doubt these: {how}."));
        }
        Check::NotMade(why) => _ = ui.weak(format!("The outputs were not compared with the program's own: {why}.")),
    }
    // A long run lacks its outputs among its values.
    let outputs = probed.outputs.iter().filter(|_| probed.is_cut);
    outputs.for_each(|it| _ = ui.add(Label::new(RichText::new(in_words(it)).monospace().color(VALUE)).wrap()));
}

impl ProbePanel {
    pub fn take(&mut self, call: CallNumber, invocation: Invocation, probed: Result<Box<Probed>, String>) {
        (self.latest, self.rows) = (Some((call, invocation, probed)), None);
    }

    pub fn forget(&mut self) {
        self.latest = None;
    }

    /// `place` names the pixel or the vertex.
    pub fn show(&mut self, ui: &mut Ui, call: CallNumber, invocation: Invocation, place: &str) {
        ui.horizontal_wrapped(|ui| {
            ui.strong(format!("Call {call}, {place}"));
            if let Invocation::Vertex { .. } = invocation {
                ui.add(DragValue::new(&mut self.instance).prefix("instance ").speed(0.1));
            }
        });
        let probed = match self.latest.as_ref().filter(|latest| (latest.0, latest.1) == (call, invocation)) {
            None => return drop(ui.weak("Running the shader…")),
            Some((.., Err(reason))) => return show_failure(ui, invocation, reason),
            Some((.., Ok(probed))) => probed,
        };
        show_notes(ui, probed);
        let (width, digit) = (super::characters_in(ui, 0.0), super::digit_width(ui));
        self.rows.take_if(|(old, _)| *old != width);
        let (_, rows) =
            self.rows.get_or_insert_with(|| (width, lay_out(&probed.sources, &probed.values, &self.opened, width)));
        let mut clicked = None;
        ScrollArea::both().id_salt("values").auto_shrink(false).show(ui, |ui| {
            source::show_rows(ui, rows.len(), |ui, at| {
                let Row { code, value, is_grave, link } = &rows[at];
                let gap = code.clone().map(|code| ui.label(code)).map_or(INDENT, |_| 2);
                ui.add_space(digit * gap as f32);
                if let Some((line, text)) = link {
                    clicked = ui.link(RichText::new(text).monospace()).clicked().then_some(*line).or(clicked);
                } else if !value.is_empty() {
                    let color = if *is_grave { ERROR } else { VALUE };
                    let text = RichText::new(value).monospace().color(color);
                    super::copy_menu(&ui.label(text.background_color(color.gamma_multiply(0.1))), || value.clone());
                }
            });
        });
        if let Some(line) = clicked {
            if !self.opened.remove(&line) {
                self.opened.insert(line);
            }
            self.rows = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn laid_out(opened: &[Line]) -> Vec<String> {
        let value = |(line, name, text): (u32, &str, &str)| {
            let (source, function, glsl_type, value) = Default::default();
            let (kind, name, text) = (Kind::Assignment, name.to_owned(), text.to_owned());
            Value { source, line, function, kind, name, glsl_type, value, text }
        };
        let values = [(0, "gl_In", "9"), (1, "a", "1"), (2, "b", "2"), (3, "c", "3"), (2, "b", "4")].map(value);
        let sources = ["a = 1;\nb += 2;\nc = a + b + b + b;\n}".to_owned()];
        let rows = lay_out(&sources, &values, &opened.iter().copied().collect(), 28);
        let text = |Row { code, value, link, .. }| {
            format!("{}|{value}{}", code.unwrap_or_default().text.trim(), link.unwrap_or_default().1)
        };
        rows.into_iter().map(text).collect()
    }

    #[test]
    fn a_value_is_beside_its_line_if_it_fits_and_all_of_a_loop_can_be_listed() {
        let closed = laid_out(&[]);
        assert_eq!(closed[..5], ["|gl_In = 9", "1 a = 1;|a = 1", "2 b += 2;|", "|all 2 values", "|b = 4"]);
        assert_eq!(closed[5..], ["3 c = a + b + b + b;|", "|c = 3", "4 }|"]);
        assert_eq!(laid_out(&[(0, 2)])[3..6], ["|only the last", "|#3 b = 2", "|#5 b = 4"]);
    }
}
