//! The state of a framebuffer, apart from its attachments.

use glreel_gl_api::enums::*;

use crate::key::{Property, named};

/// The `pname` of each parameter of a framebuffer, with the property of its fact. All begin as 0.
pub const FRAMEBUFFER_PARAMETERS: [(u32, Property); 6] = named![
    GL_FRAMEBUFFER_DEFAULT_WIDTH,
    GL_FRAMEBUFFER_DEFAULT_HEIGHT,
    GL_FRAMEBUFFER_DEFAULT_LAYERS,
    GL_FRAMEBUFFER_DEFAULT_SAMPLES,
    GL_FRAMEBUFFER_DEFAULT_FIXED_SAMPLE_LOCATIONS,
    GL_FRAMEBUFFER_FLIP_Y_MESA,
];

/// The state of a framebuffer object, or of a context's default framebuffer.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Framebuffer {
    /// Absent until a call selects some.
    pub draw_buffers: Option<Vec<u32>>,
    /// Absent until a call selects one.
    pub read_buffer: Option<u32>,
    /// In the order of [`FRAMEBUFFER_PARAMETERS`].
    pub parameters: [u32; FRAMEBUFFER_PARAMETERS.len()],
}
