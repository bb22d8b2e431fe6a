//! Makes up for a linker that numbers things differently from the captured one.
//!
//! Attributes and fragment outputs are bound to their captured locations. Uniforms, blocks and subroutines cannot be,
//! so they are translated by name, for the programs where any has moved.

use std::ffi::CString;

use glreel_gl_api::enums::*;
use glreel_gl_api::resources::{Linked, SUBROUTINE_STAGES};
use glreel_gl_api::{Class, Cmd, Meaning, Scalar};
use glreel_stream::Call;
use glreel_stream::event::{Event, Resource};
use rustc_hash::{FxHashMap, FxHashSet};

use super::pointers::Prepared;
use super::recipes::Recipe;
use super::steps::current;
use super::{Skip, handles, routes};
use crate::context::{Context, State};
use crate::egl::GL;
use crate::names::Live;
use crate::{Kind, Replayer};

/// From an interface and a captured number to the live one, which is -1 where this linker removed the resource.
type Numbers = FxHashMap<(u32, i32), i32>;

/// What an [`Event::Linked`] says of the next link.
#[derive(Clone)]
pub struct LinkOutcome {
    pub linked: bool,
    pub resources: Vec<Resource>,
    pub partial: bool,
}

impl LinkOutcome {
    pub fn of(event: &Event) -> Option<Self> {
        let Event::Linked { linked, ref resources, partial, .. } = *event else { return None };
        Some(Self { linked, resources: resources.clone(), partial })
    }
}

/// The programs of a share group in which some number has moved.
#[derive(Default)]
pub struct Programs(FxHashMap<Live, Numbers>);

impl Programs {
    #[inline(always)]
    pub fn any_moved(&self) -> bool {
        !self.0.is_empty()
    }

    /// `None` where this linker removed the resource.
    pub fn live_number(&self, program: Live, interface: u32, captured: u32) -> Option<u32> {
        let Some(numbers) = self.0.get(&program) else { return Some(captured) };
        (*numbers.get(&(interface, captured as i32))?).try_into().ok()
    }
}

pub fn has_steps(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glLinkProgram | Cmd::glCreateShaderProgramv | Cmd::glCreateShaderProgramEXT)
}

/// The program that a call with no program argument acts on: for one stage, or for uniforms.
pub fn in_use(state: &State, stage: Option<u32>) -> Live {
    let program = match GL.integer(GL_CURRENT_PROGRAM) as u32 {
        0 if state.caps.since(41, 31, &["GL_ARB_separate_shader_objects", "GL_EXT_separate_shader_objects"]) => {
            match GL.integer(GL_PROGRAM_PIPELINE_BINDING) as u32 {
                0 => 0,
                pipeline => GL.get(Cmd::glGetProgramPipelineiv, &[pipeline, stage.unwrap_or(GL_ACTIVE_PROGRAM)]),
            }
        }
        program => program,
    };
    Live::from_driver(program.into())
}

/// One property of one resource. Needs GL 4.3 or GLES 3.1.
pub fn property(program: u32, interface: u32, index: u32, pname: u32) -> i32 {
    let mut value = 0;
    // SAFETY: one property is asked for, with room for one value.
    unsafe { GL.glGetProgramResourceiv(program, interface, index, 1, &pname, 1, std::ptr::null_mut(), &mut value) };
    value
}

pub fn translate_numbers(context: &Context, call: &Call, prepared: &mut Prepared) -> Result<(), Skip> {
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
        let program = named.unwrap_or_else(|| in_use(&context.state, stage));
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
        for (location, index) in (0..)
            .zip(call.elements(at))
            .filter_map(|(location, index)| live(uniforms, location).zip(live(functions, index)))
        {
            indices.get_mut(location as usize).into_iter().for_each(|chosen| *chosen = index);
        }
        (prepared.slots[1], prepared.slots[at]) = (count.into(), prepared.array_of(Scalar::U32, indices.into_iter())?);
    }
    Ok(())
}

pub fn is_linked(program: Live) -> bool {
    GL.get::<u32>(Cmd::glGetProgramiv, &[program.name(), GL_LINK_STATUS]) != 0
}

/// The first line of a program's or shader's log.
fn log(getter: Cmd, object: u32) -> Option<String> {
    let (mut text, mut len) = ([0u8; 400], 0i32);
    // SAFETY: the size is the buffer's.
    unsafe { GL.invoke(getter, &[object.into(), text.len() as u64, &raw mut len as u64, text.as_mut_ptr() as u64]) };
    String::from_utf8_lossy(text.get(..len as usize)?).lines().find(|line| !line.trim().is_empty()).map(str::to_owned)
}

pub fn attached_shaders(program: Live) -> Vec<u32> {
    let mut shaders = vec![0; GL.get::<u32>(Cmd::glGetProgramiv, &[program.name(), GL_ATTACHED_SHADERS]) as usize];
    // SAFETY: the size is the array's.
    unsafe {
        GL.glGetAttachedShaders(program.name(), shaders.len() as i32, std::ptr::null_mut(), shaders.as_mut_ptr())
    };
    shaders
}

pub fn shader_source(shader: u32) -> Vec<u8> {
    let (mut text, mut len) =
        (vec![0; GL.get::<u32>(Cmd::glGetShaderiv, &[shader, GL_SHADER_SOURCE_LENGTH]) as usize], 0);
    // SAFETY: the size is the buffer's.
    unsafe { GL.glGetShaderSource(shader, text.len() as i32, &mut len, text.as_mut_ptr()) };
    text.truncate(len as usize);
    text
}

/// Whether a program certainly has no use for a bindless handle. A separable one may pass it on to another.
fn is_bound_only(program: Live) -> bool {
    let shaders = attached_shaders(program);
    let is_separable = GL.get::<u32>(Cmd::glGetProgramiv, &[program.name(), GL_PROGRAM_SEPARABLE]) != 0;
    // A driver with no separable programs refuses that question.
    GL.error();
    !is_separable
        && !shaders.is_empty()
        && shaders.into_iter().all(|shader| handles::is_bound_only(&shader_source(shader)))
}

fn why_not_linked(program: Live) -> String {
    let failed = attached_shaders(program)
        .into_iter()
        .find(|&shader| GL.get::<u32>(Cmd::glGetShaderiv, &[shader, GL_COMPILE_STATUS]) == 0);
    failed
        .and_then(|shader| log(Cmd::glGetShaderInfoLog, shader))
        .or_else(|| log(Cmd::glGetProgramInfoLog, program.name()))
        .unwrap_or_default()
}

/// Binds the attributes and outputs to their captured locations, if any is elsewhere. True if a new link is needed.
fn bind_locations(linked: Linked, resources: &[Resource]) -> bool {
    let bindable =
        || resources.iter().filter(|resource| matches!(resource.interface, GL_PROGRAM_INPUT | GL_PROGRAM_OUTPUT));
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
        let (program, name) = (linked.program, name.as_ptr().cast());
        // SAFETY: the name is terminated.
        unsafe {
            match resource.interface {
                GL_PROGRAM_INPUT => GL.glBindAttribLocation(program, location as u32, name),
                _ => GL.glBindFragDataLocationIndexed(
                    program,
                    location as u32,
                    GL.glGetFragDataIndex(program, name).max(0) as u32,
                    name,
                ),
            }
        }
    }
    true
}

fn compare(linked: Linked, resources: &[Resource]) -> Numbers {
    let mut numbers = Numbers::default();
    for resource in
        resources.iter().filter(|resource| !matches!(resource.interface, GL_PROGRAM_INPUT | GL_PROGRAM_OUTPUT))
    {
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
    let interfaces = linked.interfaces().into_iter();
    for interface in interfaces.filter(|&interface| !matches!(interface, GL_PROGRAM_INPUT | GL_PROGRAM_OUTPUT)) {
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

impl Replayer {
    pub(super) fn follow_program(&mut self, call: &Call, prepared: &Prepared, result: u64) -> Result<(), Skip> {
        if call.cmd.canonical() == Cmd::glLinkProgram {
            let program = Live::from_driver(prepared.slots[0]);
            return self.linked(program, || _ = GL.call(Cmd::glLinkProgram, &[program.name()]));
        }
        let program = Live::from_driver(result);
        let includes = current(&mut self.windows)?.group.borrow().includes.clone();
        self.linked(program, || Recipe::of_one_stage(call, includes.clone()).link(program, &includes))
    }

    /// Compares a link with the captured one. `link_again` repeats it, after locations were bound.
    pub(super) fn linked(&mut self, program: Live, link_again: impl FnOnce()) -> Result<(), Skip> {
        let context = current(&mut self.windows)?;
        if self.commands_used.makes_handles && is_linked(program) {
            context.group.borrow_mut().handles.linked(program, is_bound_only(program));
        }
        let Some(LinkOutcome { linked: true, resources, partial }) = self.notes.link.take() else { return Ok(()) };
        let linked = Linked { gl: &GL, caps: &context.state.caps, program: program.name() };
        if is_linked(program) && bind_locations(linked, &resources) {
            link_again();
            // Built-in variables refuse a binding, which is not the next call's error.
            GL.error();
        }
        if !is_linked(program) {
            let (why, lacking) = (why_not_linked(program), routes::lacking_extensions(&context.state));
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
}
