//! Gives our hook to a program that looks a function up by name.

use std::ffi::{CStr, c_char, c_void};

use glreel_gl_api::Cmd;

use super::{egl, glx};
use crate::hooks::{self, unknown};

type Function = *mut c_void;

/// The hook for a function of this name. It neither allocates nor calls out, as `dlsym` runs within other preloads.
pub fn hook_of(name: &CStr) -> Option<*mut c_void> {
    let name = name.to_str().ok().filter(|name| name.starts_with("gl") || name.starts_with("egl"))?;
    Cmd::by_name(name).map(hooks::hook).or_else(|| hook(name)).or_else(|| glx::hook(name)).or_else(|| egl::hook(name))
}

/// What a `GetProcAddress` gives the program, when the real one gave `function`.
fn substitute(name: *const c_char, function: *mut c_void) -> *mut c_void {
    if function.is_null() {
        return function;
    }
    // SAFETY: the real function found something by this name, so the name is a string.
    let name = unsafe { CStr::from_ptr(name) };
    hook_of(name).unwrap_or_else(|| unknown::watch(name, function))
}

hooks! {
    fn [glXGetProcAddress, glXGetProcAddressARB, eglGetProcAddress]
        (name: *const c_char) -> Function { replace: |found| substitute(name, found), }
}
