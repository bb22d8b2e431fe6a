//! The hook of every GL command. Each packs its arguments and calls [`intercept`].

mod arguments;
mod client_arrays;
mod digests;
mod pixels;
mod programs;
mod steps;

use std::ffi::c_void;

use glreel_gl_api::{Args, Cmd, Len, Meaning, Pass, Slot, Traits};
use glreel_stream::encode::Encoder;
use glreel_stream::wire;

use crate::context::Context;
use crate::guard::shielded;
use crate::loader::GL;
use crate::thread::{self, Thread};
use crate::{bindings, frames, maps, memory, process};

pub use digests::frame_digest;
pub use pixels::inject_contents;

struct Hooks([*mut c_void; Cmd::COUNT]);

// SAFETY: these are addresses of functions.
unsafe impl Sync for Hooks {}

macro_rules! hooks {
    ($($id:literal $name:ident($($param:ident: $type:ty [$($described:tt)*]),*) -> $result:ty [$($returned:tt)*]
       $rest:tt)*) => {
        $(
            #[unsafe(no_mangle)]
            #[allow(non_snake_case, clippy::unused_unit)]
            unsafe extern "C" fn $name($($param: $type),*) -> $result {
                // SAFETY: these are the program's own arguments for this command.
                Slot::from_slot(unsafe { intercept(Cmd::$name, &[$($param.to_slot()),*]) })
            }
        )*

        static HOOKS: Hooks = Hooks([$($name as *mut c_void),*]);
    };
}

glreel_gl_api::for_all_commands!(hooks);

pub fn hook(cmd: Cmd) -> *mut c_void {
    HOOKS.0[cmd.index()]
}

/// Whether a command needs nothing but its arguments copied.
const fn is_plain(cmd: Cmd) -> bool {
    let (params, mut at) = (cmd.info().params, 0);
    while at < params.len() {
        if !matches!(params[at].pass, Pass::Value | Pass::In(Len::Fixed(_) | Len::Arg(..))) {
            return false;
        }
        at += 1;
    }
    !steps::has_steps(cmd)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Path {
    Plain,
    /// Plain, and it changes a binding.
    Binding,
    Stepped,
}

static PATHS: [Path; Cmd::COUNT] = {
    let (mut paths, mut at) = ([Path::Stepped; Cmd::COUNT], 0);
    while let Some(cmd) = Cmd::from_index(at) {
        if is_plain(cmd) {
            paths[at] = if bindings::changes(cmd) { Path::Binding } else { Path::Plain };
        }
        at += 1;
    }
    paths
};

#[inline(always)]
fn goes_plainly(context: &Context, cmd: Cmd) -> bool {
    let needs_care = context.primitives.inside || context.process.settings.reconcile;
    PATHS[cmd.index()] != Path::Stepped && (!needs_care || cmd.is(Traits::IN_BEGIN))
}

/// Makes the real call, and records it once it has returned.
#[inline(never)]
unsafe fn intercept(cmd: Cmd, slots: &[u64]) -> u64 {
    let (thread, args) = (thread::this(), Args { cmd, slots });
    // SAFETY: the arguments are the program's, and the context is this thread's, used once while it is busy.
    unsafe {
        if thread.busy.replace(true) {
            return GL.invoke(cmd, slots);
        }
        let result = match thread.context().map(|shared| shared.get()) {
            Some(context) if goes_plainly(context, cmd) => plain(thread, context, args),
            Some(context) if context.process.output.is_abandoned() => return after_recording(thread, context, args),
            None if process::current().is_some_and(|process| process.output.is_abandoned()) => {
                return GL.invoke(cmd, slots);
            }
            None => without_context(args),
            Some(context) => steps::intercept(thread, context, args),
        };
        thread.busy.set(false);
        result
    }
}

#[inline(always)]
unsafe fn plain(thread: &Thread, context: &mut Context, args: Args) -> u64 {
    // SAFETY: the arguments are the program's.
    let result = unsafe { GL.invoke(args.cmd, args.slots) };
    let error = if context.primitives.allows_asking() { context.take_error() } else { 0 };
    context.call.clear();
    // SAFETY: the call succeeded.
    if error != 0 || !unsafe { encode_plain(context, args, result) } {
        shielded(|| arguments::encode(context, args, result, error));
    }
    context.process.output.append(thread, [context.call.bytes()]);
    if PATHS[args.cmd.index()] == Path::Binding && (error == 0 || args.cmd.is(Traits::PARTIAL)) {
        bindings::follow(context, args);
    }
    result
}

/// False where an array needs more care: it crosses into a page that GL may not have read, or was not read at all.
#[inline(always)]
unsafe fn encode_plain(context: &mut Context, args: Args, result: u64) -> bool {
    let (call, info) = (&mut context.call, args.cmd.info());
    let mut ignored = false;
    call.begin_call(args.cmd, 0, false);
    for (param, &slot) in info.params.iter().zip(args.slots) {
        let elements = match param.pass {
            Pass::In(Len::Fixed(count)) => count.into(),
            Pass::In(Len::Arg(count, times)) => args.at::<u64>(count).saturating_mul(times.into()),
            _ => {
                ignored |= param.meaning == Meaning::Location && slot as i32 == -1;
                call.value(param, slot);
                continue;
            }
        };
        let len = elements.saturating_mul(param.scalar.size() as u64);
        if ignored || slot == 0 || len > memory::PAGE - slot % memory::PAGE {
            return false;
        }
        // SAFETY: GL read the start of the array, and all of it lies in that page.
        call.data(unsafe { memory::slice(slot, len) }, &mut &context.process.output);
    }
    call.value(&info.result, result);
    call.end()
}

/// Leaves the thread busy for good, so that its hooks only forward, once the program has had the error that we hold.
#[cold]
unsafe fn after_recording(thread: &Thread, context: &mut Context, args: Args) -> u64 {
    shielded(|| maps::stop_watching(context));
    // SAFETY: the arguments are the program's.
    let mut result = unsafe { GL.invoke(args.cmd, args.slots) };
    if args.cmd == Cmd::glGetError && context.pending_error != 0 {
        result = std::mem::take(&mut context.pending_error).into();
    }
    thread.busy.set(context.pending_error == 0);
    result
}

/// Such a call does nothing. It is kept, because it is a common bug and the sign of a context that we missed.
#[cold]
unsafe fn without_context(args: Args) -> u64 {
    // SAFETY: the arguments are the program's.
    let result = unsafe { GL.invoke(args.cmd, args.slots) };
    shielded(|| {
        let Some(process) = process::for_call() else { return };
        let mut call = Encoder::default();
        arguments::encode_failed(&mut call, args, result, wire::NO_CONTEXT);
        process.output.append_here(call.bytes());
        frames::called(process, args.cmd);
        crate::window::check_for_unseen_context(process, args.cmd);
    });
    result
}
