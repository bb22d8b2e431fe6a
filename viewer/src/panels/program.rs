//! The uniforms and sources of the selected call's programs, which can be edited in place.

use egui::text::{CCursor, CCursorRange, LayoutJob};
use egui::text_edit::TextEditState;
use egui::{Button, CollapsingHeader, Id, Key, Label, Modifiers, RichText, ScrollArea, TextEdit, Ui};
use glreel_session::view::{CallDetails, Program, Shader, Typed};
use glreel_stream::CallNumber;
use rustc_hash::FxHashMap;

use super::{ERROR, edits::Edits, source};
use crate::values;

/// The width in characters of the link before a uniform.
const PENCIL: usize = 3;
/// A longer log scrolls, so that the editor stays in sight.
const LOG_HEIGHT: f32 = 150.0;
const UNIFORM_FIELD: &str = "uniform";

/// The name of a program, the position of a shader in it, and the stage.
type ShaderKey = (u64, usize, u32);

/// The text in a shader's editor.
struct Draft {
    /// The shader's text in the capture that is shown.
    base: String,
    text: String,
}

/// The value in a uniform's editor.
struct UniformDraft {
    program: u64,
    name: String,
    text: String,
}

/// The text of a program as it was last laid out, since a generated shader may have thousands of lines.
struct ProgramLines {
    uniforms: Vec<Vec<values::ValueLine>>,
    shaders: Vec<Vec<LayoutJob>>,
}

#[derive(Default)]
struct Editors {
    shaders: FxHashMap<ShaderKey, Draft>,
    uniform: Option<UniformDraft>,
}

#[derive(Default)]
pub struct ProgramPanel {
    /// The width in characters, and the lines of each program.
    laid_out: Option<(usize, Vec<ProgramLines>)>,
    editors: Editors,
}

fn shaders_of(program: &Program) -> impl Iterator<Item = (ShaderKey, &Shader)> {
    let shaders = program.shaders.iter().enumerate();
    shaders.filter_map(|(at, shader)| shader.as_ref().map(|shader| ((program.name(), at, shader.stage), shader)))
}

/// Gives an editor the keyboard before it is first shown, so that no key in between is taken for a command.
fn start_typing(ui: &Ui, id: Id, marked: usize) {
    let mut state = TextEditState::default();
    state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(marked))));
    state.store(ui.ctx(), id);
    ui.memory_mut(|memory| memory.request_focus(id));
}

impl Draft {
    /// An undo shows in the editor, unless the user has typed something since.
    fn follow(&mut self, shader: &Shader) {
        if self.base != shader.text {
            if self.text == self.base {
                self.text.clone_from(&shader.text);
            }
            self.base.clone_from(&shader.text);
        }
    }
}

impl UniformDraft {
    /// Gives whether Enter was pressed, once the field has lost the keyboard.
    fn show(&mut self, ui: &mut Ui, is_matrix: bool, width: f32) -> Option<bool> {
        ui.monospace(format!("{} ={}", self.name, if is_matrix { " (by column)" } else { "" }));
        let field = TextEdit::singleline(&mut self.text).id(Id::new(UNIFORM_FIELD)).font(super::CODE);
        let field = ui.add(field.desired_width(width - 8.0));
        ui.weak("Enter applies it, and Escape leaves it.");
        field.lost_focus().then(|| ui.input(|input| input.key_pressed(Key::Enter)))
    }
}

impl ProgramLines {
    fn of(Program { uniforms, shaders, .. }: &Program, width: usize) -> Self {
        let uniforms = uniforms.iter().map(|it| values::lines(&it.value, width.saturating_sub(PENCIL))).collect();
        let rows = |shader: &Shader| source::highlight(&shader.text, width).concat();
        Self { uniforms, shaders: shaders.iter().map(|shader| shader.as_ref().map(rows).unwrap_or_default()).collect() }
    }
}

impl Editors {
    fn show_values(&mut self, ui: &mut Ui, program: &Program, lines: &ProgramLines, range: std::ops::Range<usize>) {
        let rows = Vec::from_iter(range.flat_map(|at| (0..lines.uniforms[at].len()).map(move |line| (at, line))));
        let indent = super::digit_width(ui) * PENCIL as f32;
        source::show_rows(ui, rows.len(), |ui, row| {
            let ((at, line), left) = (rows[row], ui.cursor().left());
            let uniform = &program.uniforms[at];
            if let Some(numbers) = uniform.numbers.as_ref().filter(|_| line == 0)
                && ui.link(RichText::new("✏").size(11.0)).on_hover_text("Change the value").clicked()
            {
                let (name, text) = (uniform.value.name.clone(), numbers.clone());
                self.uniform = Some(UniformDraft { program: program.name(), name, text });
                start_typing(ui, Id::new(UNIFORM_FIELD), numbers.len());
            }
            ui.add_space(left + indent - ui.cursor().left());
            let label = ui.label(super::value_text(&uniform.value, &lines.uniforms[at][line]));
            super::copy_menu(&label, || values::whole(&uniform.value));
        });
    }

    fn show_uniforms(&mut self, ui: &mut Ui, program: &Program, lines: &ProgramLines, view: &mut View) {
        let (count, own) = (program.uniforms.len(), self.uniform.as_ref().filter(|it| it.program == program.name()));
        let edited = own.and_then(|draft| program.uniforms.iter().position(|it| it.value.name == draft.name));
        if let Some((at, mut draft)) = edited.and_then(|at| Some((at, self.uniform.take()?))) {
            self.show_values(ui, program, lines, 0..at);
            let uniform = &program.uniforms[at];
            let stays = match draft.show(ui, uniform.value.is_matrix, view.width) {
                None => true,
                Some(false) => false,
                Some(true) => match program.set_uniform(view.call, uniform, &draft.text) {
                    Ok(typed) if !view.edits.is_busy() => {
                        view.edits.apply(vec![typed]);
                        false
                    }
                    refused => {
                        view.edits.failure = refused.err();
                        start_typing(ui, Id::new(UNIFORM_FIELD), draft.text.chars().count());
                        true
                    }
                },
            };
            self.show_values(ui, program, lines, at + 1..count);
            self.uniform = self.uniform.take().or(stays.then_some(draft));
        } else {
            self.show_values(ui, program, lines, 0..count);
        }
    }

    fn show_shader(&mut self, ui: &mut Ui, key: ShaderKey, shader: &Shader, rows: &[LayoutJob], width: f32) {
        if let Some(draft) = self.shaders.get_mut(&key) {
            return source::show_editor(ui, Id::new(key), &mut draft.text, width);
        }
        if ui.link("✏ Edit").clicked() {
            self.shaders.insert(key, Draft { base: shader.text.clone(), text: shader.text.clone() });
            start_typing(ui, Id::new(key), 0);
        }
        source::show_rows(ui, rows.len(), |ui, at| {
            let row = ui.label(rows[at].clone());
            row.context_menu(|ui| super::copy_button(ui, "Copy the shader", || shader.text.clone()));
        });
    }

    fn show_program(&mut self, ui: &mut Ui, program: &Program, lines: &ProgramLines, view: &mut View) {
        ui.strong(&program.title);
        if !program.uniforms.is_empty() {
            let header = CollapsingHeader::new("Uniforms").default_open(true);
            header.show_unindented(ui, |ui| self.show_uniforms(ui, program, lines, view));
        }
        if program.shaders.iter().any(Option::is_none) {
            ui.weak("It has a binary, which has no source.");
        }
        for (key, shader) in shaders_of(program) {
            let header = CollapsingHeader::new(&shader.title).id_salt(key.1).default_open(true);
            header.show_unindented(ui, |ui| self.show_shader(ui, key, shader, &lines.shaders[key.1], view.width));
        }
    }

    /// The buttons stay above the text that scrolls. They go for all the editors in sight, whose stages link together.
    fn show_controls(&mut self, ui: &mut Ui, programs: &[Program], edits: &mut Edits) {
        let (mut open, mut typed) = (Vec::new(), Vec::new());
        for (key, shader) in programs.iter().flat_map(shaders_of) {
            let Some(draft) = self.shaders.get_mut(&key) else { continue };
            draft.follow(shader);
            open.push(key);
            if draft.text != draft.base {
                typed.push(Typed::Shader { stage: shader.stage, old: draft.base.clone(), new: draft.text.clone() });
            }
        }
        if open.is_empty() {
            return;
        }
        let is_typing = open.iter().any(|&key| ui.memory(|memory| memory.has_focus(Id::new(key))));
        let is_pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, key));
        let is_asked = is_pressed(Key::Enter) || (is_typing && is_pressed(Key::S));
        ui.horizontal(|ui| {
            let apply = ui.add_enabled(!typed.is_empty() && !edits.is_busy(), Button::new("Apply (Ctrl+Enter)"));
            if ui.button(if typed.is_empty() { "Close" } else { "Discard" }).clicked() {
                self.shaders.retain(|key, _| !open.contains(key));
                edits.failure = None;
            } else if apply.clicked() || is_asked {
                edits.apply(typed);
            }
        });
    }
}

/// What the editors need of the window around them.
struct View<'a> {
    call: CallNumber,
    /// That of the panel. What scrolls within it may be wider.
    width: f32,
    edits: &'a mut Edits,
}

impl ProgramPanel {
    pub fn invalidate(&mut self) {
        self.laid_out = None;
    }

    pub fn has_unapplied_text(&self) -> bool {
        self.editors.shaders.values().any(|draft| draft.text != draft.base)
    }

    pub fn show(&mut self, ui: &mut Ui, CallDetails { call, programs, .. }: &CallDetails, edits: &mut Edits) {
        if programs.is_empty() {
            ui.weak("No program is bound. To see one that failed to link, select a call that names it.");
        }
        self.editors.show_controls(ui, programs, edits);
        if let Some(failure) = &edits.failure {
            let log = ScrollArea::vertical().id_salt("log").max_height(LOG_HEIGHT).auto_shrink([false, true]);
            log.show(ui, |ui| ui.add(Label::new(RichText::new(failure).monospace().color(ERROR)).wrap()));
        }
        let width = super::characters_in(ui, 0.0);
        self.laid_out.take_if(|(old, _)| *old != width);
        let lay_out = || (width, programs.iter().map(|program| ProgramLines::of(program, width)).collect());
        let (_, lines) = self.laid_out.get_or_insert_with(lay_out);
        let view = &mut View { call: *call, width: ui.available_width() - 2.0 * super::rows::BAR, edits };
        ScrollArea::both().id_salt("programs").auto_shrink(false).show(ui, |ui| {
            for (at, (program, lines)) in programs.iter().zip(lines).enumerate() {
                ui.push_id(at, |ui| self.editors.show_program(ui, program, lines, view));
            }
        });
    }
}
