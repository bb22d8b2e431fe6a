//! Keeps a draw from reading a vertex array that lies neither in a buffer nor in the mirror of client memory.
//!
//! With no buffer, GL takes an array's offset for an address. A plain draw from buffers asks the driver nothing.

use glreel_gl_api::vertices::{ArraySet, Reach};
use glreel_gl_api::{Cmd, Traits, caps::Caps, dispatch::GL, enums::*, resources::Linked};

use super::live_call::LiveCall;
use crate::client_memory::{ClientMemory, unrecorded};
use crate::{context::State, diagnostics::Kind, names::Live, shaders, skip::Skip};

/// Whether a draw would certainly read a dangling array. Programs leave unused ones enabled, which does no harm.
fn needs_dangling(caps: &Caps, dangling: ArraySet) -> bool {
    let first = ArraySet::generic(0);
    let program = if caps.shaders() { shaders::program_in_use(caps, Some(GL_VERTEX_SHADER)) } else { Live::NONE };
    if program == Live::NONE {
        // Attribute 0 takes the place of the positions.
        let has_first = || GL.get::<u32>(Cmd::glGetVertexAttribiv, &[0, GL_VERTEX_ATTRIB_ARRAY_ENABLED]) != 0;
        return dangling.meets(if caps.shaders() && has_first() { first } else { ArraySet::POSITIONS });
    }
    let linked = Linked { gl: &GL, caps, program: program.name() };
    (0..linked.count(GL_PROGRAM_INPUT)).any(|index| {
        let location = linked.number(GL_PROGRAM_INPUT, &linked.active(GL_PROGRAM_INPUT, index).name, 0);
        dangling.meets(ArraySet::generic(location as u32))
    })
}

/// A driver may copy the whole range of vertices that a draw states, so that is cut down to what the indices reach.
fn narrow_range(prepared: &mut LiveCall, reach: &Reach) {
    let (Some(start), Some(end)) = (prepared.cmd.position("start"), prepared.cmd.position("end")) else { return };
    let base = prepared.args().named::<i32>("basevertex").map_or(0, i64::from);
    let (lowest, highest) = reach.vertices().map_or((0, 0), |(lowest, highest)| (lowest - base, highest - base));
    // A range that ends before it starts is an error, and stays one.
    if prepared.slots[start] <= prepared.slots[end] {
        [start, end]
            .into_iter()
            .for_each(|at| prepared.slots[at] = prepared.slots[at].clamp(lowest as u64, highest as u64));
    }
}

/// Dangling arrays, which are disabled for as long as this lives.
pub struct DisabledArrays(ArraySet);

impl Drop for DisabledArrays {
    fn drop(&mut self) {
        self.0.set_enabled(&GL, true);
    }
}

/// Refuses a draw that would read outside the mirror. Every call that takes steps comes through here.
pub fn check(
    state: &mut State,
    memory: &mut ClientMemory,
    prepared: &mut LiveCall,
) -> Result<Option<DisabledArrays>, Skip> {
    let (cmd, inside) = (prepared.cmd, state.primitives.inside);
    let draws = cmd.is(Traits::DRAW);
    let may_begin = cmd == Cmd::glBegin || cmd.calls_lists() && state.arrays.latest.is_none();
    if !(draws || may_begin) || state.arrays.suspects().is_empty() {
        return Ok(None);
    }
    if !inside {
        let is_mirrored = |address| memory.captured_address(address).is_some();
        state.arrays.ask_driver(&state.caps, state.primitives.allows_asking(), is_mirrored);
    }
    if !draws {
        return Ok(None);
    }
    let unbuffered = state.arrays.latest.as_ref().ok_or_else(unrecorded)?;
    let dangles = !unbuffered.dangling.is_empty();
    if dangles && (cmd.canonical() == Cmd::glArrayElement || needs_dangling(&state.caps, unbuffered.dangling)) {
        return Err(Skip::because(Kind::UnknownObject, "it reads a vertex array that has no buffer and no memory"));
    }
    if !unbuffered.mirrored.is_empty() {
        // SAFETY: the call's pointers have been checked.
        let reach = unsafe { Reach::of(&GL, &state.caps, prepared.args()) }.ok_or_else(unrecorded)?;
        memory
            .will_read(unbuffered.mirrored.iter().filter_map(|array| Some((array.address(), array.span(&reach)?))))?;
        narrow_range(prepared, &reach);
    }
    Ok(dangles.then(|| {
        unbuffered.dangling.set_enabled(&GL, false);
        DisabledArrays(unbuffered.dangling)
    }))
}
