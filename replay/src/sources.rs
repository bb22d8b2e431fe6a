//! All that a program was compiled and linked from, so that it can be linked again.

use std::{collections::BTreeMap, ffi::CString, rc::Rc};

use glreel_gl_api::{Cmd, dispatch::GL, enums::*};
use glreel_stream::Call;

use crate::{names::Live, shaders::attached_shaders, shaders::shader_source};

/// The named strings of `GL_ARB_shading_language_include`, by path.
pub type Includes = Rc<BTreeMap<Rc<[u8]>, Rc<[u8]>>>;

/// All that goes into a compilation.
pub enum ShaderCode {
    Glsl { text: Vec<u8>, includes: Includes, search_paths: Vec<CString> },
    SpirV { module: Rc<[u8]>, entry_point: CString, constants: Vec<(u32, u32)> },
}

/// All that goes into a link, but for attribute locations, which the capture records with each binary that is loaded.
#[derive(Clone, Default)]
pub struct ProgramSources {
    pub shaders: Vec<(u32, Rc<ShaderCode>)>,
    pub varyings: (Vec<CString>, u32),
    /// Each output is a location, an index and a name.
    pub outputs: Vec<(u32, u32, CString)>,
    pub separable: bool,
}

/// Changes the named strings of the current share group from one set to another.
fn replace_includes(from: &Includes, to: &Includes) {
    // SAFETY: each string has its length.
    unsafe {
        for path in from.keys().filter(|&path| !to.contains_key(path)) {
            GL.glDeleteNamedStringARB(path.len() as i32, path.as_ptr());
        }
        for (path, text) in to.iter().filter(|&(path, text)| from.get(path) != Some(text)) {
            let (path_len, text_len) = (path.len() as i32, text.len() as i32);
            GL.glNamedStringARB(GL_SHADER_INCLUDE_ARB, path_len, path.as_ptr(), text_len, text.as_ptr());
        }
    }
}

impl ShaderCode {
    /// The code of a shader that a call has just compiled.
    pub fn of_glsl(shader: u32, call: &Call, includes: Includes) -> Self {
        let searches = call.cmd.canonical() == Cmd::glCompileShaderIncludeARB;
        let search_paths = if searches { call.texts(2).map(terminated).collect() } else { Vec::new() };
        Self::Glsl { text: shader_source(shader), includes, search_paths }
    }

    /// `in_force` are the named strings, which are left as they are.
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

pub fn terminated(text: &[u8]) -> CString {
    CString::new(text).unwrap_or_default()
}

/// The text in a `glCreateShaderProgram` call.
pub fn source_of_one_stage(call: &Call) -> Vec<u8> {
    if call.args().slots.len() == 2 { call.text(1).to_vec() } else { call.texts(2).collect::<Vec<_>>().concat() }
}

impl ProgramSources {
    /// The sources in a `glCreateShaderProgram` call.
    pub fn of_one_stage(call: &Call, includes: Includes) -> Self {
        let text = source_of_one_stage(call);
        let code = ShaderCode::Glsl { text, includes, search_paths: Vec::new() };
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
