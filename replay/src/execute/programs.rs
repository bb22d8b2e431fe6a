//! Makes up for a linker that numbers things differently from the captured one.
//!
//! Attributes and fragment outputs are bound to their captured locations. Uniforms, blocks and subroutines cannot be,
//! so they are translated by name, for the programs where any has moved.

use std::ffi::CString;

use glreel_gl_api::resources::{Linked, SUBROUTINE_STAGES};
use glreel_gl_api::{Class, Cmd, Meaning, Scalar, dispatch::GL, enums::*};
use glreel_stream::{Call, event::Resource};
use rustc_hash::{FxHashMap, FxHashSet};

use super::live_call::LiveCall;
use crate::shaders::{is_linked, program_in_use, why_not_linked};
use crate::{build_log::stage_of, sources::source_of_one_stage};
use crate::{context::Context, diagnostics::Kind, names::Live, names::Numbers, skip::Skip, sources::ProgramSources};

/// What the capture says of the next link.
pub struct LinkOutcome {
    pub linked: bool,
    pub resources: Vec<Resource>,
    pub partial: bool,
}

pub fn has_steps(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glLinkProgram | Cmd::glCreateShaderProgramv | Cmd::glCreateShaderProgramEXT)
}

pub fn compiles(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glCompileShader | Cmd::glCompileShaderIncludeARB | Cmd::glSpecializeShader)
}

/// Keeps the log of a compile or link that failed, and gives a note on it. `object` is the shader or the program.
pub fn keep_log(context: &Context, call: &Call, object: Live) -> Option<String> {
    let logs = &mut context.group.borrow_mut().build_logs;
    if compiles(call.cmd) {
        let log = logs.compiled(object)?;
        return Some(format!("{} {} does not compile\n{log}", stage_of(object), call.arg::<u32>(0)));
    }
    let (name, source) = match call.cmd.canonical() {
        Cmd::glLinkProgram => (call.arg(0), Vec::new()),
        _ => (call.result, source_of_one_stage(call)),
    };
    Some(format!("program {name} does not link\n{}", logs.linked(object, &String::from_utf8_lossy(&source))?))
}

pub fn translate_numbers(context: &Context, call: &Call, prepared: &mut LiveCall) -> Result<(), Skip> {
    let (group, params) = (context.group.borrow(), call.cmd.info().params);
    if !group.programs.any_moved() {
        return Ok(());
    }
    for (at, param) in params.iter().enumerate() {
        let stage = (param.meaning == Meaning::Subroutine).then(|| call.arg(0));
        let interface = match param.meaning {
            Meaning::Location | Meaning::Subroutine => GL_UNIFORM,
            Meaning::UniformBlock => GL_UNIFORM_BLOCK,
            Meaning::StorageBlock => GL_SHADER_STORAGE_BLOCK,
            _ => continue,
        };
        let named = (params[0].meaning == Meaning::Name(Class::Program)).then(|| Live::from_driver(prepared.slots[0]));
        let program = named.unwrap_or_else(|| program_in_use(&context.state.caps, stage));
        let Some(numbers) = group.programs.0.get(&program) else { continue };
        let live = |interface, captured: u64| {
            numbers.get(&(interface, captured as i32)).copied().filter(|&live| live >= 0).map(|live| live as u64)
        };
        let Some(&(stage, functions, uniforms)) = SUBROUTINE_STAGES.iter().find(|row| Some(row.0) == stage) else {
            if stage.is_none() {
                prepared.slots[at] = live(interface, call.arg(at)).ok_or(Skip::Quietly)?;
            }
            continue;
        };
        let count: u32 =
            GL.get(Cmd::glGetProgramStageiv, &[program.name(), stage, GL_ACTIVE_SUBROUTINE_UNIFORM_LOCATIONS]);
        let mut indices = vec![0; count as usize];
        let pairs =
            (0..).zip(call.elements(at)).map(|(location, index)| live(uniforms, location).zip(live(functions, index)));
        for (location, index) in pairs.flatten() {
            indices.get_mut(location as usize).into_iter().for_each(|chosen| *chosen = index);
        }
        (prepared.slots[1], prepared.slots[at]) = (count.into(), prepared.array_of(Scalar::U32, indices.into_iter())?);
    }
    Ok(())
}

fn is_bindable(interface: u32) -> bool {
    matches!(interface, GL_PROGRAM_INPUT | GL_PROGRAM_OUTPUT)
}

/// Binds the attributes and outputs to their captured locations, if any is elsewhere. True if a new link is needed.
fn bind_locations(linked: Linked, resources: &[Resource]) -> bool {
    let bindable = || resources.iter().filter(|resource| is_bindable(resource.interface));
    let moved = |resource: &Resource| {
        let live = linked.number(resource.interface, &resource.name, 0);
        live >= 0 && Some(&live) != resource.numbers.first()
    };
    if !bindable().any(moved) {
        return false;
    }
    for resource in bindable() {
        let (Ok(name), Some(&location)) = (CString::new(resource.name.as_str()), resource.numbers.first()) else {
            continue;
        };
        let (program, location, name) = (linked.program, location as u32, name.as_ptr().cast());
        // SAFETY: the name is terminated.
        unsafe {
            if resource.interface == GL_PROGRAM_INPUT {
                GL.glBindAttribLocation(program, location, name);
            } else {
                let index = GL.glGetFragDataIndex(program, name).max(0) as u32;
                GL.glBindFragDataLocationIndexed(program, location, index, name);
            }
        }
    }
    true
}

fn compare(linked: Linked, resources: &[Resource]) -> Numbers {
    let mut numbers = Numbers::default();
    for resource in resources.iter().filter(|resource| !is_bindable(resource.interface)) {
        for (element, &captured) in (0..).zip(&resource.numbers).filter(|&(_, &captured)| captured >= 0) {
            numbers.insert((resource.interface, captured), linked.number(resource.interface, &resource.name, element));
        }
    }
    numbers
}

/// The elements of an array follow its first. The program can only have known any other number from its shaders.
fn add_unlisted(linked: Linked, numbers: &mut Numbers) {
    let captured_as: FxHashMap<_, _> =
        numbers.iter().map(|(&(interface, from), &to)| ((interface, to), from)).collect();
    let mut stated = FxHashSet::default();
    for interface in linked.interfaces().into_iter().filter(|&interface| !is_bindable(interface)) {
        for active in (0..linked.count(interface)).map(|index| linked.active(interface, index)) {
            let live = |element| linked.number(interface, &active.name, element);
            let first = captured_as.get(&(interface, live(0)));
            for (element, live) in (0..active.size).map(|element| (element as i32, live(element))) {
                match first {
                    _ if live < 0 => break,
                    Some(first) => _ = numbers.entry((interface, first.saturating_add(element))).or_insert(live),
                    None if captured_as.contains_key(&(interface, live)) => {}
                    None => _ = stated.insert((interface, live)),
                }
            }
        }
    }
    stated.into_iter().for_each(|key| _ = numbers.entry(key).or_insert(key.1));
}

/// Compares the link that a call of one of [`has_steps`] has made with the captured one.
pub fn follow(context: &Context, call: &Call, program: Live, outcome: Option<LinkOutcome>) -> Result<(), Skip> {
    check_link(context, program, outcome, &|| match call.cmd.canonical() {
        Cmd::glLinkProgram => _ = GL.call(Cmd::glLinkProgram, &[program.name()]),
        _ => {
            let includes = context.group.borrow().includes.clone();
            ProgramSources::of_one_stage(call, includes.clone()).link(program, &includes);
        }
    })
}

/// Compares a link with the captured one. `link_again` repeats the link, after locations were bound.
pub fn check_link(
    context: &Context,
    program: Live,
    outcome: Option<LinkOutcome>,
    link_again: &dyn Fn(),
) -> Result<(), Skip> {
    context.group.borrow_mut().handles.linked(program);
    let Some(LinkOutcome { linked: true, resources, partial }) = outcome else { return Ok(()) };
    let linked = Linked { gl: &GL, caps: &context.state.caps, program: program.name() };
    if is_linked(program) && bind_locations(linked, &resources) {
        link_again();
        // Built-in variables refuse a binding, which is not the next call's error.
        GL.error();
    }
    if !is_linked(program) {
        let (why, lacking) = (why_not_linked(program), context.state.missing_extensions_clause());
        let before = if partial {
            "the trace shows no failure to link, but it fails"
        } else {
            "the program linked in the capture, but not"
        };
        return Err(Skip::Because(Kind::LinkFailed, format!("{before} here: {why}{lacking}")));
    }
    let (mut numbers, programs) = (compare(linked, &resources), &mut context.group.borrow_mut().programs.0);
    if numbers.iter().all(|(&(_, captured), &live)| captured == live) {
        programs.remove(&program);
    } else {
        if partial {
            add_unlisted(linked, &mut numbers);
        }
        programs.insert(program, numbers);
    }
    // Asking about an interface that this driver lacks is an error, which is not the next call's.
    GL.error();
    Ok(())
}
