//! The hook of every GL command.
//!
//! Most hooks only pass their arguments on to [`intercept`]. Those that programs call in bulk, which `xtask/rules.txt`
//! lists, each get a copy of the plain path that is made for their layout.

pub mod unknown;
#[macro_use]
pub mod window_system;

use std::{ffi::c_void, mem::transmute};

use glreel_gl_api::{Args, Cmd, Len, Pass, Slot, Traits, bindings::Tracker};
use glreel_stream::encode::{Encoder, Layout};
use glreel_stream::wire;

use crate::context::{self, Context};
use crate::guard::shielded;
use crate::platform::{FUNCTIONS, keep_last_error};
use crate::process::{self, PerProcess};
use crate::record::{arguments, bindings, debug_output, error_listener, steps, window};
use crate::thread::{self, Thread};
use crate::{frames, memory, mode, mode::Mode, pause};

struct Hooks([*mut c_void; Cmd::COUNT]);

// SAFETY: these are addresses of functions.
unsafe impl Sync for Hooks {}

/// Declares the function that puts the arguments of one signature into slots.
macro_rules! packer {
    ($name:ident($($param:ident: $type:ty),*) -> $result:ty) => {
        #[inline(never)]
        #[allow(non_snake_case, clippy::unused_unit, clippy::too_many_arguments)]
        unsafe fn $name($($param: $type,)* cmd: Cmd) -> $result {
            // SAFETY: a hook passes the program's own arguments for the command.
            Slot::from_slot(unsafe { intercept(cmd, &[$($param.to_slot()),*]) })
        }
    };
}

/// Declares the same for a command that has its own copy of the plain path.
macro_rules! inlined_path {
    ($name:ident($($param:ident: $type:ty),*) $cmd:ident) => {
        #[inline(always)]
        #[allow(non_snake_case)]
        unsafe fn $name($($param: $type,)* cmd: Cmd) {
            const PLAIN: PlainCall = PlainCall::of(Cmd::$cmd).expect("only a plain command's hook can be inlined");
            // SAFETY: a hook passes the program's own arguments for this command, and this is its signature.
            unsafe {
                let real = |function| transmute::<*mut c_void, unsafe extern "system" fn($($type),*)>(function)($($param),*);
                intercept_inline(cmd, PLAIN, &[$($param.to_slot()),*], real);
            }
        }
    };
}

macro_rules! gl_hook {
    ($name:ident($($param:ident: $type:ty),*) -> $result:ty = $body:ident) => {
        #[unsafe(no_mangle)]
        #[allow(non_snake_case, clippy::unused_unit)]
        unsafe extern "system-unwind" fn $name($($param: $type),*) -> $result {
            // SAFETY: these are the program's own arguments for this command.
            unsafe { $body($($param,)* Cmd::$name) }
        }
    };
}

macro_rules! gl_hooks {
    ($($packer:ident $params:tt -> $result:tt [$($name:ident)*])*; $($path:ident $own:tt -> () [$hot:ident])*) => {
        $(packer!($packer $params -> $result); $(gl_hook!($name $params -> $result = $packer);)*)*
        $(inlined_path!($path $own $hot); gl_hook!($hot $own -> () = $path);)*

        static HOOKS: Hooks = {
            let mut hooks = [std::ptr::null_mut(); Cmd::COUNT];
            $($(hooks[Cmd::$name.index()] = $name as *mut c_void;)*)*
            $(hooks[Cmd::$hot.index()] = $hot as *mut c_void;)*
            Hooks(hooks)
        };
    };
}

include!("generated/hooks.rs");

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

/// All that a plain call needs to know of its command, in one place.
#[derive(Clone, Copy)]
struct PlainCall {
    layout: Option<Layout>,
    /// The canonical command, if the call changes a binding.
    binder: Option<Cmd>,
    is_allowed_in_begin: bool,
    takes_state_name: bool,
    leaves_only_contents: bool,
    /// Whether a capture of chosen frames has more to do than record it.
    is_watched: bool,
}

impl PlainCall {
    const fn of(cmd: Cmd) -> Option<Self> {
        let binder = if Tracker::follows(cmd) { Some(cmd.canonical()) } else { None };
        let (is_allowed_in_begin, takes_state_name) = (cmd.is(Traits::IN_BEGIN), error_listener::takes_state_name(cmd));
        if is_plain(cmd) {
            let (leaves_only_contents, is_watched) = (mode::leaves_only_contents(cmd), pause::watches(cmd));
            let layout = Layout::of(cmd);
            Some(Self { layout, binder, is_allowed_in_begin, takes_state_name, leaves_only_contents, is_watched })
        } else {
            None
        }
    }

    #[inline(always)]
    fn suits(&self, context: &Context, slots: &[u64]) -> bool {
        (self.is_allowed_in_begin || !(context.primitives.inside | context.checks_bindings))
            && !(self.takes_state_name && error_listener::names_our_state(slots))
    }
}

/// [`PlainCall::of`] every command. Working that out takes the compiler seconds, and a program a fraction of a millisecond.
struct PlainCalls(Box<[Option<PlainCall>]>);

impl Default for PlainCalls {
    fn default() -> Self {
        Self(Cmd::all().map(PlainCall::of).collect())
    }
}

static PLAIN_CALLS: PerProcess<PlainCalls> = PerProcess::new();

unsafe fn forward(cmd: Cmd, slots: &[u64]) -> u64 {
    // SAFETY: passed on from the caller.
    unsafe { context::current().map_or(&FUNCTIONS, |entry| entry.gl).invoke(cmd, slots) }
}

/// [`intercept`] for a plain command that returns nothing. `real` calls the driver's function.
#[inline(always)]
unsafe fn intercept_inline(cmd: Cmd, command: PlainCall, slots: &[u64], real: impl FnOnce(*mut c_void)) {
    let thread = thread::this();
    // SAFETY: as in `call_and_record`.
    unsafe {
        if let Some(entry) = context::current().filter(|_| !thread.busy.get())
            && let (mode, context) = (entry.activity.begin_call(), entry.get())
            && !mode.intersects(if command.is_watched { Mode::CHOOSING } else { Mode::STOPPING })
            && command.suits(context, slots)
            && let Some(function) = context.gl.known_function(cmd)
        {
            thread.busy.set(true);
            call_plain(thread, context, mode, &command, Args { cmd, slots }, || (real(function), 0).1);
            entry.activity.end_call();
            return debug_output::leave(thread);
        }
        intercept(cmd, slots);
    }
}

/// Records a call, unless the driver makes it from within another hook.
///
/// This function's stack frame must stay small, even unoptimised. A large one could lie across an abandoned mark without
/// overwriting it, and [`Thread::is_in_hook`] would then take the mark for a live one.
#[inline(never)]
unsafe fn intercept(cmd: Cmd, slots: &[u64]) -> u64 {
    let (thread, _last_error) = (thread::this(), keep_last_error());
    // SAFETY: the arguments are the program's.
    unsafe { if thread.is_in_hook() { forward(cmd, slots) } else { call_and_record(thread, cmd, slots) } }
}

/// Makes the real call, and records it once it has returned.
unsafe fn call_and_record(thread: &Thread, cmd: Cmd, slots: &[u64]) -> u64 {
    let args = Args { cmd, slots };
    // SAFETY: the arguments are the program's, and the context is this thread's, used once while it is busy.
    unsafe {
        thread.busy.set(true);
        let result = match context::current() {
            Some(entry) => {
                let is_choosing = !entry.activity.begin_call().is_empty();
                let turn = is_choosing.then(|| shielded(|| pause::before_call(entry, args))).flatten();
                let context = entry.get();
                let plain = PLAIN_CALLS.get(context.process).0[cmd.index()].as_ref();
                let result = match plain.filter(|command| command.suits(context, slots)) {
                    Some(command) => {
                        let gl = context.gl;
                        call_plain(thread, context, mode::get(), command, args, || gl.invoke(cmd, slots))
                    }
                    None if context.process.is_over() => {
                        drop(turn);
                        return after_recording(thread, context, args);
                    }
                    None => steps::intercept(thread, context, args),
                };
                turn.map(|turn| shielded(|| pause::after_call(entry, args, turn)));
                entry.activity.end_call();
                result
            }
            None if process::current().is_some_and(|process| process.is_over()) => {
                thread.only_forwards.set(true);
                return FUNCTIONS.invoke(cmd, slots);
            }
            None => without_context(args),
        };
        debug_output::leave(thread);
        result
    }
}

/// Makes the real call of a plain command, and records it unless it is left out.
#[inline(always)]
unsafe fn call_plain(
    thread: &Thread,
    context: &mut Context,
    mode: Mode,
    command: &PlainCall,
    args: Args,
    real: impl FnOnce() -> u64,
) -> u64 {
    if command.leaves_only_contents && context.skips(mode) {
        context.skip();
        return real();
    }
    context.catch_up(thread);
    let result = real();
    // SAFETY: the arguments are the program's.
    unsafe { record_plain(thread, context, command, args, result) };
    result
}

/// Unoptimised, a copy of this in each inlined hook would make the library ten times as large.
#[cfg_attr(optimized, inline(always))]
unsafe fn record_plain(thread: &Thread, context: &mut Context, command: &PlainCall, args: Args, result: u64) {
    let error = if context.primitives.allows_asking() { context.take_heard_error(thread) } else { 0 };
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
    error_listener::stop(context);
    // SAFETY: the arguments are the program's.
    let mut result = unsafe { context.gl.invoke(args.cmd, args.slots) };
    if args.cmd == Cmd::glGetError && context.pending_error != 0 {
        result = std::mem::take(&mut context.pending_error).into();
    }
    let is_done = context.pending_error == 0;
    debug_output::leave(thread);
    thread.busy.set(is_done);
    thread.only_forwards.set(is_done);
    result
}

/// A call with no context does nothing. It is recorded, because it is a common bug and the sign of a context that we missed.
#[cold]
unsafe fn without_context(args: Args) -> u64 {
    // SAFETY: the arguments are the program's.
    let result = unsafe { FUNCTIONS.invoke(args.cmd, args.slots) };
    shielded(|| {
        let Some(process) = process::for_call() else { return };
        let mut call = Encoder::default();
        arguments::encode_failed(&mut call, args, result, wire::NO_CONTEXT);
        process.output.append_here(call.bytes());
        frames::called(process, args.cmd);
        window::check_for_unseen_context(process, &FUNCTIONS, args.cmd);
        pause::if_due(process, None);
    });
    result
}
