//! The programs that copy the bound texture to one aspect of a framebuffer.

use glreel_gl_api::enums::*;
use glreel_pixels::{Aspect, Channels, Image};
use glreel_stream::emit;

use crate::glsl;
use crate::snapshot::writer::Writer;

/// Each three vertices cover the viewport, and the number of the triangle is the bit of stencil that it draws.
const VERTEX: &str = "flat out highp int bit;
void main() {
    int corner = gl_VertexID % 3;
    bit = gl_VertexID / 3;
    gl_Position = vec4(corner % 2 * 4 - 1, corner / 2 * 4 - 1, 0, 1);
}";

#[derive(Clone, Copy, PartialEq)]
pub struct CopyShader {
    pub aspect: Aspect,
    /// The prefix of GLSL's vector and sampler types.
    prefix: &'static str,
    swizzle: &'static str,
}

impl CopyShader {
    pub fn of(pixels: &Image) -> Self {
        let (aspect, swizzle) = match pixels.channels {
            Channels::Depth => (Aspect::Depth, "r"),
            Channels::Stencil => (Aspect::Stencil, "r"),
            Channels::Alpha | Channels::Intensity => (Aspect::Color, "rrrr"),
            Channels::Luminance => (Aspect::Color, "rrra"),
            Channels::LuminanceAlpha => (Aspect::Color, "rrrg"),
            _ => (Aspect::Color, "rgba"),
        };
        Self { aspect, prefix: glsl::prefix(pixels.number), swizzle }
    }

    fn fragment(self) -> String {
        let Self { aspect, prefix, swizzle } = self;
        let texel = format!("texelFetch(texels, ivec2(gl_FragCoord.xy), 0).{swizzle}");
        let (declaration, statement) = match aspect {
            Aspect::Color => (format!("out highp {prefix}vec4 color;\n"), format!("color = {texel};")),
            Aspect::Depth => (String::new(), format!("gl_FragDepth = {texel}; if ({texel} < 0.0) discard;")),
            Aspect::Stencil => {
                ("flat in highp int bit;\n".to_owned(), format!("if (({texel} >> bit & 1u) == 0u) discard;"))
            }
        };
        format!(
            "precision highp int;\nuniform highp {prefix}sampler2D texels;\n{declaration}void main() {{ {statement} }}"
        )
    }

    /// Writes the program for the entered context, and returns its name.
    pub fn link(self, writer: &mut Writer) -> u32 {
        let version = if writer.caps().es { "#version 300 es" } else { "#version 150" };
        let stages = [(GL_VERTEX_SHADER, VERTEX), (GL_FRAGMENT_SHADER, &self.fragment())];
        let program = writer.create_program(&stages.map(|(stage, text)| (stage, format!("{version}\n{text}"))));
        emit!(writer.out, glLinkProgram(program));
        program
    }
}
