//! Replays `glProgramBinary`. A binary suits only its own driver, so where the capture shows what it was made from,
//! that is linked instead.

use std::rc::Rc;

use glreel_gl_api::{Class, Cmd, Slot, caps::Caps, dispatch::GL, enums::*};
use glreel_stream::Call;
use rustc_hash::FxHashMap;

use super::{live_call::LiveCall, programs::LinkOutcome, programs::check_link};
use crate::diagnostics::{Diagnostics, Kind};
use crate::names::{Captured, Live};
use crate::shaders::{attached_shaders, is_linked};
use crate::sources::{ProgramSources, ShaderCode, terminated};
use crate::{context::Context, skip::Skip};

/// A shader or program, by the address of its share group.
type Key = (usize, Live);

/// The sources of each shader, program and binary. They are kept only for a capture that may load binaries.
#[derive(Default)]
pub struct Binaries {
    wanted: bool,
    compiled: FxHashMap<Key, Rc<ShaderCode>>,
    /// SPIR-V that is still to be specialised.
    modules: FxHashMap<Key, Rc<[u8]>>,
    /// What a program's next link would use.
    next: FxHashMap<Key, ProgramSources>,
    linked: FxHashMap<Key, Rc<ProgramSources>>,
    by_binary: FxHashMap<u64, Rc<ProgramSources>>,
}

pub fn has_steps(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glCompileShader | Cmd::glProgramParameteri | Cmd::glProgramBinary)
}

fn key(context: &Context, object: Live) -> Key {
    (Rc::as_ptr(&context.group) as usize, object)
}

/// Why the driver does not take a recorded binary, if it does not.
fn load_recorded(program: Live, call: &Call, caps: &Caps) -> Result<(), &'static str> {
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

impl Binaries {
    /// Nothing is kept unless that is `wanted`.
    pub fn new(wanted: bool) -> Self {
        Self { wanted, ..Self::default() }
    }

    /// Notes what a call that succeeded adds to the sources of a shader or program.
    pub fn follow(&mut self, context: &Context, call: &Call, prepared: &LiveCall, result: u64) {
        if !self.wanted {
            return;
        }
        let first = Live::from_driver(prepared.slots[0]);
        let (named, made) = (key(context, first), key(context, Live::from_driver(result)));
        let includes = || context.group.borrow().includes.clone();
        match call.cmd.canonical() {
            Cmd::glTransformFeedbackVaryings => {
                self.next.entry(named).or_default().varyings = (call.texts(2).map(terminated).collect(), call.arg(3))
            }
            Cmd::glBindFragDataLocation | Cmd::glBindFragDataLocationIndexed => {
                let name_at = call.args().slots.len() - 1;
                let index = if name_at == 3 { call.arg(2) } else { 0 };
                self.next.entry(named).or_default().outputs.push((call.arg(1), index, terminated(call.text(name_at))))
            }
            Cmd::glProgramParameteri if call.arg::<u32>(1) == GL_PROGRAM_SEPARABLE => {
                self.next.entry(named).or_default().separable = call.arg::<u32>(2) != 0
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
                self.compiled.insert(named, ShaderCode::of_glsl(first.name(), call, includes()).into());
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
                let code =
                    self.modules.remove(&named).map(|module| ShaderCode::SpirV { module, entry_point, constants });
                self.compiled.extend(code.map(|code| (named, code.into())));
            }
            Cmd::glCreateShaderProgramv | Cmd::glCreateShaderProgramEXT => {
                self.linked.insert(made, Rc::new(ProgramSources::of_one_stage(call, includes())));
            }
            Cmd::glLinkProgram => {
                let stage = |shader: u32| {
                    let code = self.compiled.get(&key(context, Live::from_driver(shader.into())))?.clone();
                    Some((GL.get(Cmd::glGetShaderiv, &[shader, GL_SHADER_TYPE]), code))
                };
                let shaders: Option<Vec<_>> = attached_shaders(first).into_iter().map(stage).collect();
                let next = self.next.get(&named).cloned().unwrap_or_default();
                self.linked.remove(&named);
                self.linked.extend(shaders.map(|shaders| (named, Rc::new(ProgramSources { shaders, ..next }))));
            }
            _ => {}
        }
    }

    pub fn binary_taken(&mut self, context: &Context, program: Captured, hash: u64) {
        let sources = context.find(Class::Program, program).and_then(|program| self.linked.get(&key(context, program)));
        self.by_binary.extend(sources.map(|sources| (hash, sources.clone())));
    }

    /// Replays a `glProgramBinary`, given what the capture says of the link and the binary's digest.
    pub fn load(
        &mut self,
        context: &mut Context,
        diagnostics: &mut Diagnostics,
        call: &Call,
        (outcome, hash): (Option<LinkOutcome>, Option<u64>),
    ) -> Result<(), Skip> {
        let (program, includes) =
            (context.translate(Class::Program, call.arg(0))?, context.group.borrow().includes.clone());
        if outcome.as_ref().is_some_and(|outcome| !outcome.linked) {
            return Ok(());
        }
        let sources = hash.and_then(|hash| self.by_binary.get(&hash).cloned());
        self.linked.remove(&key(context, program));
        if let Some(sources) = sources {
            self.linked.insert(key(context, program), sources.clone());
            sources.link(program, &includes);
            if !is_linked(program) {
                if load_recorded(program, call, &context.state.caps).is_ok() {
                    return check_link(context, program, outcome, &|| {});
                }
                // The link's log is the one that tells why.
                sources.link(program, &includes);
            }
            return check_link(context, program, outcome, &|| sources.link(program, &includes));
        }
        let Err(cause) = load_recorded(program, call, &context.state.caps) else {
            return check_link(context, program, outcome, &|| {});
        };
        let reason = format!("the sources of its binary are not in the capture, and {cause}");
        let (kind, advice) = match call.data(2) {
            [] => (Kind::Unrecorded, "capture again"),
            _ => (
                Kind::LinkFailed,
                "replay on the driver that `glreel info` names, or empty the program's own cache and capture again",
            ),
        };
        diagnostics.add(kind, call.cmd.name(), &reason, advice);
        Ok(())
    }
}
