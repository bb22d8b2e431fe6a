//! Reads the parameters of assembly programs.

use glreel_gl_api::Cmd;
use glreel_gl_api::dispatch::GL;
use glreel_gl_api::enums::*;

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

/// The index and bits of each parameter below `reach` that is not zero. A `program` that is given is bound meanwhile.
pub fn parameters(kind: ParameterKind, target: u32, program: Option<u32>, reach: u32) -> Option<Vec<(u32, [u32; 4])>> {
    let bound = GL.get(Cmd::glGetProgramivARB, &[target, GL_PROGRAM_BINDING_ARB]);
    program.map(|name| GL.call(Cmd::glBindProgramARB, &[target, name]));
    let limit: u32 = GL.get(Cmd::glGetProgramivARB, &[target, kind.limit]);
    let parameter = |index: u32| {
        let mut bits = [0; 4];
        // SAFETY: a parameter is four floats.
        unsafe { GL.invoke(kind.getter, &[target.into(), index.into(), bits.as_mut_ptr() as u64]) };
        (index, bits)
    };
    let parameters = (0..limit.min(reach)).map(parameter).filter(|&(_, bits)| bits != [0; 4]).collect();
    program.map(|_| GL.call(Cmd::glBindProgramARB, &[target, bound]));
    (GL.error() == 0).then_some(parameters)
}
