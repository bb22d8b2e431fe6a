//! Reads with a shader what no GL command returns: one sample of a multisample texture, and buffer textures.

use std::ffi::CString;
use std::ptr::null;

use glreel_gl_api::Cmd;
use glreel_gl_api::enums::*;

use super::layout::Layout;
use super::pixels::{Number, Pixels};
use super::scratch::{Attached, Temporary};
use super::{Aspect, check, context_version, gles};
use crate::egl::GL;

/// One triangle that covers the viewport.
pub const VERTEX: &str = "void main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }";

/// How to fetch from the texture that is bound to unit 0.
pub struct Fetch {
    /// The lines that open each shader.
    pub preamble: &'static str,
    /// The type of the sampler for floats.
    pub sampler: &'static str,
    /// What follows the sampler in `texelFetch`, in terms of the pixel `at` and the uniform `given`.
    pub arguments: &'static str,
    pub given: u32,
}

pub fn location(program: u32, uniform: &str) -> i32 {
    let uniform = CString::new(uniform).expect("our names have no NUL");
    // SAFETY: the name is terminated.
    unsafe { GL.glGetUniformLocation(program, uniform.as_ptr().cast()) }
}

pub fn link(vertex: String, fragment: String) -> Result<u32, String> {
    let program = GL.call(Cmd::glCreateProgram, &[]) as u32;
    for (stage, source) in [(GL_VERTEX_SHADER, vertex), (GL_FRAGMENT_SHADER, fragment)] {
        let shader = GL.call(Cmd::glCreateShader, &[stage]) as u32;
        let source = CString::new(source).expect("our shaders have no NUL");
        let sources = [source.as_ptr()];
        // SAFETY: there is one string, and it is terminated.
        unsafe { GL.glShaderSource(shader, 1, sources.as_ptr().cast(), null()) };
        GL.call(Cmd::glCompileShader, &[shader]);
        GL.call(Cmd::glAttachShader, &[program, shader]);
        GL.call(Cmd::glDeleteShader, &[shader]);
    }
    GL.call(Cmd::glLinkProgram, &[program]);
    let linked = GL.get::<u32>(Cmd::glGetProgramiv, &[program, GL_LINK_STATUS]) != 0;
    if linked {
        GL.call(Cmd::glUseProgram, &[program]);
    }
    // It lives on for as long as it is in use.
    GL.call(Cmd::glDeleteProgram, &[program]);
    linked.then_some(program).ok_or_else(|| "the driver refuses the shader that would read it".to_owned())
}

impl Fetch {
    /// The last program stays in use in our context, which saves compiling it again for each sample. The name of its
    /// sampler tells which one it is.
    fn use_program(&self, prefix: &str) -> Result<u32, String> {
        let Self { preamble, sampler, arguments, .. } = self;
        let (current, texels) = (GL.integer(GL_CURRENT_PROGRAM) as u32, format!("texels_{prefix}{sampler}"));
        if current != 0 && location(current, &texels) >= 0 {
            return Ok(current);
        }
        let fragment = format!(
            "{preamble}
            uniform highp {prefix}{sampler} {texels};
            uniform highp int given;
            out highp {prefix}vec4 color;
            void main() {{
                highp ivec2 at = ivec2(gl_FragCoord.xy);
                color = texelFetch({texels}, {arguments});
            }}"
        );
        link(format!("{preamble}\n{VERTEX}"), fragment)
    }

    /// Fills this much of the bound framebuffer.
    pub fn draw(&self, number: Number, [width, height]: [u32; 2]) -> Result<(), String> {
        let program = self.use_program(match number {
            Number::Uint => "u",
            Number::Sint => "i",
            _ => "",
        })?;
        let _array = Temporary::vertex_array();
        GL.call(Cmd::glUniform1i, &[location(program, "given") as u32, self.given]);
        GL.call(Cmd::glViewport, &[0, 0, width, height]);
        // SAFETY: no vertex array is enabled in a context of our own.
        unsafe { GL.glDrawArrays(GL_TRIANGLES, 0, 3) };
        check("fetch its texels")
    }

    fn read(&self, layout: Layout, size: [u32; 2]) -> Result<Pixels, String> {
        let format = match layout.number {
            Number::Uint => GL_RGBA32UI,
            Number::Sint => GL_RGBA32I,
            _ => GL_RGBA32F,
        };
        let target = Temporary::renderbuffer(format, size);
        check("make room for a copy of it")?;
        let _framebuffer = Temporary::framebuffer(Attached::Renderbuffer(target.name), Aspect::Color)?;
        self.draw(layout.number, size)?;
        layout.read_fetched(size)
    }
}

/// The lines that open a shader of desktop GL. Before version 3.2, multisample textures are an extension.
pub fn preamble() -> &'static str {
    match context_version().version {
        32.. => "#version 150",
        31 => "#version 140\n#extension GL_ARB_texture_multisample : enable",
        _ => "#version 130\n#extension GL_ARB_texture_multisample : enable",
    }
}

/// Of the bound `GL_TEXTURE_2D_MULTISAMPLE`.
pub fn sample(layout: Layout, size: [u32; 2], sample: u32) -> Result<Pixels, String> {
    Fetch { preamble: preamble(), sampler: "sampler2DMS", arguments: "at, given", given: sample }.read(layout, size)
}

/// Of the bound `GL_TEXTURE_BUFFER`. Its buffer may be mapped, or have lost its name, so it cannot simply be copied.
pub fn buffer(layout: Layout, texels: u32) -> Result<Pixels, String> {
    let limit = GL.integer(GL_MAX_TEXTURE_BUFFER_SIZE) as u32;
    if texels == 0 {
        return Err("its buffer holds no texels".to_owned());
    } else if texels > limit {
        return Err(format!("it has {texels} texels, and the driver reaches only {limit}"));
    }
    // One row would be too wide to draw.
    let row = texels.min(GL.integer(GL_MAX_RENDERBUFFER_SIZE) as u32).max(1);
    let fetch = Fetch { preamble: preamble(), sampler: "samplerBuffer", arguments: "at.y * given + at.x", given: row };
    let size = [row, texels.div_ceil(row)];
    let on_gles =
        gles::Texels { target: GL_TEXTURE_BUFFER, level: 0, layer: 0, sample: 0, size, internal_format: GL_NONE };
    let mut bytes = if context_version().es { on_gles.read(layout) } else { fetch.read(layout, size) }?.bytes;
    bytes.truncate(texels as usize * layout.channels.count() * layout.element().size());
    Ok(layout.holding([texels, 1], bytes))
}
