//! Runs a display list that is split: the driver's pieces, and the held calls between them.

use glreel_gl_api::{Args, Class, Cmd, dispatch::GL, enums::*, pixels, pixels::Direction, primitives::MAX_NESTING};
use glreel_stream::Call;

use super::{called_lists, translated_names};
use crate::execute::{Executor, arrays, steps};
use crate::{context::Context, context::lists::Part, diagnostics::Kind, execute::live_call::LiveCall, skip::Skip};

/// Whether the driver can run the lists of a call by itself.
pub fn calls_whole_lists(context: &Context, call: &Call) -> bool {
    let (split, lists) = (&context.group.borrow().split_lists.parts, &context.state.lists);
    let is_split = |list| split.contains_key(&list);
    lists.depth < MAX_NESTING && (split.is_empty() || !called_lists(&context.state.primitives, call).any(is_split))
}

/// Replays a call that names a split list. While a list is open, this copies the parts into it.
pub fn run_lists(executor: &mut Executor, call: &Call) -> Result<(), Skip> {
    let context = executor.system.current_mut()?;
    let (called, lists) = (called_lists(&context.state.primitives, call), &mut context.state.lists);
    if lists.depth >= MAX_NESTING {
        return Ok(());
    }
    let outer = (lists.depth, lists.may_fail);
    (lists.depth, lists.may_fail) = (outer.0 + 1, outer.1 || call.error != 0);
    for list in called {
        if let Err(skip) = run_list(executor, call, list) {
            skip.report(&mut executor.diagnostics, call.cmd.name());
        }
    }
    let state = &mut executor.system.current_mut()?.state;
    (state.lists.depth, state.lists.may_fail) = outer;
    if let Some(error @ 1..) = state.primitives.allows_asking().then(|| GL.error()).filter(|_| call.error == 0) {
        executor.report_error(call, error, || {});
    }
    Ok(())
}

fn run_list(executor: &mut Executor, call: &Call, name: u32) -> Result<(), Skip> {
    let context = executor.system.current_mut()?;
    let (parts, was_inside) =
        (context.group.borrow().split_lists.parts.get(&name).cloned(), context.state.primitives.inside);
    for part in parts.as_deref().unwrap_or(&[Part::Piece { list: name, renders: true }]) {
        match *part {
            Part::Piece { list, renders } => run_piece(executor, call, list, renders)?,
            Part::Held { ref call, swaps_bytes } => run_held(executor, call.as_call(), swaps_bytes)?,
            Part::Translated(class, name, live) if executor.system.current_mut()?.find(class, name) != live => {
                let noun = class.noun();
                let reason = format!("its list uploads from a buffer to a {noun} that has since been deleted");
                executor.diagnostics.report(Kind::Unsupported, call.cmd.name(), &reason);
            }
            Part::Translated(..) => {}
        }
    }
    let context = executor.system.current_mut()?;
    context.state.primitives.inside = was_inside;
    context.follow_primitives(Args { cmd: Cmd::glCallList, slots: &[name.into()] }, &[]);
    Ok(())
}

fn run_piece(executor: &mut Executor, call: &Call, list: u32, renders: bool) -> Result<(), Skip> {
    let mut prepared = LiveCall::new(Cmd::glCallList, call);
    prepared.slots[0] = list.into();
    arrays::check(&mut executor.system.current_mut()?.state, &mut executor.client_memory, &mut prepared)?;
    if renders {
        steps::prepare_to_execute(executor, call, &prepared)?;
    }
    let context = executor.system.current_mut()?;
    context.continue_list(Cmd::glCallList);
    prepared.invoke();
    context.state.arrays.list_called();
    Ok(())
}

fn run_held(executor: &mut Executor, mut call: Call, swaps_bytes: Option<bool>) -> Result<(), Skip> {
    // An error that the call raised as it was compiled says nothing of this run.
    call.error = 0;
    let context = executor.system.current_mut()?;
    // Only textures and queries are made by their first use.
    let is_missing =
        |(class, name)| !matches!(class, Class::Texture | Class::Query) && context.find(class, name).is_none();
    if context.state.lists.may_fail && translated_names(call).any(is_missing) {
        return Ok(());
    }
    let Some(swaps_bytes) = swaps_bytes else {
        executor.call(&call);
        return Ok(());
    };
    let (caps, swapped) = (context.state.caps.clone(), GL.integer(GL_UNPACK_SWAP_BYTES) as u32);
    GL.call(Cmd::glPixelStorei, &[GL_UNPACK_SWAP_BYTES, swaps_bytes.into()]);
    pixels::while_plain(&GL, &caps, Direction::Unpack, || executor.call(&call));
    GL.call(Cmd::glPixelStorei, &[GL_UNPACK_SWAP_BYTES, swapped]);
    Ok(())
}
