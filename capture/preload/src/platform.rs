//! All that the portable layers need from a system's own module, and what depends on the processor.

pub mod redirect;
pub mod tls;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use crate::linux::{
    CONTEXT_ADVICE, GL_CALLS_ARE_SLOW, REAL_FUNCTIONS_STAY, keep_last_error,
    real::{FUNCTIONS, find_real},
    variables_of_capture,
};
#[cfg(windows)]
pub use crate::windows::{
    CONTEXT_ADVICE, GL_CALLS_ARE_SLOW, REAL_FUNCTIONS_STAY, keep_last_error,
    real::{FUNCTIONS, find_real},
    variables_of_capture,
};

#[cfg(not(any(
    all(
        target_os = "linux",
        target_env = "gnu",
        any(target_arch = "x86_64", target_arch = "x86", target_arch = "aarch64")
    ),
    all(windows, any(target_arch = "x86_64", target_arch = "x86"))
)))]
compile_error!("capture works on x86 and 64-bit ARM Linux with glibc, and on x86 Windows");
