//! Builds the programs that read what no GL command returns.

use std::ffi::CString;

use glreel_gl_api::{Cmd, dispatch::GL, enums::*};

use super::access::context_version;

/// One triangle that covers the viewport.
const VERTEX: &str = "void main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }";

fn location(program: u32, uniform: &str) -> i32 {
    let uniform = CString::new(uniform).expect("our names have no NUL");
    // SAFETY: the name is terminated.
    unsafe { GL.glGetUniformLocation(program, uniform.as_ptr().cast()) }
}

/// Puts a program with this fragment shader to use, and sets its integer uniforms. The last program stays in use in our
/// context, which saves compiling it again for each sample. The name of its `sampler` tells which program that is.
pub fn use_program(preamble: &str, fragment: &str, sampler: &str, uniforms: &[(&str, u32)]) -> Result<(), String> {
    let mut program = GL.integer(GL_CURRENT_PROGRAM) as u32;
    if program == 0 || location(program, sampler) < 0 {
        program = link(preamble, fragment)?;
    }
    uniforms.iter().for_each(|&(name, value)| _ = GL.call(Cmd::glUniform1i, &[location(program, name) as u32, value]));
    Ok(())
}

/// Runs the program that is in use over this much of the bound framebuffer.
pub fn cover([width, height]: [u32; 2]) {
    GL.call(Cmd::glViewport, &[0, 0, width, height]);
    // SAFETY: no vertex array is enabled in a context of our own.
    unsafe { GL.glDrawArrays(GL_TRIANGLES, 0, 3) };
}

/// Compiles a shader, which lives for as long as the program has it attached.
pub fn attach(program: u32, shader_type: u32, source: String) {
    let shader = GL.call(Cmd::glCreateShader, &[shader_type]) as u32;
    // SAFETY: there is one string, and it has its length.
    unsafe { GL.glShaderSource(shader, 1, &source.as_ptr(), &(source.len() as i32)) };
    GL.call(Cmd::glCompileShader, &[shader]);
    GL.call(Cmd::glAttachShader, &[program, shader]);
    GL.call(Cmd::glDeleteShader, &[shader]);
}

/// Links a program and puts it to use. The program is freed once another takes its place.
fn link(preamble: &str, fragment: &str) -> Result<u32, String> {
    let program = GL.call(Cmd::glCreateProgram, &[]) as u32;
    attach(program, GL_VERTEX_SHADER, format!("{preamble}\n{VERTEX}"));
    attach(program, GL_FRAGMENT_SHADER, format!("{preamble}\n{fragment}"));
    GL.call(Cmd::glLinkProgram, &[program]);
    let linked = GL.get::<u32>(Cmd::glGetProgramiv, &[program, GL_LINK_STATUS]) != 0;
    if linked {
        GL.call(Cmd::glUseProgram, &[program]);
    }
    GL.call(Cmd::glDeleteProgram, &[program]);
    linked.then_some(program).ok_or_else(|| "the driver refuses the shader that would read it".to_owned())
}

/// The lines that open a shader of desktop GL. Before version 3.2, multisample textures are an extension.
pub fn preamble() -> &'static str {
    match context_version().version {
        32.. => "#version 150",
        31 => "#version 140\n#extension GL_ARB_texture_multisample : enable",
        _ => "#version 130\n#extension GL_ARB_texture_multisample : enable",
    }
}
