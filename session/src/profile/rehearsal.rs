//! Makes a draw once with no effect, so that the driver compiles its shader variant before the draw is timed.
//!
//! The warm-up cannot do that by itself: every pass has new contexts, and a driver keeps its variants in those.

use anyhow::Result;
use glreel_gl_api::{Cmd, enums::*};

use super::meters::driver::Driver;
use crate::redraw::Changes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rehearsal {
    /// A clear or blit, which leaves the same result when it is done twice.
    Repeat,
    /// A draw that changes nothing but the framebuffer.
    Scissored,
    /// A draw that also sets no more than current attributes, lighting, enables and polygon state.
    ScissoredLegacy,
    /// A dispatch, which is rehearsed with no work groups.
    NoWorkGroups,
}

const LEGACY_STATE: u32 = GL_CURRENT_BIT | GL_LIGHTING_BIT | GL_ENABLE_BIT | GL_POLYGON_BIT;

fn with_empty_scissor<T>(driver: &Driver, draw: impl FnOnce() -> T) -> T {
    let mut changes = Changes::new(&driver.caps);
    changes.scissor([0; 4]);
    draw()
}

/// The dispatch is indirect, as Mesa drops a direct dispatch of nothing before the driver sees it.
fn dispatch_nothing(driver: &Driver) {
    const TARGET: u32 = GL_DISPATCH_INDIRECT_BUFFER;
    let (gl, groups) = (driver.gl, [0u8; 12]);
    let (previous, buffer) = (gl.integer(GL_DISPATCH_INDIRECT_BUFFER_BINDING), gl.get(Cmd::glGenBuffers, &[1]));
    // SAFETY: the size is the array's, the dispatch reads from the bound buffer, and the last pointer is to one name.
    unsafe {
        gl.glBindBuffer(TARGET, buffer);
        gl.invoke(Cmd::glBufferData, &[TARGET.into(), 12, groups.as_ptr() as u64, GL_STATIC_DRAW.into()]);
        gl.invoke(Cmd::glDispatchComputeIndirect, &[0]);
        gl.glBindBuffer(TARGET, previous as u32);
        gl.glDeleteBuffers(1, &buffer);
    }
}

impl Rehearsal {
    pub(super) fn perform(self, driver: &Driver, draw: impl FnOnce() -> Result<()>) -> Result<()> {
        let (gl, has_legacy) = (driver.gl, driver.caps.fixed_function && !driver.caps.es);
        // Selection and feedback take no notice of the scissor.
        if has_legacy && gl.integer(GL_RENDER_MODE) as u32 != GL_RENDER {
            return Ok(());
        }
        let can_push = || has_legacy && gl.integer(GL_ATTRIB_STACK_DEPTH) < gl.integer(GL_MAX_ATTRIB_STACK_DEPTH);
        match self {
            Self::Repeat => draw()?,
            Self::Scissored => with_empty_scissor(driver, draw)?,
            Self::ScissoredLegacy if can_push() => with_empty_scissor(driver, || {
                driver.call(Cmd::glPushAttrib, &[LEGACY_STATE]);
                draw().map(|()| driver.call(Cmd::glPopAttrib, &[]))
            })?,
            Self::ScissoredLegacy => {}
            Self::NoWorkGroups => dispatch_nothing(driver),
        }
        gl.error();
        Ok(())
    }
}
