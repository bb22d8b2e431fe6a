//! Which contexts have a piece of state.

use glreel_gl_api::caps::NEVER;

/// The GL version, GLES version or any of the extensions that bring some state.
#[derive(Clone, Copy)]
pub(crate) struct Since(pub u32, pub u32, pub &'static [&'static str]);

impl Since {
    pub const ALWAYS: Self = Self(10, 10, &[]);

    pub const fn only(extensions: &'static [&'static str]) -> Self {
        Self(NEVER, NEVER, extensions)
    }
}
