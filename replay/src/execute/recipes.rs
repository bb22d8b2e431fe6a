//! Replays `glProgramBinary` by linking what the binary was made from, as the binary suits only its own driver.

use std::ffi::CString;
use std::rc::Rc;

use glreel_gl_api::enums::*;
use glreel_gl_api::{Class, Cmd};
use glreel_stream::event::DigestKind;
use glreel_stream::{Call, Process};
use rustc_hash::FxHashMap;

use super::Skip;
use super::pointers::Prepared;
use super::programs::{LinkOutcome, attached_shaders};
use super::steps::current;
use crate::context::Context;
use crate::egl::GL;
use crate::names::{Captured, Live};
use crate::{Kind, Replayer};

/// All that goes into a link, but for attribute locations, which the capture records with each binary that is loaded.
#[derive(Clone, Default)]
pub struct Recipe {
    shaders: Vec<(u32, Rc<[u8]>)>,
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
    compiled: FxHashMap<Key, (u32, Rc<[u8]>)>,
    /// What a program's next link would use.
    next: FxHashMap<Key, Recipe>,
    linked: FxHashMap<Key, Rc<Recipe>>,
    binaries: FxHashMap<u64, Rc<Recipe>>,
}

pub fn has_steps(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glCompileShader | Cmd::glProgramParameteri)
}

fn key(context: &Context, object: Live) -> Key {
    (Rc::as_ptr(&context.group) as usize, object)
}

fn source(shader: u32) -> (u32, Rc<[u8]>) {
    let get = |pname| GL.get::<u32>(Cmd::glGetShaderiv, &[shader, pname]);
    let (mut text, mut len) = (vec![0; get(GL_SHADER_SOURCE_LENGTH) as usize], 0);
    // SAFETY: the size is the buffer's.
    unsafe { GL.glGetShaderSource(shader, text.len() as i32, &mut len, text.as_mut_ptr()) };
    text.truncate(len as usize);
    (get(GL_SHADER_TYPE), text.into())
}

impl Recipe {
    /// Of a `glCreateShaderProgram` call.
    pub fn of_one_stage(call: &Call) -> Self {
        let text = if call.args().slots.len() == 2 {
            call.text(1).to_vec()
        } else {
            call.texts(2).collect::<Vec<_>>().concat()
        };
        Self { shaders: vec![(call.arg(0), text.into())], separable: true, ..Self::default() }
    }

    /// Leaves the program with the shaders that it had attached.
    pub fn link(&self, program: Live) {
        let (own, program) = (attached_shaders(program), program.name());
        // A shader that is flagged for deletion would go when it is detached.
        let keeper = GL.call(Cmd::glCreateProgram, &[]) as u32;
        let hand_over = |from, to| {
            own.iter().for_each(|&shader| {
                _ = [GL.call(Cmd::glAttachShader, &[to, shader]), GL.call(Cmd::glDetachShader, &[from, shader])]
            })
        };
        hand_over(program, keeper);
        // SAFETY: each string is terminated or has its length, and each count is its array's.
        unsafe {
            for (stage, text) in &self.shaders {
                let shader = GL.glCreateShader(*stage);
                GL.glShaderSource(shader, 1, &text.as_ptr(), &(text.len() as i32));
                GL.glCompileShader(shader);
                GL.glAttachShader(program, shader);
                GL.glDeleteShader(shader);
            }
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
        let name = |text: &[u8]| CString::new(text).unwrap_or_default();
        let mut edit = |change: &dyn Fn(&mut Recipe)| change(self.next.entry(key(context, first)).or_default());
        match call.cmd.canonical() {
            Cmd::glTransformFeedbackVaryings => {
                edit(&|next| next.varyings = (call.texts(2).map(name).collect(), call.arg(3)))
            }
            Cmd::glBindFragDataLocation => edit(&|next| next.outputs.push((call.arg(1), 0, name(call.text(2))))),
            Cmd::glBindFragDataLocationIndexed => {
                edit(&|next| next.outputs.push((call.arg(1), call.arg(2), name(call.text(3)))))
            }
            Cmd::glProgramParameteri if call.arg::<u32>(1) == GL_PROGRAM_SEPARABLE => {
                edit(&|next| next.separable = call.arg::<u32>(2) != 0)
            }
            Cmd::glCreateProgram => drop(self.next.remove(&made)),
            Cmd::glCompileShader => drop(self.compiled.insert(key(context, first), source(first.name()))),
            Cmd::glCreateShaderProgramv => drop(self.linked.insert(made, Rc::new(Recipe::of_one_stage(call)))),
            Cmd::glLinkProgram => {
                let compiled =
                    |shader: u32| self.compiled.get(&key(context, Live::from_driver(shader.into()))).cloned();
                let shaders = attached_shaders(first).into_iter().filter_map(compiled).collect();
                let recipe = Recipe { shaders, ..self.next.get(&key(context, first)).cloned().unwrap_or_default() };
                self.linked.insert(key(context, first), Rc::new(recipe));
            }
            _ => {}
        }
    }

    pub(super) fn binary_taken(&mut self, context: &Context, program: Captured, hash: u64) {
        let recipe = context.find(Class::Program, program).and_then(|program| self.linked.get(&key(context, program)));
        self.binaries.extend(recipe.map(|recipe| (hash, recipe.clone())));
    }
}

impl Replayer {
    pub(super) fn load_binary(&mut self, call: &Call) -> Result<(), Skip> {
        let context = current(&mut self.windows)?;
        let program = context.translate(Class::Program, call.arg(0))?;
        let recipe = match (&self.notes.link, self.notes.digest) {
            (Some(LinkOutcome { linked: false, .. }), _) => return Ok(()),
            (_, Some((DigestKind::ProgramBinary, hash))) => self.recipes.binaries.get(&hash).cloned(),
            _ => None,
        };
        let reason = "the sources of its binary are not in the capture";
        let recipe = recipe.ok_or_else(|| Skip::because(Kind::Unrecorded, reason))?;
        self.recipes.linked.insert(key(context, program), recipe.clone());
        recipe.link(program);
        self.linked(program, || recipe.link(program))
    }
}
