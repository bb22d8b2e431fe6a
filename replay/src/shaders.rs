//! Asks the driver about programs and shaders.

use glreel_gl_api::{Cmd, caps::Caps, dispatch::GL, enums::*};

use crate::names::Live;

/// The program that a call with no program argument acts on: for one stage, or for uniforms.
pub fn program_in_use(caps: &Caps, stage: Option<u32>) -> Live {
    let program = match GL.integer(GL_CURRENT_PROGRAM) as u32 {
        0 if caps.since(41, 31, &["GL_ARB_separate_shader_objects", "GL_EXT_separate_shader_objects"]) => {
            match GL.integer(GL_PROGRAM_PIPELINE_BINDING) as u32 {
                0 => 0,
                pipeline => GL.get(Cmd::glGetProgramPipelineiv, &[pipeline, stage.unwrap_or(GL_ACTIVE_PROGRAM)]),
            }
        }
        program => program,
    };
    Live::from_driver(program.into())
}

pub fn is_linked(program: Live) -> bool {
    GL.get::<u32>(Cmd::glGetProgramiv, &[program.name(), GL_LINK_STATUS]) != 0
}

pub fn is_compiled(shader: u32) -> bool {
    GL.get::<u32>(Cmd::glGetShaderiv, &[shader, GL_COMPILE_STATUS]) != 0
}

fn log([sizer, getter]: [Cmd; 2], object: u32) -> String {
    let (mut text, mut len) = (vec![0u8; GL.get::<u32>(sizer, &[object, GL_INFO_LOG_LENGTH]) as usize + 1], 0i32);
    // SAFETY: the size is the buffer's.
    unsafe { GL.invoke(getter, &[object.into(), text.len() as u64, &raw mut len as u64, text.as_mut_ptr() as u64]) };
    text.truncate(len as usize);
    String::from_utf8_lossy(&text).into()
}

pub fn shader_log(shader: u32) -> String {
    log([Cmd::glGetShaderiv, Cmd::glGetShaderInfoLog], shader)
}

pub fn program_log(program: Live) -> String {
    log([Cmd::glGetProgramiv, Cmd::glGetProgramInfoLog], program.name())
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

/// The first line of the log that tells why a link failed.
pub fn why_not_linked(program: Live) -> String {
    let first_line = |log: String| log.lines().find(|line| !line.trim().is_empty()).map(str::to_owned);
    let failed = attached_shaders(program).into_iter().find(|&shader| !is_compiled(shader));
    failed.map(shader_log).and_then(first_line).or_else(|| first_line(program_log(program))).unwrap_or_default()
}
