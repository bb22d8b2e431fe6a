//! Hears what the driver says of one call, through `GL_KHR_debug`. Debug output is on only for that call.

use std::cell::RefCell;
use std::ffi::{CStr, c_char};

use glreel_gl_api::{Cmd, caps::Caps, dispatch::GL, enums::*};

const SWITCHES: [u32; 2] = [GL_DEBUG_OUTPUT, GL_DEBUG_OUTPUT_SYNCHRONOUS];

thread_local! {
    static HEARD: RefCell<Option<String>> = const { RefCell::new(None) };
}

extern "system" fn on_message(_: u32, kind: u32, _: u32, _: u32, _: i32, text: *const c_char, _: usize) {
    if kind == GL_DEBUG_TYPE_ERROR && !text.is_null() {
        // SAFETY: GL terminates the text.
        let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
        HEARD.with_borrow_mut(|heard| _ = heard.get_or_insert_with(|| text.trim().to_owned()));
    }
}

pub fn is_supported(caps: &Caps) -> bool {
    caps.since(43, 32, &["GL_KHR_debug"])
}

/// Gives the first error message that `call`, which is one of `cmd`, causes. The context must have debug output, and
/// take calls of our own.
pub fn listen<T>(caps: &Caps, cmd: Cmd, call: impl FnOnce() -> T) -> (T, Option<String>) {
    // SAFETY: each pointer below is null, a terminated string, or a callback of the right signature.
    let invoke = |cmd, slots: &[u64]| _ = unsafe { GL.invoke(caps.spelling(cmd).unwrap_or(cmd), slots) };
    // The program's message filters belong to its debug group, so a group of our own leaves them as they are.
    let has_group = !matches!(cmd.canonical(), Cmd::glPushDebugGroup | Cmd::glPopDebugGroup)
        && GL.integer(GL_DEBUG_GROUP_STACK_DEPTH) < GL.integer(GL_MAX_DEBUG_GROUP_STACK_DEPTH);
    if has_group {
        invoke(Cmd::glPushDebugGroup, &[GL_DEBUG_SOURCE_THIRD_PARTY.into(), 0, 6, c"glreel".as_ptr() as u64]);
        invoke(Cmd::glDebugMessageControl, &[GL_DONT_CARE, GL_DEBUG_TYPE_ERROR, GL_DONT_CARE, 0, 0, 1].map(u64::from));
    }
    let were_off = SWITCHES.map(|switch| (!GL.is_enabled(switch)).then_some(switch));
    // The program's own callback is never installed in a replay, so there is none to put back.
    invoke(Cmd::glDebugMessageCallback, &[on_message as *const () as u64, 0]);
    were_off.iter().flatten().for_each(|&switch| _ = GL.call(Cmd::glEnable, &[switch]));
    let result = call();
    were_off.iter().flatten().for_each(|&switch| _ = GL.call(Cmd::glDisable, &[switch]));
    invoke(Cmd::glDebugMessageCallback, &[0, 0]);
    if has_group {
        invoke(Cmd::glPopDebugGroup, &[]);
    }
    (result, HEARD.take().filter(|message| !message.is_empty()))
}
