//! The questions that a snapshot puts to the driver, other than for images and buffers. Each leaves GL as it was.
//! Those for the settings of the current context are here, and those for objects are in the modules below.

pub mod counts;
pub mod lists;
pub mod uniforms;

use glreel_gl_api::pixels::{Direction, while_plain};
use glreel_gl_api::{Cmd, caps::Caps, dispatch::GL, enums::*};
use glreel_state_model::fact::{Argument, Question, Selector};

use crate::{LiveContexts, WhichContext};

/// What a core context of this driver can do. With no driver, that is the least that a set-up asks for.
pub fn desktop_caps(live: &dyn LiveContexts) -> Caps {
    let caps = live.in_context(WhichContext::Unshared(None), || Caps::query(&GL));
    Caps { fixed_function: false, ..caps.unwrap_or_else(|| Caps::from_version("3.2")) }
}

pub type Stipple = [u8; 128];

/// The model's questions about settings take only numbers, and have at most 16 values.
pub fn ask(question: &Question) -> Option<[f64; 16]> {
    let number =
        |argument: &Argument| if let Argument::Number(number) = *argument { Some(number.into()) } else { None };
    let mut slots = question.arguments.iter().map(number).collect::<Option<Vec<u64>>>()?;
    let mut room = [0u64; 16];
    slots.push(room.as_mut_ptr() as u64);
    let unit = question.selectors.iter().find_map(|selector| match *selector {
        Selector::ActiveUnit(unit) => Some(unit),
        _ => None,
    });
    // SAFETY: the only pointer is to room for 16 values of the widest type.
    let result = at_unit(unit, || unsafe { GL.invoke(question.getter, &slots) });
    let mut values = [result as u8 as f64; 16];
    if let Some(output) = question.getter.info().params.last().filter(|param| param.is_pointer()) {
        let bytes = room.map(u64::to_le_bytes);
        let elements = output.scalar.elements(bytes.as_flattened());
        values.iter_mut().zip(elements).for_each(|(value, slot)| *value = output.scalar.to_f64(slot));
    }
    (GL.error() == GL_NO_ERROR).then_some(values)
}

fn at_unit<T>(unit: Option<u32>, work: impl FnOnce() -> T) -> T {
    let Some(unit) = unit else { return work() };
    GL.while_set(Cmd::glActiveTexture, None, [GL_TEXTURE0 + unit, GL.integer(GL_ACTIVE_TEXTURE) as u32], work)
}

pub fn is_enabled(capability: u32, unit: u32) -> Option<bool> {
    let is_on = at_unit(Some(unit), || GL.is_enabled(capability));
    (GL.error() == GL_NO_ERROR).then_some(is_on)
}

pub fn stipple(caps: &Caps) -> Stipple {
    let mut pattern = [0; 128];
    // SAFETY: packed tightly, the pattern is 32 rows of 4 bytes.
    while_plain(&GL, caps, Direction::Pack, || unsafe { GL.glGetPolygonStipple(pattern.as_mut_ptr()) });
    if GL.integer(GL_PACK_LSB_FIRST) == 0 { pattern } else { pattern.map(u8::reverse_bits) }
}

pub fn pixel_map(caps: &Caps, map: u32) -> Vec<f32> {
    let mut entries = vec![0.0; GL.integer(map - GL_PIXEL_MAP_I_TO_I + GL_PIXEL_MAP_I_TO_I_SIZE).max(1) as usize];
    // SAFETY: there is room for as many entries as the driver says that there are.
    while_plain(&GL, caps, Direction::Pack, || unsafe { GL.glGetPixelMapfv(map, entries.as_mut_ptr()) });
    entries
}

/// The local or the environment parameters of assembly programs.
#[derive(Clone, Copy)]
pub struct ParameterKind {
    pub noun: &'static str,
    limit: u32,
    getter: Cmd,
    pub setter: Cmd,
}

pub const LOCAL: ParameterKind = ParameterKind {
    noun: "local",
    limit: GL_MAX_PROGRAM_LOCAL_PARAMETERS_ARB,
    getter: Cmd::glGetProgramLocalParameterfvARB,
    setter: Cmd::glProgramLocalParameter4fvARB,
};
pub const ENVIRONMENT: ParameterKind = ParameterKind {
    noun: "environment",
    limit: GL_MAX_PROGRAM_ENV_PARAMETERS_ARB,
    getter: Cmd::glGetProgramEnvParameterfvARB,
    setter: Cmd::glProgramEnvParameter4fvARB,
};

impl ParameterKind {
    /// The index and bits of each parameter below `reach` that is not zero. A `program` that is given is bound meanwhile.
    pub fn read(self, target: u32, program: Option<u32>, reach: u32) -> Option<Vec<(u32, [u32; 4])>> {
        let bound = GL.get(Cmd::glGetProgramivARB, &[target, GL_PROGRAM_BINDING_ARB]);
        program.map(|name| GL.call(Cmd::glBindProgramARB, &[target, name]));
        let limit: u32 = GL.get(Cmd::glGetProgramivARB, &[target, self.limit]);
        let parameter = |index: u32| {
            let mut bits = [0; 4];
            // SAFETY: a parameter is four floats.
            unsafe { GL.invoke(self.getter, &[target.into(), index.into(), bits.as_mut_ptr() as u64]) };
            (index, bits)
        };
        let parameters = (0..limit.min(reach)).map(parameter).filter(|&(_, bits)| bits != [0; 4]).collect();
        program.map(|_| GL.call(Cmd::glBindProgramARB, &[target, bound]));
        (GL.error() == 0).then_some(parameters)
    }
}
