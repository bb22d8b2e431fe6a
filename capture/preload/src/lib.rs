//! The library that is loaded into a captured program.
//!
//! It never prints, starts no thread, installs no signal handler and lets no panic out. It leaves `errno` and the GL
//! error as the program would have found them, and only forwards calls once recording has stopped.

#[cfg(not(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64")))]
compile_error!("capture works on x86-64 Linux with glibc");

mod bindings;
mod context;
mod frames;
mod gl;
mod guard;
mod loader;
mod maps;
mod memory;
mod output;
mod process;
mod sampling;
mod sandbox;
mod settings;
mod thread;
mod window;

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = {
    extern "C" fn start() {
        std::panic::set_hook(Box::new(|_| {}));
        sandbox::find_real_functions();
        guard::shielded(loader::variables::rebind_new);
        guard::shielded(loader::journal::started);
    }
    start
};
