//! What only Linux has: GLX, EGL and X11, the dynamic loader, and seccomp.

mod connection;
mod deepbind;
mod dl;
mod dl_hooks;
mod dlerror;
mod egl;
mod egl_contexts;
mod elf;
mod fonts;
mod glx;
mod glx_contexts;
mod interpose;
mod journal;
mod lookup;
pub mod real;
mod seccomp;
mod variables;
mod x11;
mod x_windows;

use std::collections::BTreeMap;

/// `glGetError` costs no more than a function call here.
pub const GL_CALLS_ARE_SLOW: bool = false;
pub const REAL_FUNCTIONS_STAY: bool = true;
/// Why a context may have gone unseen, and what to do.
pub const CONTEXT_ADVICE: [&str; 2] = [
    "it ran in a context that was made before a fork, or by something other than GLX or EGL",
    "create the context in the process that uses it, through GLX or EGL",
];

/// Only `shielded` work can change `errno`.
#[inline(always)]
pub fn keep_last_error() -> impl Sized {}

pub fn variables_of_capture() -> BTreeMap<String, String> {
    glreel_link::options::variables_in_environment()
}

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = {
    extern "C" fn start() {
        std::panic::set_hook(Box::new(|_| {}));
        seccomp::find_real_functions();
        crate::guard::shielded(variables::rebind_new);
        crate::guard::shielded(journal::started);
    }
    start
};
