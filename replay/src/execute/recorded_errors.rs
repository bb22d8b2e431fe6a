//! Takes a call that failed in the capture to the driver, where [`failures::plan`] allows it, to hear the reason.

use glreel_gl_api::{Meaning, Param, Pass};
use glreel_gl_api::{Traits, dispatch::GL, enums::label};
use glreel_stream::Call;

use super::failures::{self, Repeat};
use super::steps::{follow, follow_arrays, translate};
use super::{Executor, live_call::LiveCall, maps, routes};
use crate::{debug_output, diagnostics::Kind, skip::Skip};

#[cold]
pub fn explain(executor: &mut Executor, call: &Call) -> Result<(), Skip> {
    let message = repeat(executor, call).unwrap_or_default();
    executor.note_recorded_error(call, message);
    Ok(())
}

fn repeat(executor: &mut Executor, call: &Call) -> Result<Option<String>, Skip> {
    let is_captured_driver = executor.has_errors && !executor.digests.is_on_another_driver();
    let (makes_handles, context) = (executor.system.makes_handles, executor.system.current_mut()?);
    let plan = failures::plan(context, call, is_captured_driver).ok_or(Skip::Quietly)?;
    let route = routes::choose(call.cmd, context, makes_handles);
    let cmd = match call.cmd.is(Traits::QUERY) {
        true => context.state.caps.spelling(call.cmd).ok_or(Skip::Quietly)?,
        false => routes::command(route, call.cmd, &context.state)?,
    };
    let mut prepared = LiveCall::new(cmd, call);
    prepared.is_repeat = true;
    translate(executor, call, &mut prepared)?;
    let context = executor.system.current_mut()?;
    if let Some(size) = failures::draw_size(call.cmd).filter(|&size| call.arg::<i32>(size) > 0) {
        prepared.slots[size] = 0;
    }
    let (result, message) = debug_output::listen(&context.state.caps, cmd, || prepared.invoke());
    let error = GL.error();
    follow_arrays(&mut context.state, call, &prepared, route, error);
    if error == 0 && plan == Repeat::BoundToFail {
        let reason = format!("it raised {} in the capture, but took effect here", label(call.error));
        executor.diagnostics.report(Kind::GlError, call.cmd.name(), &reason);
        maps::before(context, call, &mut prepared)?;
        follow(executor, call, &mut prepared, result)?;
    }
    Ok(message.filter(|_| error == call.error).map(|message| in_captured_names(&message, call, &prepared.slots)))
}

/// A driver quotes the live names of a call's objects, which mean nothing to the program's author.
fn in_captured_names(message: &str, call: &Call, live: &[u64]) -> String {
    let is_name =
        |&at: &usize| matches!(call.cmd.info().params[at], Param { meaning: Meaning::Name(_), pass: Pass::Value, .. });
    let translate = |piece: &str| {
        let word = piece.trim_end_matches(|letter: char| !letter.is_alphanumeric());
        let at = (0..call.cmd.info().params.len()).filter(is_name).find(|&at| word.parse() == Ok(live[at]));
        at.map_or(piece.to_owned(), |at| call.arg::<u64>(at).to_string() + &piece[word.len()..])
    };
    message.split_inclusive(|letter: char| !letter.is_alphanumeric()).map(translate).collect()
}
