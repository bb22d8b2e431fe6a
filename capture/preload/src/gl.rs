//! The hook of every GL command. Each packs its arguments and calls [`intercept`].

mod arguments;
mod client_arrays;
pub mod debug_output;
mod digests;
pub mod external;
mod mirrored;
mod pixels;
mod programs;
mod steps;

use std::ffi::c_void;
use std::mem::transmute;

use glreel_gl_api::{Args, Class, Cmd, Len, Meaning, Pass, Scalar, Slot, Traits};
use glreel_stream::encode::{Encoder, Layout};
use glreel_stream::wire;

use crate::context::Context;
use crate::guard::shielded;
use crate::loader::GL;
use crate::thread::{self, Thread};
use crate::{bindings, frames, memory, process};

pub use digests::{frame_digest, has_become};
pub use mirrored::Mirrored;

struct Hooks([*mut c_void; Cmd::COUNT]);

// SAFETY: these are addresses of functions.
unsafe impl Sync for Hooks {}

macro_rules! hooks {
    ($($name:ident($($param:ident: $type:ty),*) -> $result:ty;)*) => {
        $(
            #[unsafe(no_mangle)]
            #[allow(non_snake_case, clippy::unused_unit, clippy::let_unit_value)]
            unsafe extern "system-unwind" fn $name($($param: $type),*) -> $result {
                let slots = [$($param.to_slot()),*];
                // SAFETY: these are the program's own arguments for this command, and this is its signature.
                Slot::from_slot(unsafe {
                    if const { is_common(Cmd::$name) } {
                        let real = |function| transmute::<*mut c_void, unsafe extern "system" fn($($type),*) -> $result>(function)($($param),*);
                        common(Cmd::$name, const { Plain::of(Cmd::$name) }, &slots, |function| _ = real(function))
                    } else {
                        intercept(Cmd::$name, &slots)
                    }
                })
            }
        )*

        static HOOKS: Hooks = Hooks([$($name as *mut c_void),*]);
    };
}

include!("generated/hooks.rs");

pub fn hook(cmd: Cmd) -> *mut c_void {
    HOOKS.0[cmd.index()]
}

/// The names of a class in the last argument of a call that has any.
pub fn names_in(args: Args, class: Class) -> Vec<u32> {
    let mut params = args.cmd.info().params.iter().zip(args.slots);
    let Some((param, &slot)) = params.rfind(|(param, _)| param.meaning == Meaning::Name(class)) else {
        return Vec::new();
    };
    if !param.is_pointer() {
        return vec![slot as u32];
    }
    let count = args.any::<i32>(&["n", "count"]).unwrap_or(0).max(0) as u64;
    Scalar::U32
        .elements(memory::checked(args.slots, slot, count * 4).unwrap_or_default())
        .map(|name| name as u32)
        .collect()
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

/// All that a plain call needs to know of its command, in one place.
#[derive(Clone, Copy)]
struct Plain {
    layout: Option<Layout>,
    /// Its canonical command, if it changes a binding.
    binder: Option<Cmd>,
    is_allowed_in_begin: bool,
}

impl Plain {
    const fn of(cmd: Cmd) -> Option<Self> {
        let binder = if bindings::changes(cmd) { Some(cmd.canonical()) } else { None };
        let is_allowed_in_begin = cmd.is(Traits::IN_BEGIN);
        if is_plain(cmd) { Some(Self { layout: Layout::of(cmd), binder, is_allowed_in_begin }) } else { None }
    }

    #[inline(always)]
    fn suits(&self, context: &Context) -> bool {
        self.is_allowed_in_begin || !(context.primitives.inside | context.checks_bindings)
    }
}

static PLAIN: [Option<Plain>; Cmd::COUNT] = {
    let (mut plain, mut at) = ([None; Cmd::COUNT], 0);
    while let Some(cmd) = Cmd::from_index(at) {
        (plain[at], at) = (Plain::of(cmd), at + 1);
    }
    plain
};

/// Whether a command's hook gets a copy of the plain path, made for its layout. A name that ends in a vendor's initials
/// is seldom called, and would only make the library larger.
const fn is_common(cmd: Cmd) -> bool {
    matches!(Plain::of(cmd), Some(Plain { layout: Some(_), .. }))
        && !matches!(cmd.name().as_bytes(), [.., b'A'..=b'Z', b'A'..=b'Z'])
}

/// [`intercept`] for a command that [`is_common`]. `real` calls the driver's function.
#[inline(always)]
unsafe fn common(cmd: Cmd, command: Option<Plain>, slots: &[u64], real: impl FnOnce(*mut c_void)) -> u64 {
    let (thread, function) = (thread::this(), GL.function(cmd));
    // SAFETY: as in `intercept`.
    unsafe {
        let context = thread.context().filter(|_| !thread.busy.get() && !function.is_null()).map(|shared| shared.get());
        let Some((context, command)) = context.zip(command).filter(|(context, command)| command.suits(context)) else {
            return intercept(cmd, slots);
        };
        thread.busy.set(true);
        real(function);
        record_plain(thread, context, &command, Args { cmd, slots }, 0);
    }
    debug_output::leave(thread);
    0
}

/// Makes the real call, and records it once it has returned.
#[inline(never)]
unsafe fn intercept(cmd: Cmd, slots: &[u64]) -> u64 {
    let (thread, args) = (thread::this(), Args { cmd, slots });
    // SAFETY: the arguments are the program's, and the context is this thread's, used once while it is busy.
    unsafe {
        if thread.is_in_hook() {
            return GL.invoke(cmd, slots);
        }
        thread.busy.set(true);
        let result = match thread.context().map(|shared| shared.get()) {
            Some(context) => match PLAIN[cmd.index()].as_ref().filter(|command| command.suits(context)) {
                Some(command) => {
                    let result = GL.invoke(cmd, slots);
                    record_plain(thread, context, command, args, result);
                    result
                }
                None if context.process.is_over() => return after_recording(thread, context, args),
                None => steps::intercept(thread, context, args),
            },
            None if process::current().is_some_and(|process| process.is_over()) => {
                thread.only_forwards.set(true);
                return GL.invoke(cmd, slots);
            }
            None => without_context(args),
        };
        debug_output::leave(thread);
        result
    }
}

#[inline(always)]
unsafe fn record_plain(thread: &Thread, context: &mut Context, command: &Plain, args: Args, result: u64) {
    let error = if context.primitives.allows_asking() { context.take_error() } else { 0 };
    let layout = command.layout.as_ref().filter(|_| error == 0);
    // SAFETY: the call succeeded.
    match layout.and_then(|layout| Some((layout, unsafe { array(context, layout, args) }?))) {
        // SAFETY: the layout is that of its command.
        Some((layout, array)) => unsafe { context.process.output.append_call(thread, layout, args.slots, array) },
        None => record_with_care(thread, context, args, result, error),
    }
    if let Some(cmd) = command.binder
        && (error == 0 || cmd.is(Traits::PARTIAL))
    {
        bindings::follow(context, Args { cmd, ..args });
    }
}

#[inline(never)]
fn record_with_care(thread: &Thread, context: &mut Context, args: Args, result: u64, error: u32) {
    context.call.clear();
    shielded(|| arguments::encode(context, args, result, error));
    context.process.output.append(thread, [context.call.bytes()]);
}

/// The array of a call that succeeded. `None` where it crosses into a page that GL may not have read, or was not read.
#[inline(always)]
unsafe fn array<'a>(context: &Context, layout: &Layout, args: Args) -> Option<&'a [u8]> {
    if !layout.has_array() {
        return Some(&[]);
    }
    let ((count, len), &address) = (layout.array_size(args.slots)?, args.slots.last()?);
    // GL reads no more uniforms than the array has, but it does read one whole.
    let was_read =
        count == 1 && context.primitives.allows_asking() || len as u64 <= memory::PAGE - address % memory::PAGE;
    // SAFETY: GL read all of it, or else the start of the one page that it lies in.
    (was_read && address != 0).then(|| unsafe { memory::slice(address, len as u64) })
}

/// Leaves the thread busy for good, so that its hooks only forward, once the program has had the error that we hold.
#[cold]
unsafe fn after_recording(thread: &Thread, context: &mut Context, args: Args) -> u64 {
    // SAFETY: the arguments are the program's.
    let mut result = unsafe { GL.invoke(args.cmd, args.slots) };
    if args.cmd == Cmd::glGetError && context.pending_error != 0 {
        result = std::mem::take(&mut context.pending_error).into();
    }
    let is_done = context.pending_error == 0;
    debug_output::leave(thread);
    thread.busy.set(is_done);
    thread.only_forwards.set(is_done);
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
