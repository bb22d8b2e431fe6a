//! The questions that a snapshot puts to the driver, other than for images and buffers. Each leaves GL as it was.

pub mod assembly;
pub mod counts;
pub mod lists;
pub mod settings;
pub mod subroutines;
pub mod uniforms;

use glreel_gl_api::caps::Caps;
use glreel_gl_api::dispatch::GL;

use crate::{LiveContexts, WhichContext};

/// What a core context of this driver can do. With no driver, that is the least that a set-up asks for.
pub fn desktop_caps(live: &dyn LiveContexts) -> Caps {
    let caps = live.in_context(WhichContext::Unshared(None), || Caps::query(&GL));
    Caps { fixed_function: false, ..caps.unwrap_or_else(|| Caps::from_version("3.2")) }
}
