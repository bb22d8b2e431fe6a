//! Decides what becomes of each call that is made while the program has a display list open.

use glreel_gl_api::{Cmd, Traits, dispatch::GL, enums::*, pixels::Direction, textures};
use glreel_stream::Call;

use super::policy::{ListPolicy, is_unlisted};
use super::{called_lists, has_linked_number, has_pixels, translated_names};
use crate::context::lists::{FIRST_PIECE, Part, Phase};
use crate::{context::Context, context::Route, diagnostics::Diagnostics, diagnostics::Kind, skip::Skip};

pub enum Disposition {
    /// The driver gets the call, as it would with no list open.
    ToDriver,
    /// Nothing is left to do.
    Done,
    /// The call executes now, and stays out of the list.
    Unlisted,
    /// The call splits the list, and is kept until that runs. The field is that of [`Part::Held`].
    Held { swaps_bytes: Option<bool> },
}

/// Whether a call that follows a held one is cheaper to hold as well than to begin a piece for.
fn is_simple_state(cmd: Cmd, route: Route) -> bool {
    matches!(route, Route::Plain(..))
        && !cmd.is(Traits::IN_BEGIN)
        && cmd.info().providers().next() == Some("GL_VERSION_1_0")
}

/// Follows a `glNewList` that succeeded.
pub fn begin(context: &mut Context, name: u32, mode: u32) -> Result<(), Skip> {
    let split = &context.group.borrow().split_lists;
    let can_split = !split.called_by_driver.contains(&name);
    context.state.lists.begin(name, mode, can_split);
    let has_pieces = |parts: &[Part]| parts.iter().any(|part| matches!(part, Part::Held { .. }));
    let reason = if name.wrapping_sub(FIRST_PIECE) < 1 << 24 {
        "its name is one of those that replay keeps for lists of its own"
    } else if !can_split && split.parts.get(&name).is_some_and(|parts| has_pieces(parts)) {
        "another list calls this one within a primitive, and will not follow its new contents"
    } else {
        return Ok(());
    };
    Err(Skip::Because(Kind::Unsupported, reason.to_owned()))
}

pub fn dispose(
    context: &mut Context,
    policy: &ListPolicy,
    diagnostics: &mut Diagnostics,
    call: &Call,
    route: Route,
) -> Disposition {
    if call.cmd == Cmd::glEndList && context.state.lists.end(&mut context.group.borrow_mut().split_lists) {
        context.follow_primitives(call.args(), &[]);
        return Disposition::Done;
    }
    let state = &context.state;
    let (executes, is_between_pieces) = (!state.primitives.only_compiles(), state.lists.phase == Phase::BetweenPieces);
    if call.cmd == Cmd::glNewList {
        // A list within a list is an error, which a driver between two pieces would not see.
        return if is_between_pieces { Disposition::Done } else { Disposition::ToDriver };
    }
    let is_proxy = || has_pixels(call.cmd) && call.args().named("target").is_some_and(textures::is_proxy);
    if call.cmd.is(Traits::NEVER_LISTED) || call.error != 0 && !executes || is_proxy() {
        return Disposition::ToDriver;
    }
    // GL copies pixels out of a buffer as it compiles, so only the driver can keep those.
    let can_hold =
        context.can_split_list() && !(has_pixels(call.cmd) && Direction::Unpack.buffer(&GL, &state.caps) != 0);
    if call.cmd.calls_lists() {
        let may_split = policy.may_call_split_list(call);
        let called = || called_lists(&state.primitives, call);
        // Ending the first piece would replace the earlier list of its name, which is the one to run.
        let is_replaced = |list| executes && state.lists.open.as_ref().is_some_and(|open| open.name == list);
        let is_unbalanced = |list| context.group.borrow().lists.contains(list);
        if !may_split || !can_hold || called().any(|list| is_replaced(list) || is_unbalanced(list)) {
            let called: Vec<_> = may_split.then(called).into_iter().flatten().collect();
            context.group.borrow_mut().split_lists.called_by_driver.extend(called);
            return Disposition::ToDriver;
        }
    } else if is_unlisted(call.cmd, &state.captured_caps) {
        return if can_hold { Disposition::Unlisted } else { Disposition::ToDriver };
    } else if !(is_between_pieces && is_simple_state(call.cmd, route) || policy.is_late(call)) {
        return Disposition::ToDriver;
    } else if !can_hold {
        translate_early(context, policy, diagnostics, call);
        return Disposition::ToDriver;
    }
    Disposition::Held { swaps_bytes: has_pixels(call.cmd).then(|| GL.integer(GL_UNPACK_SWAP_BYTES) != 0) }
}

/// Deals with a call that should be held and cannot be. Its list reports it once a name means another object.
fn translate_early(context: &mut Context, policy: &ListPolicy, diagnostics: &mut Diagnostics, call: &Call) {
    if context.state.primitives.is_within_primitive() {
        return;
    }
    let names: Vec<_> = translated_names(*call)
        .map(|(class, name)| Part::Translated(class, name, context.translate(class, name.0).ok()))
        .collect();
    context.state.lists.add(names);
    let has_moved = has_linked_number(call.cmd) && context.group.borrow().programs.any_moved();
    if has_moved || policy.needs_window_buffers(call) {
        let reason = "another list calls its list within a primitive, so the call is left to the driver as it is";
        diagnostics.report(Kind::Unsupported, call.cmd.name(), reason);
    }
}
