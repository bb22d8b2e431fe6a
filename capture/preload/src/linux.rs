//! What only Linux has: GLX, EGL and X11, the dynamic loader, and seccomp.

mod connection;
mod deepbind;
mod dl;
mod dl_hooks;
mod dlerror;
mod egl;
mod fonts;
mod glx;
mod journal;
mod lookup;
pub mod real;
mod redirect;
mod seccomp;
pub mod tls;
mod unknown;
mod variables;
mod x11;
mod x_windows;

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
