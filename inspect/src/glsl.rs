//! What shaders of our own need to know of a context and of an image.

use glreel_gl_api::{caps::Caps, enums::*};
use glreel_pixels::Number;

pub fn has_stage(caps: &Caps, shader_type: u32) -> bool {
    match shader_type {
        GL_VERTEX_SHADER | GL_FRAGMENT_SHADER => true,
        GL_GEOMETRY_SHADER => caps.since(32, 32, &["GL_OES_geometry_shader", "GL_EXT_geometry_shader"]),
        GL_TESS_CONTROL_SHADER | GL_TESS_EVALUATION_SHADER => caps.since(
            40,
            32,
            &["GL_ARB_tessellation_shader", "GL_OES_tessellation_shader", "GL_EXT_tessellation_shader"],
        ),
        GL_COMPUTE_SHADER => caps.since(43, 31, &["GL_ARB_compute_shader"]),
        _ => caps.has("GL_NV_mesh_shader") || caps.has("GL_EXT_mesh_shader"),
    }
}

/// The source of a shader of our own, under the `#version` that suits a context.
pub fn with_version(caps: &Caps, body: &str) -> String {
    let version = match caps.version {
        _ if caps.es => "300 es",
        40.. => "400",
        32.. => "150",
        _ => "130",
    };
    format!("#version {version}\n{body}")
}
/// What GLSL puts before its vector and sampler types for this kind of number.
pub fn prefix(number: Number) -> &'static str {
    match number {
        Number::Uint => "u",
        Number::Sint => "i",
        _ => "",
    }
}
