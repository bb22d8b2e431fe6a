//! Replays `glProgramBinary`. A binary suits only its own driver, so where the capture shows what it was made from,
//! that is linked instead.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::rc::Rc;

use glreel_gl_api::caps::Caps;
use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd, Slot};
use glreel_stream::event::DigestKind;
use glreel_stream::{Call, Process};
use rustc_hash::FxHashMap;

use super::Skip;
use super::pointers::Prepared;
use super::programs::{LinkOutcome, attached_shaders, is_linked, shader_source};
use super::steps::current;
use crate::context::Context;
use crate::egl::GL;
use crate::names::{Captured, Live};
use crate::{Kind, Replayer};

/// The named strings of `GL_ARB_shading_language_include`, by path.
pub type Includes = Rc<BTreeMap<Rc<[u8]>, Rc<[u8]>>>;

/// All that goes into a compilation.
enum Code {
    Glsl { text: Vec<u8>, includes: Includes, search_paths: Vec<CString> },
    SpirV { module: Rc<[u8]>, entry_point: CString, constants: Vec<(u32, u32)> },
}

/// All that goes into a link, but for attribute locations, which the capture records with each binary that is loaded.
#[derive(Clone, Default)]
pub struct Recipe {
    shaders: Vec<(u32, Rc<Code>)>,
    varyings: (Vec<CString>, u32),
    /// Each is a location, an index and a name.
    outputs: Vec<(u32, u32, CString)>,
    separable: bool,
}

/// A shader or program, by the address of its share group.
type Key = (usize, Live);

/// Kept only for a capture that may load binaries.
#[derive(Default)]
pub struct Recipes {
    wanted: bool,
    compiled: FxHashMap<Key, Rc<Code>>,
    /// SPIR-V that is still to be specialised.
    modules: FxHashMap<Key, Rc<[u8]>>,
    /// What a program's next link would use.
    next: FxHashMap<Key, Recipe>,
    linked: FxHashMap<Key, Rc<Recipe>>,
    binaries: FxHashMap<u64, Rc<Recipe>>,
}

pub fn has_steps(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glCompileShader | Cmd::glProgramParameteri | Cmd::glProgramBinary)
}

fn key(context: &Context, object: Live) -> Key {
    (Rc::as_ptr(&context.group) as usize, object)
}

/// Changes the named strings of the current share group from one set to another.
fn replace_includes(from: &Includes, to: &Includes) {
    // SAFETY: each string has its length.
    unsafe {
        for path in from.keys().filter(|&path| !to.contains_key(path)) {
            GL.glDeleteNamedStringARB(path.len() as i32, path.as_ptr());
        }
        for (path, text) in to.iter().filter(|&(path, text)| from.get(path) != Some(text)) {
            GL.glNamedStringARB(
                GL_SHADER_INCLUDE_ARB,
                path.len() as i32,
                path.as_ptr(),
                text.len() as i32,
                text.as_ptr(),
            );
        }
    }
}

impl Code {
    /// Of a shader that a call has just compiled.
    fn of_glsl(shader: u32, call: &Call, includes: Includes) -> Self {
        let searches = call.cmd.canonical() == Cmd::glCompileShaderIncludeARB;
        let search_paths = if searches { call.texts(2).map(terminated).collect() } else { Vec::new() };
        Self::Glsl { text: shader_source(shader), includes, search_paths }
    }

    /// `in_force` are the named strings, which it leaves as they are.
    fn compile(&self, shader: u32, in_force: &Includes) {
        match self {
            // SAFETY: each string is terminated or has its length, and the count is the array's.
            Self::Glsl { text, includes, search_paths } => unsafe {
                let paths: Vec<*const u8> = search_paths.iter().map(|path| path.as_ptr().cast()).collect();
                replace_includes(in_force, includes);
                GL.glShaderSource(shader, 1, &text.as_ptr(), &(text.len() as i32));
                match paths.len() as i32 {
                    0 => GL.glCompileShader(shader),
                    count => GL.glCompileShaderIncludeARB(shader, count, paths.as_ptr(), std::ptr::null()),
                }
                replace_includes(includes, in_force);
            },
            // SAFETY: the name is terminated, and each count is its array's.
            Self::SpirV { module, entry_point, constants } => unsafe {
                let (indices, values): (Vec<_>, Vec<_>) = constants.iter().copied().unzip();
                GL.glShaderBinary(1, &shader, GL_SHADER_BINARY_FORMAT_SPIR_V, module.as_ptr(), module.len() as i32);
                let (name, count) = (entry_point.as_ptr().cast(), constants.len() as u32);
                GL.glSpecializeShader(shader, name, count, indices.as_ptr(), values.as_ptr());
            },
        }
    }
}

fn terminated(text: &[u8]) -> CString {
    CString::new(text).unwrap_or_default()
}

impl Recipe {
    /// Of a `glCreateShaderProgram` call.
    pub fn of_one_stage(call: &Call, includes: Includes) -> Self {
        let text = if call.args().slots.len() == 2 {
            call.text(1).to_vec()
        } else {
            call.texts(2).collect::<Vec<_>>().concat()
        };
        let code = Code::Glsl { text, includes, search_paths: Vec::new() };
        Self { shaders: vec![(call.arg(0), code.into())], separable: true, ..Self::default() }
    }

    /// Leaves the program with the shaders that it had attached. `includes` are the named strings in force.
    pub fn link(&self, program: Live, includes: &Includes) {
        let (own, program) = (attached_shaders(program), program.name());
        // A shader that is flagged for deletion would go when it is detached.
        let keeper = GL.call(Cmd::glCreateProgram, &[]) as u32;
        let hand_over = |from, to| {
            own.iter().for_each(|&shader| {
                _ = [GL.call(Cmd::glAttachShader, &[to, shader]), GL.call(Cmd::glDetachShader, &[from, shader])]
            })
        };
        hand_over(program, keeper);
        for (stage, code) in &self.shaders {
            let shader = GL.call(Cmd::glCreateShader, &[*stage]) as u32;
            code.compile(shader, includes);
            GL.call(Cmd::glAttachShader, &[program, shader]);
            GL.call(Cmd::glDeleteShader, &[shader]);
        }
        // SAFETY: each string is terminated, and the count is the array's.
        unsafe {
            let varyings: Vec<*const u8> = self.varyings.0.iter().map(|name| name.as_ptr().cast()).collect();
            if !varyings.is_empty() {
                GL.glTransformFeedbackVaryings(program, varyings.len() as i32, varyings.as_ptr(), self.varyings.1);
            }
            for (location, index, name) in &self.outputs {
                GL.glBindFragDataLocationIndexed(program, *location, *index, name.as_ptr().cast());
            }
        }
        if self.separable {
            GL.call(Cmd::glProgramParameteri, &[program, GL_PROGRAM_SEPARABLE, 1]);
        }
        GL.call(Cmd::glLinkProgram, &[program]);
        attached_shaders(Live::from_driver(program.into()))
            .into_iter()
            .for_each(|shader| _ = GL.call(Cmd::glDetachShader, &[program, shader]));
        hand_over(keeper, program);
        GL.call(Cmd::glDeleteProgram, &[keeper]);
    }
}

impl Recipes {
    pub fn new(process: &Process) -> Self {
        Self {
            wanted: process.command_counts().keys().any(|name| name.starts_with("glProgramBinary")),
            ..Self::default()
        }
    }

    /// A cut's set-up may load binaries of its own.
    pub fn start_again(&mut self) {
        *self = Self { wanted: true, ..Self::default() };
    }

    /// After a call that succeeded.
    pub(super) fn follow(&mut self, context: &Context, call: &Call, prepared: &Prepared, result: u64) {
        if !self.wanted {
            return;
        }
        let (first, made) = (Live::from_driver(prepared.slots[0]), key(context, Live::from_driver(result)));
        let includes = || context.group.borrow().includes.clone();
        let mut edit = |change: &dyn Fn(&mut Recipe)| change(self.next.entry(key(context, first)).or_default());
        match call.cmd.canonical() {
            Cmd::glTransformFeedbackVaryings => {
                edit(&|next| next.varyings = (call.texts(2).map(terminated).collect(), call.arg(3)))
            }
            Cmd::glBindFragDataLocation => edit(&|next| next.outputs.push((call.arg(1), 0, terminated(call.text(2))))),
            Cmd::glBindFragDataLocationIndexed => {
                edit(&|next| next.outputs.push((call.arg(1), call.arg(2), terminated(call.text(3)))))
            }
            Cmd::glProgramParameteri if call.arg::<u32>(1) == GL_PROGRAM_SEPARABLE => {
                edit(&|next| next.separable = call.arg::<u32>(2) != 0)
            }
            Cmd::glCreateProgram => drop(self.next.remove(&made)),
            Cmd::glNamedStringARB => {
                let includes = &mut context.group.borrow_mut().includes;
                Rc::make_mut(includes).insert(call.text(2).into(), call.text(4).into());
            }
            Cmd::glDeleteNamedStringARB => {
                drop(Rc::make_mut(&mut context.group.borrow_mut().includes).remove(call.text(1)))
            }
            Cmd::glCreateShader => drop(self.compiled.remove(&made)),
            Cmd::glCompileShader | Cmd::glCompileShaderIncludeARB => {
                self.compiled.insert(key(context, first), Code::of_glsl(first.name(), call, includes()).into());
            }
            Cmd::glShaderBinary => {
                let module = Rc::<[u8]>::from(call.data(3));
                for shader in call.elements(1).filter_map(|shader| context.find(Class::Shader, Captured(shader))) {
                    self.compiled.remove(&key(context, shader));
                    self.modules.insert(key(context, shader), module.clone());
                }
            }
            Cmd::glSpecializeShader => {
                let constants =
                    call.elements(3).zip(call.elements(4)).map(|(index, value)| (index as u32, value as u32));
                let (entry_point, constants) = (terminated(call.text(1)), constants.collect());
                let code = self.modules.remove(&key(context, first)).map(|module| Code::SpirV {
                    module,
                    entry_point,
                    constants,
                });
                self.compiled.extend(code.map(|code| (key(context, first), code.into())));
            }
            Cmd::glCreateShaderProgramv | Cmd::glCreateShaderProgramEXT => {
                self.linked.insert(made, Rc::new(Recipe::of_one_stage(call, includes())));
            }
            Cmd::glLinkProgram => {
                let stage = |shader: u32| {
                    let code = self.compiled.get(&key(context, Live::from_driver(shader.into())))?.clone();
                    Some((GL.get(Cmd::glGetShaderiv, &[shader, GL_SHADER_TYPE]), code))
                };
                let shaders: Option<Vec<_>> = attached_shaders(first).into_iter().map(stage).collect();
                let next = self.next.get(&key(context, first)).cloned().unwrap_or_default();
                self.linked.remove(&key(context, first));
                self.linked.extend(shaders.map(|shaders| (key(context, first), Rc::new(Recipe { shaders, ..next }))));
            }
            _ => {}
        }
    }

    pub(super) fn binary_taken(&mut self, context: &Context, program: Captured, hash: u64) {
        let recipe = context.find(Class::Program, program).and_then(|program| self.linked.get(&key(context, program)));
        self.binaries.extend(recipe.map(|recipe| (hash, recipe.clone())));
    }
}

/// Why the driver does not take a recorded binary, if it does not.
fn load(program: Live, call: &Call, caps: &Caps) -> Result<(), &'static str> {
    let (format, binary) = (call.arg::<u32>(1), call.data(2));
    if binary.is_empty() {
        return Err("the file does not hold the binary either");
    }
    let no_formats = "this driver takes no program binaries (Mesa does only while its shader cache is on)";
    let load = caps.spelling(Cmd::glProgramBinary).filter(|_| GL.integer(GL_NUM_PROGRAM_BINARY_FORMATS) > 0);
    let slots = [program.slot(), format.into(), binary.as_ptr().to_slot(), binary.len().min(i32::MAX as usize) as u64];
    // SAFETY: the length is the data's.
    unsafe { GL.invoke(load.ok_or(no_formats)?, &slots) };
    match GL.error() == 0 && is_linked(program) {
        true => Ok(()),
        false => Err("this driver refuses the binary, which only suits the driver and version that made it"),
    }
}

impl Replayer {
    pub(super) fn load_binary(&mut self, call: &Call) -> Result<(), Skip> {
        let context = current(&mut self.windows)?;
        let (program, includes) =
            (context.translate(Class::Program, call.arg(0))?, context.group.borrow().includes.clone());
        let recipe = match (&self.notes.link, self.notes.digest) {
            (Some(LinkOutcome { linked: false, .. }), _) => return Ok(()),
            (_, Some((DigestKind::ProgramBinary, hash))) => self.recipes.binaries.get(&hash).cloned(),
            _ => None,
        };
        self.recipes.linked.remove(&key(context, program));
        if let Some(recipe) = recipe {
            self.recipes.linked.insert(key(context, program), recipe.clone());
            recipe.link(program, &includes);
            if !is_linked(program) {
                if load(program, call, &context.state.caps).is_ok() {
                    return self.linked(program, || {});
                }
                // The link's log is the one that tells why.
                recipe.link(program, &includes);
            }
            return self.linked(program, || recipe.link(program, &includes));
        }
        let Err(cause) = load(program, call, &context.state.caps) else { return self.linked(program, || {}) };
        let reason = format!("the sources of its binary are not in the capture, and {cause}");
        let (kind, advice) = match call.data(2) {
            [] => (Kind::Unrecorded, "capture again"),
            _ => (
                Kind::LinkFailed,
                "replay on the driver that `glreel info` names, or empty the program's own cache and capture again",
            ),
        };
        self.diagnostics.add(self.place, kind, call.cmd.name(), &reason, advice);
        Ok(())
    }
}
