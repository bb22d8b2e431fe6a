//! Display lists: compiling calls instead of executing them, and executing them later (GL 2.1 §5.4).

use glreel_gl_api::{Class, Cmd, Traits, enums::*, primitives::MAX_NESTING, primitives::list_offsets};
use glreel_stream::{Call, owned::OwnedCall};

use super::current_values::{is_current_value, replaces};
use crate::{Doubt, budget::Budget, context::Compilation, current::Current, current::name, object::State};

/// A list that calls itself twice would run for 2^64 steps, so one record gets only this many.
const MAX_LISTED_CALLS: u32 = 1 << 20;
/// How far back a call that has become needless is looked for.
const LOOK_BACK: usize = 16;

/// Adds a call to the open list, if it belongs there. Returns whether that is all that happens to it.
///
/// A call with a proxy target is really executed at once, but changes nothing in the model either way.
#[inline]
pub fn compile(gl: &mut Current, call: &Call) -> bool {
    let Some(list) = gl.context.compilation.as_mut().filter(|_| !call.cmd.is(Traits::NEVER_LISTED)) else {
        return false;
    };
    list.add(call, &mut gl.store.budget);
    list.mode != GL_COMPILE_AND_EXECUTE
}

impl Compilation {
    /// Most lists are only geometry, of which just the last colour, normal and so on leave a trace.
    fn add(&mut self, call: &Call, budget: &mut Budget) {
        let ends = call.cmd == Cmd::glEnd;
        let recent = self.calls.iter().map(OwnedCall::as_call).enumerate().rev().take(LOOK_BACK);
        let needless = recent
            .take_while(|(_, earlier)| earlier.cmd == Cmd::glBegin || is_current_value(earlier.cmd))
            .find(|(_, earlier)| if ends { earlier.cmd == Cmd::glBegin } else { replaces(call, earlier) })
            .map(|(position, _)| position);
        if let Some(position) = needless {
            self.calls.remove(position);
        }
        // One more than can be run is enough to raise the doubt.
        if (!ends || needless.is_none()) && self.calls.len() <= MAX_LISTED_CALLS as usize {
            let call = OwnedCall::without_pixels(call);
            budget.charge(call.bytes());
            self.calls.push(call);
        }
    }
}

pub fn open(gl: &mut Current, call: &Call) {
    gl.context.compilation.get_or_insert(Compilation { name: call.arg(0), mode: call.arg(1), calls: Vec::new() });
}

/// Only now is an older list of that name replaced.
pub fn close(gl: &mut Current) {
    if let Some(list) = gl.context.compilation.take()
        && let Some(id) = gl.obtain(Class::DisplayList, list.name.into())
    {
        gl.store[id].state = State::List((!list.calls.is_empty()).then(|| list.calls.into()));
    }
}

/// Counts one step within a list, and tells whether it may be taken.
fn step(gl: &mut Current) -> bool {
    gl.listed_calls = gl.listed_calls.saturating_add((gl.list_depth > 0).into());
    if gl.store.budget.is_overdrawn() {
        gl.listed_calls = u32::MAX;
    }
    gl.listed_calls <= MAX_LISTED_CALLS
}

fn run(gl: &mut Current, name: u64) {
    let Some(id) = gl.find(Class::DisplayList, name) else { return };
    if gl.list_depth >= MAX_NESTING {
        // After one endless run, the next are not followed, or a file of them would take as long each time.
        if gl.doubts.has(Doubt::EndlessList) {
            gl.listed_calls = u32::MAX;
        }
        return;
    }
    if let Some(called) = &mut gl.store.called_lists {
        called.insert(id);
    }
    let State::List(Some(calls)) = gl.store[id].state.clone() else { return };
    gl.list_depth += 1;
    for call in calls.iter().map(OwnedCall::as_call) {
        let Some(handler) = super::handler(call.cmd).filter(|_| step(gl)) else { break };
        gl.execute(&call, handler);
    }
    gl.list_depth -= 1;
}

fn raise_doubts(gl: &mut Current, call: &Call) {
    if gl.list_depth > 0 {
        return;
    }
    if gl.listed_calls > MAX_LISTED_CALLS {
        gl.doubts.raise(Doubt::EndlessList, call.place.call);
    }
    if gl.listed_calls > 0 && call.error != 0 {
        gl.doubts.raise(Doubt::ErrorInList, call.place.call);
    }
}

pub fn call_one(gl: &mut Current, call: &Call) {
    run(gl, name(call, 0));
    raise_doubts(gl, call);
}

pub fn call_many(gl: &mut Current, call: &Call) {
    let (kind @ GL_BYTE..=GL_4_BYTES, base) = (call.arg(1), gl.context.list_base) else { return };
    for offset in list_offsets(kind, call.data(2)) {
        if !step(gl) {
            break;
        }
        run(gl, base.wrapping_add(offset).into());
    }
    raise_doubts(gl, call);
}
