//! Takes a call that is not plain through each step before and after the driver has it.

use glreel_gl_api::{Class, Cmd, Meaning, Pass, Traits, dispatch::GL, enums::*, primitives::Primitives};
use glreel_stream::{Call, event::DigestKind, event::Profile, owned::OwnedCall, wire};

use super::lists::compile::{self, Disposition};
use super::lists::run;
use super::live_call::LiveCall;
use super::{Executor, arguments, arrays, gles, handles, maps, programs, routes, waits, window_buffers, zeroing};
use crate::context::lists::{Part, Phase};
use crate::context::{Context, Route, State};
use crate::names::{Captured, Live};
use crate::window_system::{DRAW, WindowSystem, front};
use crate::{context::handles::ClientHandles, diagnostics::Kind, skip::Skip};

pub fn run(executor: &mut Executor, call: &Call) -> Result<(), Skip> {
    if call.error == wire::NO_CONTEXT {
        return Ok(());
    }
    let (makes_handles, context) = (executor.system.makes_handles, executor.system.current_mut()?);
    // A list keeps a call that failed as it was compiled, and that call may succeed when the list is run.
    if call.had_no_effect() && (!context.state.primitives.is_compiling() || call.cmd.is(Traits::NEVER_LISTED)) {
        return if executor.explains_failures { super::recorded_errors::explain(executor, call) } else { Ok(()) };
    }
    let route =
        context.state.routes[call.cmd.index()].unwrap_or_else(|| routes::choose(call.cmd, context, makes_handles));
    context.state.routes[call.cmd.index()] = Some(route);
    let binary =
        || executor.digests.expected.filter(|digest| digest.0 == DigestKind::ProgramBinary).map(|digest| digest.1);
    // A query is not made, but its answer may show that the program waited, or took a binary.
    if call.cmd.is(Traits::QUERY) {
        if let Some(hash) = binary().filter(|_| call.cmd.canonical() == Cmd::glGetProgramBinary) {
            executor.binaries.binary_taken(context, Captured(call.arg(0)), hash);
        }
        return waits::answered(context, call);
    }
    let mut prepared = LiveCall::new(routes::command(route, call.cmd, &context.state)?, call);
    if context.state.primitives.inside && !call.cmd.is(Traits::IN_BEGIN) && call.error == 0 {
        // The capture recorded the call as a success, so the glBegin before it had failed.
        context.state.primitives.inside = false;
        GL.error();
    }
    if call.cmd.canonical() == Cmd::glProgramBinary {
        return executor.binaries.load(context, &mut executor.diagnostics, call, (executor.link.take(), binary()));
    }
    if context.state.lists.phase != Phase::Executing {
        match compile::dispose(context, &executor.list_policy, &mut executor.diagnostics, call, route) {
            Disposition::ToDriver => {}
            Disposition::Done => return Ok(()),
            Disposition::Unlisted => return outside_list(executor, |executor| executor.call(call)),
            Disposition::Held { swaps_bytes } => return hold(executor, call, swaps_bytes),
        }
    }
    if call.cmd.calls_lists() && !run::calls_whole_lists(context, call) {
        return run::run_lists(executor, call);
    }
    translate(executor, call, &mut prepared)?;
    let context = executor.system.current_mut()?;
    maps::before(context, call, &mut prepared)?;
    let disabled = arrays::check(&mut context.state, &mut executor.client_memory, &mut prepared)?;
    let client_handles = prepare_to_execute(executor, call, &prepared)?;
    executor.system.current_mut()?.continue_list(call.cmd);
    if executor.zeroes_storage {
        zeroing::supply_data(&mut prepared);
    }
    let result = invoke(&executor.system, call, &prepared)?;
    // The error comes first, since it repeats a call that failed, which must meet the same arrays.
    let error = take_error(executor, call, &prepared, route);
    client_handles.put_back(&mut executor.client_memory);
    drop(disabled);
    // A name that may be gone must not be used again, whatever the error was about.
    if error? == 0 || call.cmd.is(Traits::PARTIAL | Traits::DELETES) {
        follow(executor, call, &mut prepared, result)?;
    }
    Ok(())
}

/// Runs `work` as if the program had no list open, where [`Context::can_split_list`].
fn outside_list<T>(executor: &mut Executor, work: impl FnOnce(&mut Executor) -> T) -> Result<T, Skip> {
    let state = &mut executor.system.current_mut()?.state;
    state.lists.end_piece();
    let (open, compiling) = (state.lists.open.take(), state.primitives.replace_open_list(None));
    state.lists.phase = Phase::Executing;
    let result = work(executor);
    let state = &mut executor.system.current_mut()?.state;
    state.primitives.replace_open_list(compiling);
    (state.lists.open, state.lists.phase) = (open, Phase::BetweenPieces);
    Ok(result)
}

/// Keeps a call for when the open list runs, and makes it now as well if that list executes as it is compiled.
fn hold(executor: &mut Executor, call: &Call, swaps_bytes: Option<bool>) -> Result<(), Skip> {
    if !executor.system.current_mut()?.state.primitives.only_compiles() {
        outside_list(executor, |executor| executor.call(call))?;
    }
    let lists = &mut executor.system.current_mut()?.state.lists;
    lists.end_piece();
    lists.add([Part::Held { call: OwnedCall::new(call), swaps_bytes }]);
    Ok(())
}

/// Turns the recorded arguments into live ones.
pub fn translate(executor: &mut Executor, call: &Call, prepared: &mut LiveCall) -> Result<(), Skip> {
    let (makes_handles, context) = (executor.system.makes_handles, executor.system.current_mut()?);
    arguments::translate(prepared, call, context, &mut executor.client_memory)?;
    programs::translate_numbers(context, call, prepared)?;
    if context.stands_in_for == Some(Profile::Es) {
        gles::adapt(call, prepared)?;
    } else if context.stands_in_for == Some(Profile::Core) {
        gles::adapt_cut_shader(&context.state.caps, call, prepared)?;
    }
    if makes_handles {
        handles::translate_arguments(context, call, prepared)?;
        handles::before_call(context, prepared.args());
    }
    window_buffers::rename_color_buffer(&executor.system, call, prepared)?;
    let params = call.cmd.info().params;
    if let Some(at) = params.iter().position(|param| param.meaning == Meaning::Name(Class::EglImage)) {
        prepared.slots[at] = live_image(&executor.system, call, call.arg(at))?;
    }
    Ok(())
}

/// Makes the call, and makes up for the ways in which a pbuffer is not the captured surface.
fn invoke(system: &WindowSystem, call: &Call, prepared: &LiveCall) -> Result<u64, Skip> {
    if waits::has_steps(call.cmd) {
        return waits::invoke(call, prepared);
    }
    let surface = call.cmd.is(Traits::RENDER).then(|| system.bound_surface(DRAW)).flatten();
    let Some((Context { state, stands_in_for, .. }, surface)) = system.current.as_deref().zip(surface) else {
        return Ok(prepared.invoke());
    };
    let may_clear = !call.cmd.is(Traits::DRAW) && !state.primitives.is_compiling();
    let invoke = || match surface.format.double_buffered && may_clear {
        true => front::while_clearable(&state.caps, prepared.args(), || prepared.invoke()),
        false => prepared.invoke(),
    };
    Ok(if *stands_in_for == Some(Profile::Es) && !surface.format.srgb { gles::while_linear(invoke) } else { invoke() })
}

/// Readies the handles and window buffers for a call that renders, reads or dispatches, unless it is only compiled.
pub fn prepare_to_execute(executor: &mut Executor, call: &Call, prepared: &LiveCall) -> Result<ClientHandles, Skip> {
    let (keeps_front, context) = (executor.system.keeps_front, executor.system.current_mut()?);
    let (primitives, runs_shaders) = (&context.state.primitives, call.cmd.is(Traits::RENDER | Traits::DISPATCH));
    let executes = !primitives.inside && (!primitives.only_compiles() || call.cmd.is(Traits::NEVER_LISTED));
    if !executes || !runs_shaders && !call.cmd.is(Traits::READS_FRAMEBUFFER) {
        return Ok(ClientHandles::default());
    }
    let reads_handles = runs_shaders && context.group.borrow().handles.any_moved;
    if (keeps_front || reads_handles) && context.can_split_list() {
        return outside_list(executor, |executor| prepare_to_execute(executor, call, prepared))?;
    }
    let in_client_memory = match reads_handles {
        true => handles::translate_inputs(context, &mut executor.client_memory, prepared)?,
        false => ClientHandles::default(),
    };
    window_buffers::prepare(&mut executor.system, &mut executor.diagnostics, call, prepared).map(|()| in_client_memory)
}

/// Capture follows an image from outside GL with an upload of its contents, where it can read them.
fn live_image(system: &WindowSystem, call: &Call, image: u64) -> Result<u64, Skip> {
    match system.image(image) {
        Some(Some(live)) => Ok(live),
        Some(None) if call.cmd == Cmd::glEGLImageTargetTexture2DOES => Err(Skip::Quietly),
        _ => Err(Skip::because(Kind::Unrecorded, "its EGL image comes from outside GL")),
    }
}

/// Takes the error that the call raised, and reports it if the program did not get one.
fn take_error(executor: &mut Executor, call: &Call, prepared: &LiveCall, route: Route) -> Result<u32, Skip> {
    let context = executor.system.current_mut()?;
    if Primitives::follows(call.cmd) {
        context.follow_primitives(prepared.args(), if call.cmd == Cmd::glCallLists { call.data(2) } else { &[] });
    }
    let error = if context.state.primitives.allows_asking() { GL.error() } else { 0 };
    follow_arrays(&mut context.state, call, prepared, route, error);
    if error != 0 {
        executor.report_error(call, error, || _ = prepared.invoke());
    }
    Ok(error)
}

pub fn follow_arrays(state: &mut State, call: &Call, prepared: &LiveCall, route: Route, error: u32) {
    match (route, call.cmd.canonical()) {
        (Route::Plain(_, Some(change), _), _) => {
            state.arrays.follow(change, prepared.args(), error == 0 && state.primitives.allows_asking())
        }
        (_, Cmd::glBindVertexBuffers | Cmd::glVertexArrayVertexBuffers) => {
            state.arrays.binds_buffers(prepared.args(), unbinds_any(call))
        }
        (_, Cmd::glCallList | Cmd::glCallLists) => state.arrays.list_called(),
        _ => {}
    }
}

/// Keeps up with what a call that succeeded has changed, and compares its results with the capture's.
pub fn follow(executor: &mut Executor, call: &Call, prepared: &mut LiveCall, result: u64) -> Result<(), Skip> {
    let (makes_handles, context) = (executor.system.makes_handles, executor.system.current_mut()?);
    if call.cmd.is(Traits::CREATES | Traits::DELETES) {
        follow_names(context, call, prepared, result);
    }
    let mapped = maps::after(context, prepared, result);
    executor.binaries.follow(context, call, prepared, result);
    match call.cmd {
        Cmd::glNewList => compile::begin(context, call.arg(0), call.arg(1))?,
        Cmd::glDeleteLists => context.group.borrow_mut().split_lists.delete(call.arg(0), call.arg(1)),
        _ if makes_handles => handles::follow(context, call, result),
        _ => {}
    }
    if programs::has_steps(call.cmd) || programs::compiles(call.cmd) {
        let object = Live::from_driver(if call.cmd.is(Traits::CREATES) { result } else { prepared.slots[0] });
        let compared =
            programs::has_steps(call.cmd).then(|| programs::follow(context, call, object, executor.link.take()));
        // Asking for the status would make a driver that compiles in the background wait.
        if executor.explains_failures
            && let Some(note) = programs::keep_log(context, call, object)
        {
            executor.notes.add(executor.diagnostics.place, call.cmd, note);
        }
        compared.transpose()?;
    }
    if executor.zeroes_storage && zeroing::allocates(call.cmd) {
        zeroing::zero(&executor.system, prepared.args());
    }
    if routes::checks_framebuffer(call.cmd) && call.result as u32 == GL_FRAMEBUFFER_COMPLETE && result != call.result {
        let reason = format!("it gives {}, where the captured framebuffer was complete", label(result as u32));
        return Err(Skip::Because(Kind::IncompleteFramebuffer, reason));
    }
    // SAFETY: the buffer has just been mapped, and a digest is only taken of a mapping that can be read.
    let mapped =
        mapped.map(|mapping| unsafe { std::slice::from_raw_parts(mapping.address as *const u8, mapping.len as usize) });
    let digest = || Some(wire::digest(mapped.unwrap_or(prepared.output())));
    executor.digests.verify(&mut executor.diagnostics, call.cmd.name(), digest);
    Ok(())
}

/// Whether a call that binds several vertex buffers may leave a binding with none.
fn unbinds_any(call: &Call) -> bool {
    call.cmd.position("buffers").is_none_or(|at| call.data(at).is_empty() || call.elements(at).any(|name| name == 0))
}

fn follow_names(context: &mut Context, call: &Call, prepared: &LiveCall, result: u64) {
    let info = call.cmd.info();
    if let Meaning::Name(class) = info.result.meaning
        && call.result != 0
    {
        context.remember(class, Captured(call.result), Live::from_driver(result));
    }
    for (at, param) in info.params.iter().enumerate() {
        match (param.meaning, param.pass) {
            (Meaning::Name(class), Pass::Out(_)) => {
                for (name, live) in call.elements(at).zip(param.scalar.elements(prepared.output())) {
                    context.remember(class, Captured(name), Live::from_driver(live));
                }
            }
            (Meaning::Name(class), _) if call.cmd.is(Traits::DELETES) => {
                call.elements(at).for_each(|name| context.forget(class, Captured(name)))
            }
            _ => {}
        }
    }
}
