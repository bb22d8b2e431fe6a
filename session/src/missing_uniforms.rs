//! Remembers the names for which `glGetUniformLocation` gave -1, to tell what a later `glUniform` at -1 was meant for.

use glreel_gl_api::{Class, Cmd, Family, Meaning, Traits};
use glreel_state_model::{Model, Object, ObjectId, Point};
use glreel_stream::{Call, CallNumber};
use rustc_hash::FxHashMap;

/// No more names than this are kept for a program.
const MAX_NAMES: usize = 256;

#[derive(Clone)]
pub struct Lookup {
    pub name: String,
    /// Whether no shader declares it. Otherwise the compiler may only have found it unused.
    pub is_undeclared: bool,
}

#[derive(Clone, Default)]
pub struct MissingUniforms {
    by_program: FxHashMap<ObjectId, Vec<Lookup>>,
    /// The number of programs at which the dead ones are next dropped. A sweep at each link would take quadratic time.
    sweep_at: usize,
    /// The latest lookup that failed, with its position in its program's list, unless it followed another at once.
    latest: Option<(CallNumber, ObjectId, Option<usize>)>,
}

/// Whether the call sets a uniform at location -1, which GL ignores.
pub fn is_ignored(call: &Call) -> bool {
    let mut params = call.cmd.info().params.iter();
    call.cmd.family() == Family::Uniform
        && call.error == 0
        && params.position(|param| param.meaning == Meaning::Location).is_some_and(|at| call.arg::<i32>(at) == -1)
}

fn named_program<'a>(model: &'a Model, call: &Call) -> Option<&'a Object> {
    model.find(model.current_context(call.place.thread)?.id(), Class::Program, call.arg::<u32>(0).into())
}

/// The program whose uniform a call sets.
fn target<'a>(model: &'a Model, call: &Call) -> Option<&'a Object> {
    if call.cmd.is(Traits::DIRECT) {
        return named_program(model, call);
    }
    let context = model.current_context(call.place.thread).filter(|context| !context.only_compiles())?;
    let of_pipeline = || model.object(context.bound(Point::Pipeline)?)?.bound(Point::ActiveProgram);
    model.object(context.bound(Point::Program).or_else(of_pipeline)?)
}

impl MissingUniforms {
    /// `model` has yet to take the call.
    pub fn follow(&mut self, model: &Model, call: &Call) {
        match call.cmd.canonical() {
            Cmd::glGetUniformLocation if call.error == 0 && call.result as i32 == -1 => _ = self.add(model, call),
            Cmd::glLinkProgram | Cmd::glProgramBinary => {
                named_program(model, call).and_then(|relinked| self.by_program.remove(&relinked.id()));
            }
            _ => {}
        }
    }

    fn add(&mut self, model: &Model, call: &Call) -> Option<()> {
        let (program, name) = (named_program(model, call)?, String::from_utf8_lossy(call.text(1)));
        if self.by_program.len() > self.sweep_at {
            self.by_program.retain(|&id, _| model.object(id).is_some());
            self.sweep_at = 2 * self.by_program.len();
        }
        let lookups = self.by_program.entry(program.id()).or_default();
        let position = lookups.iter().position(|lookup| lookup.name == name).unwrap_or(lookups.len());
        if position == lookups.len() && position < MAX_NAMES {
            lookups.push(Lookup { is_undeclared: program.lacks_declaration(&name), name: name.into() });
        }
        let follows_another = self.latest.is_some_and(|(before, ..)| before.0 + 1 == call.place.call.0);
        self.latest = Some((call.place.call, program.id(), Some(position).filter(|_| !follows_another)));
        Some(())
    }

    /// For a call that [`is_ignored`], its program and the names that it may have been meant for. That is the name
    /// which was looked up just before it, or else any that was not found in the program.
    pub fn meant_by<'a>(&'a self, model: &'a Model, call: &Call) -> Option<(&'a Object, &'a [Lookup])> {
        let program = target(model, call)?;
        let lookups = self.by_program.get(&program.id())?;
        match self.latest {
            Some((before, id, Some(position))) if before.0 + 1 == call.place.call.0 && id == program.id() => {
                Some((program, lookups.get(position..=position)?))
            }
            _ => Some((program, lookups)),
        }
    }
}

/// Such as `"a" or "b"`, with only the first few of many.
pub fn alternatives<'a>(names: impl Iterator<Item = &'a str>) -> String {
    const NAMED: usize = 4;
    let mut names = names.fuse();
    let mut parts = Vec::from_iter(names.by_ref().take(NAMED).map(|name| format!("{name:?}")));
    parts.extend(Some(names.count()).filter(|&more| more > 0).map(|more| format!("{more} more")));
    parts.join(" or ")
}
