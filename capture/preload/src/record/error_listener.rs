//! Hears of errors through the driver's debug output, so that a plain call needs no `glGetError` after it. Where each
//! call into the driver is slow, asking would double a program's time.
//!
//! A driver need not send messages in an ordinary context, so one error is raised to see that it does. The program never
//! notices: before its first call that has to do with debug output, all is put back and every call is asked about again.

use std::ffi::c_char;

use glreel_gl_api::{Args, Cmd, Meaning, enums::*};

use crate::debug_callback::DebugCallback;
use crate::{context::Context, platform::GL_CALLS_ARE_SLOW, thread};

const SWITCHES: [u32; 2] = [GL_DEBUG_OUTPUT, GL_DEBUG_OUTPUT_SYNCHRONOUS];

extern "system" fn on_message(_: u32, kind: u32, _: u32, _: u32, _: i32, _: *const c_char, _: usize) {
    if kind == GL_DEBUG_TYPE_ERROR {
        thread::this().has_heard_error.set(true);
    }
}

fn switch(context: &mut Context, is_on: bool) {
    let callback = if is_on { on_message as *const () as u64 } else { 0 };
    // SAFETY: the callback has the signature that it needs.
    unsafe { context.gl.invoke(Cmd::glDebugMessageCallback, &[callback, 0]) };
    SWITCHES
        .iter()
        .for_each(|&switch| _ = context.gl.call(if is_on { Cmd::glEnable } else { Cmd::glDisable }, &[switch]));
    context.listens_for_errors = is_on;
    // Wine leaves a callback of its own in place of none, which the program must not find either.
    context.debug_callback = Some(DebugCallback { function: 0, parameter: 0, is_amd: false });
}

/// Begins to listen in a new context, if its driver tells of errors.
pub fn start(context: &mut Context) {
    // A debug context's messages are the program's, and in one with no errors the test would be undefined.
    let special = (GL_CONTEXT_FLAG_DEBUG_BIT | GL_CONTEXT_FLAG_NO_ERROR_BIT) as i32;
    let has_messages = !context.caps.es && context.caps.version >= 30 && context.caps.since(43, 32, &["GL_KHR_debug"]);
    if GL_CALLS_ARE_SLOW && has_messages && context.gl.integer(GL_CONTEXT_FLAGS) & special == 0 {
        context.quietly(|context| {
            switch(context, true);
            thread::this().has_heard_error.set(false);
            context.gl.call(Cmd::glEnable, &[GL_NONE]);
            if !thread::this().has_heard_error.replace(false) {
                switch(context, false);
            }
        });
    }
}

pub const fn is_debug_command(cmd: Cmd) -> bool {
    GL_CALLS_ARE_SLOW
        && matches!(
            cmd.canonical(),
            Cmd::glDebugMessageCallback
                | Cmd::glDebugMessageControl
                | Cmd::glDebugMessageInsert
                | Cmd::glGetDebugMessageLog
                | Cmd::glDebugMessageEnableAMD
                | Cmd::glDebugMessageInsertAMD
                | Cmd::glGetDebugMessageLogAMD
        )
}

/// Whether a command's first argument may be one that [`names_our_state`].
pub const fn takes_state_name(cmd: Cmd) -> bool {
    GL_CALLS_ARE_SLOW
        && matches!(cmd.info().params, [first, ..] if matches!(first.meaning, Meaning::Enum(_)))
        && (matches!(cmd, Cmd::glEnable | Cmd::glDisable) || cmd.is(glreel_gl_api::Traits::QUERY))
}

#[inline(always)]
pub fn names_our_state(slots: &[u64]) -> bool {
    let name = slots.first().map_or(GL_NONE, |&slot| slot as u32);
    SWITCHES.contains(&name) || matches!(name, GL_DEBUG_CALLBACK_FUNCTION | GL_DEBUG_CALLBACK_USER_PARAM)
}

pub fn stop(context: &mut Context) {
    if context.listens_for_errors && !context.primitives.inside && !context.primitives.is_compiling() {
        context.quietly(|context| switch(context, false));
    }
}

/// Stops listening before a call that would show it.
pub fn before(context: &mut Context, args: Args) {
    if is_debug_command(args.cmd) || takes_state_name(args.cmd) && names_our_state(args.slots) {
        stop(context);
    }
}
