//! Leads the calls that choose or touch a window's buffers to their stand-ins. A pbuffer has no front buffer and no
//! accumulation buffer, and drivers differ in what they call its one colour buffer.

use glreel_gl_api::{Cmd, Scalar, Traits, enums::*, frame, primitives::Primitives};
use glreel_inspect::Side;
use glreel_stream::Call;

use super::live_call::LiveCall;
use crate::window_system::{DRAW, WindowSystem, accumulation, front};
use crate::{diagnostics::Diagnostics, diagnostics::Kind, skip::Skip};

/// The commands that [`front::while_clearable`] has to see as they execute.
pub fn clears_one_buffer(cmd: Cmd) -> bool {
    matches!(cmd.canonical(), Cmd::glClearBufferfv | Cmd::glClearBufferiv | Cmd::glClearBufferuiv)
}

pub fn uses_accumulation(call: &Call) -> bool {
    call.cmd == Cmd::glAccum || call.cmd == Cmd::glClear && call.arg::<u32>(0) & GL_ACCUM_BUFFER_BIT != 0
}

fn as_back(buffer: u64) -> u64 {
    match buffer as u32 {
        GL_FRONT | GL_LEFT | GL_FRONT_AND_BACK => GL_BACK.into(),
        GL_FRONT_LEFT => GL_BACK_LEFT.into(),
        _ => buffer,
    }
}

/// The one buffer of a single-buffered window is its front, but to NVIDIA's driver that of a pbuffer is its back.
/// Only the default framebuffer takes these names, so it does not matter which is bound.
pub fn rename_color_buffer(system: &WindowSystem, call: &Call, prepared: &mut LiveCall) -> Result<(), Skip> {
    let is_needed = system.device.pbuffer_color == GL_BACK
        && frame::selects_color_buffer(call.cmd)
        && system.bound_surface(DRAW).is_some_and(|surface| !surface.format.double_buffered);
    if let Some((at, param)) = call.cmd.info().params.iter().enumerate().next_back().filter(|_| is_needed) {
        prepared.slots[at] = match param.is_pointer() {
            true => prepared.array_of(Scalar::U32, call.elements(at).map(as_back))?,
            false => as_back(prepared.slots[at]),
        };
    }
    Ok(())
}

/// Comes before a call that renders or reads, and that the driver is going to execute. `Skip::Quietly` if the call is done.
pub fn prepare(
    system: &mut WindowSystem,
    diagnostics: &mut Diagnostics,
    call: &Call,
    prepared: &LiveCall,
) -> Result<(), Skip> {
    let accumulates = uses_accumulation(call) && accumulation::is_in_use(system);
    let draws_to_both = system.keeps_front && choose_sides(system, diagnostics, call, prepared);
    if accumulates && call.cmd == Cmd::glAccum {
        let (operation, factor) = (call.arg(0), call.arg(1));
        if draws_to_both && operation == GL_RETURN {
            front::also_draw_to_front(system, |system| accumulation::accumulate(system, operation, factor));
        }
        accumulation::accumulate(system, operation, factor);
        return Err(Skip::Quietly);
    }
    if accumulates {
        accumulation::clear(system);
    }
    if draws_to_both && (Primitives::follows(call.cmd) || call.cmd == Cmd::glBitmap) {
        front::leave_front_behind(system);
    } else if draws_to_both {
        front::also_draw_to_front(system, |_| _ = prepared.invoke());
    }
    Ok(())
}

/// Makes the selected sides current. True if the call draws to both, of which the back is then current.
fn choose_sides(system: &mut WindowSystem, diagnostics: &mut Diagnostics, call: &Call, prepared: &LiveCall) -> bool {
    let (renders, reads) = (call.cmd.is(Traits::RENDER), call.cmd.is(Traits::READS_FRAMEBUFFER));
    let named: Option<u32> = prepared.args().any(&["drawFramebuffer", "framebuffer"]);
    let both = front::follow_selected_buffers(system, named != Some(0)) && renders && named.unwrap_or(0) == 0;
    if (reads || !both && system.sides[DRAW] == Side::Front) && front::catch_up_front(system) {
        let reason =
            "primitives were drawn to the front and back buffers at once, and the front is taken to equal the back";
        diagnostics.add(Kind::Unsupported, call.cmd.name(), reason, "check the picture with --verify");
    }
    if reads {
        front::share_depth_with_read_side(system);
    }
    both
}
