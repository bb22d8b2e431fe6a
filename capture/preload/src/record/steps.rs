//! The calls that need something done before or after them.

use std::sync::atomic::Ordering::Relaxed;

use glreel_gl_api::bindings::Tracker;
use glreel_gl_api::buffers::{MapRole, Mapping};
use glreel_gl_api::{Args, Cmd, Pass, Traits, dispatch::GL, enums::*, frame, len, primitives::Primitives};
use glreel_stream::event::Event;

use super::window::{drawing, frame_end, registry};
use super::{
    arguments, bindings, client_arrays, debug_output, digests, error_listener, external, maps, programs, widening,
};
use crate::{context::Context, frames, guard::shielded, memory, mode, sync::lock, thread::Thread};

const CHANGES_NAMES: Traits = Traits::CREATES.union(Traits::DELETES);

pub const fn has_steps(cmd: Cmd) -> bool {
    cmd.is(CHANGES_NAMES)
        || Primitives::follows(cmd)
        || widening::has_narrow_offsets(cmd)
        || error_listener::is_debug_command(cmd)
        || maps::has_steps(cmd)
        || external::copies(cmd)
        || programs::links(cmd)
        || frame::selects_color_buffer(cmd)
        || drawing::sets_viewport(cmd)
        || matches!(cmd.canonical(), Cmd::glGetError | Cmd::glClientWaitSync | Cmd::glEGLImageTargetTexture2DOES)
}

/// Whether a call is left out while waiting. The answers to some questions have to be changed, and so those are not.
fn is_left_out(cmd: Cmd) -> bool {
    let has_own_answer = || has_steps(cmd) || cmd.canonical() == Cmd::glGetPointerv;
    mode::leaves_only_contents(cmd) && !(cmd.is(Traits::QUERY) && has_own_answer())
}

/// # Safety
/// The arguments are the program's.
pub unsafe fn intercept(thread: &Thread, context: &mut Context, args: Args) -> u64 {
    let process = context.process;
    if args.cmd == Cmd::glGetError {
        let result = get_error(context, context.gl.error()).into();
        if context.skips(mode::get()) {
            context.skipped += 1;
        } else {
            shielded(|| arguments::encode(context, args, result, 0));
            process.output.append(thread, [context.call.bytes()]);
        }
        return result;
    }
    let _order = args.cmd.is(CHANGES_NAMES).then(|| lock(&process.names));
    let (real_slots, widened) = (args.slots, widening::Widened::of(args));
    let args = widened.as_ref().map_or(args, |widened| Args { slots: &widened.slots, ..args });
    if args.cmd.is(Traits::CREATES) || args.cmd == Cmd::glNewList {
        context.group.has_made_names.store(true, Relaxed);
    }
    let was_inside = context.primitives.inside;
    if !was_inside {
        shielded(|| before(context, args));
    }
    if context.skips(mode::get()) && is_left_out(args.cmd) {
        context.skip();
        // SAFETY: passed on from the caller.
        let result = unsafe { context.gl.invoke(args.cmd, real_slots) };
        if args.cmd.is(Traits::RENDER) && !was_inside {
            shielded(|| (drawing::after_rendering(context), maps::follow_up(context, args)));
        }
        return result;
    }
    context.catch_up(thread);
    let callback = debug_output::substitute(context, args);
    // SAFETY: passed on from the caller, and our callback has the signature of the program's.
    let mut result = unsafe { context.gl.invoke(args.cmd, callback.as_ref().map_or(real_slots, |slots| slots)) };
    shielded(|| {
        let error = outcome(context, args, was_inside);
        if args.cmd.is(Traits::RENDER) && !context.primitives.inside {
            drawing::after_rendering(context);
        }
        if !context.primitives.inside && (error == 0 || args.cmd.is(Traits::PARTIAL)) {
            result = maps::after(context, args, result);
            debug_output::answer(context, args);
        }
        let complete = arguments::encode(context, args, result, error);
        if error == 0 && complete {
            annotate(context, args, result);
        }
        process.output.append(thread, [context.notes.records.bytes(), context.call.bytes()]);
        context.notes.records.clear();
        if Tracker::follows(args.cmd) && (error == 0 || args.cmd.is(Traits::PARTIAL)) {
            bindings::follow_any(context, args);
        }
        bindings::after(context, args.cmd);
        if error == 0 && !context.primitives.inside {
            follow_up(context, args);
        }
        frames::called(process, args.cmd);
    });
    result
}

/// What the program's `glGetError` returns, when the driver's returned `error`.
fn get_error(context: &mut Context, error: u32) -> u32 {
    // Between glBegin and glEnd the driver returns 0. Anything else means that the glBegin failed.
    context.primitives.inside &= error == 0;
    match context.pending_error {
        0 => error,
        _ if context.primitives.inside => 0,
        _ => std::mem::take(&mut context.pending_error),
    }
}

fn before(context: &mut Context, args: Args) {
    error_listener::before(context, args);
    bindings::before(context, args.cmd);
    if args.cmd.is(Traits::RENDER) {
        drawing::before_rendering(context, args);
    } else if drawing::sets_viewport(args.cmd) {
        context.surfaces.viewport_set(args);
    } else if args.cmd.canonical() == Cmd::glEGLImageTargetTexture2DOES {
        registry::note_image(context.process, args.slots[1]);
    }
    if args.cmd == Cmd::glBegin && !context.skips(mode::get()) {
        client_arrays::find_enabled(context);
    }
    external::before(context, args);
    maps::before(context, args);
}

/// The error that a call raised, as far as can be known.
fn outcome(context: &mut Context, args: Args, was_inside: bool) -> u32 {
    if was_inside && !args.cmd.is(Traits::IN_BEGIN) {
        // If we are right, the call raised the very error that asking does. An answer means that the glBegin failed.
        // While a list is compiled, the driver may not be inside yet, and would answer with the call's own error.
        context.primitives.inside = context.primitives.is_compiling() || context.take_error() == 0;
        return if context.primitives.inside { GL_INVALID_OPERATION } else { 0 };
    }
    let (primitives, group) = (&mut context.primitives, &context.group);
    let names = || {
        let size = len::type_size(args.at(1u8)).unwrap_or(0) * args.at::<i32>(0u8).max(0) as u64;
        memory::checked(args.slots, args.slots[2], size).unwrap_or_default()
    };
    primitives.executed(args, names, || lock(&group.lists));
    let error = if context.primitives.allows_asking() { context.take_error() } else { 0 };
    if error == 0 || args.cmd == Cmd::glEndList {
        context.primitives.succeeded(args, || lock(&context.group.lists));
    }
    error
}

/// Adds the notes that go before a call that succeeded.
fn annotate(context: &mut Context, args: Args, result: u64) {
    if args.cmd.is(Traits::DRAW) {
        return client_arrays::record(context, args);
    }
    if context.primitives.inside {
        return;
    }
    if args.cmd.info().params.last().is_some_and(|param| param.pass == Pass::Vertices) {
        client_arrays::pointed(context, args);
    } else if programs::links(args.cmd) {
        programs::describe(context, args, result);
    } else if frame::selects_color_buffer(args.cmd) {
        note_front_buffer(context, args);
    }
    let maps = MapRole::of(args.cmd) == Some(MapRole::Map) && result != 0;
    let mapping = maps.then(|| Mapping::of(&GL, args, result));
    digests::note(context, args, mapping);
}

/// Adds the records that go after a call that succeeded.
fn follow_up(context: &mut Context, args: Args) {
    if args.cmd.canonical() == Cmd::glEGLImageTargetTexture2DOES
        && registry::of(context.process).is_foreign_image(args.slots[1])
    {
        external::attached(context, args.cmd.name(), args.at(0u8));
    }
    if matches!(args.cmd, Cmd::glFlush | Cmd::glFinish) {
        frame_end::flushed(context);
    }
    maps::follow_up(context, args);
}

/// A replay keeps a front buffer only for a program that uses one, and must know that from the start.
fn note_front_buffer(context: &mut Context, args: Args) {
    let (last, param) = (args.slots.len() - 1, args.cmd.info().params.last().expect("it has a buffer"));
    let is_front = |buffer| frame::is_front(buffer as u32);
    let front = match param.is_pointer() {
        true => memory::checked(args.slots, args.slots[last], args.slots[last - 1] * 4)
            .is_some_and(|list| param.scalar.elements(list).any(is_front)),
        false => is_front(args.slots[last]),
    };
    context.group.lists_select_front.fetch_or(front && context.primitives.is_compiling(), Relaxed);
    if front && !context.process.front_buffer_used.swap(true, Relaxed) {
        context.notes.records.event(None, &Event::FrontBufferUsed);
    }
}
