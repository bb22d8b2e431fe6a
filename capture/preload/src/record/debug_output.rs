//! Calls the program's debug callback as the last step of a hook, and not from within the driver.
//!
//! The call is recorded by then and no lock is held, so a callback may throw or `longjmp`, and its own GL calls are
//! recorded like any others. It still runs before the GL function returns, and never hears of our own calls.

use std::ffi::{CStr, c_char};
use std::sync::Mutex;

use glreel_gl_api::{Args, Cmd, enums::*};

use crate::context::{self, Context};
use crate::debug_callback::{DebugCallback, DebugMessage};
use crate::sync::lock;
use crate::thread::{self, Thread};

/// # Safety
/// The text is terminated.
unsafe fn receive(callback: &'static DebugCallback, numbers: [u32; 4], len: i32, text: *const c_char) {
    let thread = thread::this();
    // SAFETY: passed on from the caller, and the list is this thread's own.
    unsafe {
        if !thread.busy.get() || thread.only_forwards.get() {
            callback.call(numbers, len, text);
        } else if !thread.is_quiet.get() {
            if thread.messages.get().is_null() {
                thread.messages.set(Box::into_raw(Box::default()));
            }
            (*thread.messages.get()).push(DebugMessage { callback, numbers, len, text: CStr::from_ptr(text).into() });
        }
    }
}

unsafe extern "system-unwind" fn on_message(
    source: u32,
    kind: u32,
    id: u32,
    severity: u32,
    len: i32,
    text: *const c_char,
    callback: &'static DebugCallback,
) {
    // SAFETY: GL terminates the text.
    unsafe { receive(callback, [source, kind, id, severity], len, text) }
}

unsafe extern "system-unwind" fn on_amd_message(
    id: u32,
    category: u32,
    severity: u32,
    len: i32,
    text: *const c_char,
    callback: &'static DebugCallback,
) {
    // SAFETY: GL terminates the text.
    unsafe { receive(callback, [id, category, severity, 0], len, text) }
}

/// For a call that registers a callback, the arguments that register ours.
pub fn substitute(context: &mut Context, args: Args) -> Option<[u64; 2]> {
    /// A driver's thread may still call one that was replaced, so each is kept for good.
    static KEPT: Mutex<Vec<&'static DebugCallback>> = Mutex::new(Vec::new());
    (args.cmd.canonical() == Cmd::glDebugMessageCallback).then_some(())?;
    let is_amd = args.cmd == Cmd::glDebugMessageCallbackAMD;
    let wanted = DebugCallback { function: args.at(0u8), parameter: args.at(1u8), is_amd };
    context.debug_callback = Some(wanted).filter(|wanted| wanted.function != 0);
    context.debug_callback?;
    let mut kept = lock(&KEPT);
    let callback = kept.iter().rev().take(64).copied().find(|&kept| *kept == wanted).unwrap_or_else(|| {
        kept.push(Box::leak(Box::new(wanted)));
        kept[kept.len() - 1]
    });
    let ours = if is_amd { on_amd_message as *const () } else { on_message as *const () };
    Some([ours as u64, std::ptr::from_ref(callback) as u64])
}

/// Gives the program its own callback, where a call that succeeded has asked for it and got ours.
pub fn answer(context: &Context, args: Args) {
    let Some(callback) = context.debug_callback.filter(|_| args.cmd.canonical() == Cmd::glGetPointerv) else { return };
    let value = match args.at(0u8) {
        GL_DEBUG_CALLBACK_FUNCTION => callback.function,
        GL_DEBUG_CALLBACK_USER_PARAM => callback.parameter,
        _ => return,
    };
    if args.slots[1] != 0 {
        // SAFETY: the call has just written a pointer there.
        unsafe { args.at::<*mut usize>(1u8).write_unaligned(value) };
    }
}

/// Ends a hook. The hook must hold nothing that needs dropping, as the callback may never return.
#[inline(always)]
pub fn leave(thread: &Thread) {
    thread.busy.set(false);
    if !thread.messages.get().is_null() {
        deliver(thread);
    }
}

#[cold]
fn deliver(thread: &Thread) {
    let messages = thread.messages.replace(std::ptr::null_mut());
    // SAFETY: the list came from `Box::into_raw`, and is only leaked if the callback does not return. The context is
    // this thread's, and no reference to it lives across the callback.
    unsafe {
        let context = || context::current().map(|entry| entry.get());
        let tells_of_error = (*messages).iter().any(|message| message.numbers[1] == GL_DEBUG_TYPE_ERROR);
        // Mesa sets the error only once the callback has returned.
        let withheld = context()
            .filter(|context| tells_of_error && context.is_mesa && context.is_error_new)
            .map(|context| (context.id, std::mem::take(&mut context.pending_error)));
        for DebugMessage { callback, numbers, len, text } in &*messages {
            callback.call(*numbers, *len, text.as_ptr());
        }
        if let Some((context, (id, error))) = context().zip(withheld)
            && (context.id, context.pending_error) == (id, 0)
        {
            context.pending_error = error;
        }
        drop(Box::from_raw(messages));
    }
}
