//! Points a program's choice of colour buffer at the one that its pbuffer has.

use glreel_gl_api::enums::*;
use glreel_gl_api::{Scalar, frame};
use glreel_stream::Call;

use super::Skip;
use super::pointers::Prepared;
use crate::windows::Windows;

fn behind(buffer: u64) -> u64 {
    match buffer as u32 {
        GL_FRONT | GL_LEFT | GL_FRONT_AND_BACK => GL_BACK.into(),
        GL_FRONT_LEFT => GL_BACK_LEFT.into(),
        _ => buffer,
    }
}

/// The one buffer of a single-buffered window is its front, but to NVIDIA's driver that of a pbuffer is its back.
/// Only the default framebuffer takes these names, so it does not matter which is bound.
pub fn respell(windows: &Windows, call: &Call, prepared: &mut Prepared) -> Result<(), Skip> {
    let is_needed = windows.display.pbuffer_color == GL_BACK
        && frame::selects_color_buffer(call.cmd)
        && windows.bound_surface(0).is_some_and(|surface| !surface.format.double_buffered);
    if let Some((at, param)) = call.cmd.info().params.iter().enumerate().next_back().filter(|_| is_needed) {
        prepared.slots[at] = match param.is_pointer() {
            true => prepared.array_of(Scalar::U32, call.elements(at).map(behind))?,
            false => behind(prepared.slots[at]),
        };
    }
    Ok(())
}
