//! Shaders as files, and the numbers that a linker chooses. Those are looked up by name before their first use.

use std::collections::BTreeMap;

use glreel_gl_api::{Class, Cmd, Meaning, enums::*};
use glreel_state_model::Point;
use glreel_stream::{Call, event::Resource};
use rustc_hash::FxHashMap;

use super::objects::Key;
use super::{Exporter, c_text, problems::Skip, source::Variable};

/// An interface, and a captured location or index in it.
type Number = (u32, i32);

#[derive(Default)]
pub struct Programs {
    /// Whether the next call links, and what its linker chose.
    pub next_link: Option<(bool, Vec<Resource>)>,
    links: FxHashMap<Key, Link>,
    stages: FxHashMap<Key, u32>,
}

#[derive(Default)]
struct Link {
    names: BTreeMap<Number, String>,
    looked_up: FxHashMap<Number, Variable>,
    /// Whether the program has checked that every number is as it was captured.
    is_checked: bool,
}

fn interface_of(meaning: Meaning) -> Option<u32> {
    match meaning {
        Meaning::Location => Some(GL_UNIFORM),
        Meaning::UniformBlock => Some(GL_UNIFORM_BLOCK),
        Meaning::StorageBlock => Some(GL_SHADER_STORAGE_BLOCK),
        _ => None,
    }
}

pub fn is_linker_number(meaning: Meaning) -> bool {
    interface_of(meaning).is_some()
}

fn is_subroutine(interface: u32) -> bool {
    glreel_gl_api::resources::SUBROUTINE_STAGES.iter().any(|stage| stage.1 == interface || stage.2 == interface)
}

fn extension(stage: u32) -> &'static str {
    match stage {
        GL_VERTEX_SHADER => "vert",
        GL_TESS_CONTROL_SHADER => "tesc",
        GL_TESS_EVALUATION_SHADER => "tese",
        GL_GEOMETRY_SHADER => "geom",
        GL_FRAGMENT_SHADER => "frag",
        GL_COMPUTE_SHADER => "comp",
        _ => "txt",
    }
}

/// The row that tells `check_link` where an attribute or output was.
fn placement(resource: &Resource) -> Option<String> {
    let role = match resource.interface {
        GL_PROGRAM_INPUT => "ATTRIBUTE",
        GL_PROGRAM_OUTPUT => "OUTPUT",
        _ => return None,
    };
    let location = resource.numbers.first().filter(|&&location| location >= 0)?;
    Some(format!("{{{role}, {}, {location}}}", c_text::string(resource.name.as_bytes())))
}

impl Exporter<'_> {
    /// Puts the code that a call takes in a file, and has the program read that into `loaded_text`.
    pub(super) fn load_code(&mut self, call: &Call, code: &[u8]) -> Result<(), Skip> {
        let (name, stage) = match call.cmd.info().params[0].meaning {
            Meaning::Name(class @ Class::Shader) => {
                let stage = self.programs.stages.get(&Key::new(self.context()?, class, call.arg(0))).copied();
                (self.object(call, class, call.arg(0))?, stage.unwrap_or(0))
            }
            _ => ("code".to_owned(), call.arg(0)),
        };
        let path = self.folder.shader(&name, extension(stage), code)?;
        self.source.line(format!("load_text(\"{path}\");"));
        Ok(())
    }

    /// The program whose number a call takes: the one that it names, or else the one that takes uniforms.
    fn program_of(&self, call: &Call) -> Option<Key> {
        let context = self.context().ok()?;
        if call.cmd.info().params[0].meaning == Meaning::Name(Class::Program) {
            return Some(Key::new(context, Class::Program, call.arg(0)));
        }
        let of_pipeline = || self.model.object(context.bound(Point::Pipeline)?)?.bound(Point::ActiveProgram);
        let in_use = context.bound(Point::ActiveProgram).or(context.bound(Point::Program)).or_else(of_pipeline);
        Some(Key::new(context, Class::Program, self.model.object(in_use?)?.name()))
    }

    /// The expression for the location or block index at a position.
    pub(super) fn linker_number(&mut self, call: &Call, at: usize) -> Result<String, Skip> {
        let captured: i32 = call.arg(at);
        // A display list meets its program only when it runs, so each link is checked instead.
        let is_known = captured >= 0 && !self.is_listed(call.cmd)?;
        let interface = interface_of(call.cmd.info().params[at].meaning).filter(|_| is_known);
        let Some((interface, program)) = interface.zip(self.program_of(call)) else { return Ok(self.value(call, at)) };
        if let Some(variable) = self.look_up(program, (interface, captured)) {
            return Ok(self.source.mention(&variable));
        }
        // The program worked the number out, or its shaders state it. That holds if the known numbers do.
        if self.programs.links.get_mut(&program).is_some_and(|link| !std::mem::replace(&mut link.is_checked, true)) {
            self.expect_numbers(program, |other| other == interface);
        }
        Ok(captured.to_string())
    }

    fn look_up(&mut self, key: Key, number: Number) -> Option<Variable> {
        let (link, program) = (self.programs.links.get_mut(&key)?, self.objects.get(key)?);
        if let Some(known) = link.looked_up.get(&number) {
            return Some(known.clone());
        }
        let (name, source) = (link.names.get(&number)?, &mut self.source);
        let wanted = format!("{}_{}", program.name, c_text::words(name));
        let variable = source.variable("GLint", wanted, format!("{} {} {name}", program.name, number.0));
        let (result, program) = (source.mention(&variable), source.mention(program));
        let (interface, name) = (source.enumerant(number.0), c_text::string(name.as_bytes()));
        source.line(format!("{result} = locate({program}, {interface}, {name});"));
        link.looked_up.insert(number, variable.clone());
        Some(variable)
    }

    /// Has the program warn if its linker gives other numbers in the chosen interfaces.
    fn expect_numbers(&mut self, key: Key, is_chosen: impl Fn(u32) -> bool) {
        let Some((link, program)) = self.programs.links.get(&key).zip(self.objects.get(key)) else { return };
        for (&(interface, number), name) in link.names.iter().filter(|(number, _)| is_chosen(number.0)) {
            let (program, interface) = (self.source.mention(program), self.source.enumerant(interface));
            let name = c_text::string(name.as_bytes());
            self.source.line(format!("expect_location({program}, {interface}, {name}, {number});"));
        }
    }

    /// A program that fails to link again keeps its uniforms while it is in use, but no longer answers for them.
    pub(super) fn before_failing_link(&mut self, call: &Call) {
        let Some(key) = self.program_of(call).filter(|_| call.cmd.info().result.meaning == Meaning::Number) else {
            return;
        };
        let numbers = self.programs.links.get(&key).map(|link| link.names.keys().copied().collect::<Vec<_>>());
        numbers.into_iter().flatten().for_each(|number| _ = self.look_up(key, number));
    }

    /// Follows a call that has been written. `linked` is what its linker chose, if it linked with success.
    pub(super) fn follow_programs(&mut self, call: &Call, linked: Option<Vec<Resource>>) -> Result<(), Skip> {
        let (context, result) = (self.context()?, call.cmd.info().result.meaning);
        let is_new = matches!(result, Meaning::Name(Class::Shader | Class::Program));
        let name = if is_new { call.result } else { call.args().slots.first().copied().unwrap_or(0) };
        let key = Key::new(context, Class::Program, name);
        if is_new {
            self.programs.links.remove(&key);
            self.programs.stages.extend(call.args().slots.first().map(|&stage| (key, stage as u32)));
        }
        let Some((mut resources, program)) = linked.zip(self.objects.get(key)) else { return Ok(()) };
        // SPIR-V need not name anything, and then states each number itself.
        resources.retain(|resource| !resource.name.is_empty());
        let rows: Vec<_> = resources.iter().filter_map(placement).chain(["{0}".to_owned()]).collect();
        let placements = if rows.len() > 1 { c_text::array("struct placement", &rows) } else { "NULL".to_owned() };
        let program = self.source.mention(program);
        self.runtime(format!("check_link({program}, {placements});"));
        let mut link = Link { is_checked: self.survey.lists_set_uniforms, ..Link::default() };
        for resource in resources.iter().filter(|it| !matches!(it.interface, GL_PROGRAM_INPUT | GL_PROGRAM_OUTPUT)) {
            for (element, &number) in resource.numbers.iter().enumerate().filter(|&(_, &number)| number >= 0) {
                let name = if element == 0 { resource.name.clone() } else { format!("{}[{element}]", resource.name) };
                link.names.insert((resource.interface, number), name);
            }
        }
        let checks_all = link.is_checked;
        self.programs.links.insert(key, link);
        self.expect_numbers(key, |interface| checks_all || is_subroutine(interface));
        Ok(())
    }
}

/// Whether a command's strings are the parts of one shader.
pub fn takes_shader_parts(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glShaderSource | Cmd::glCreateShaderProgramv)
}
