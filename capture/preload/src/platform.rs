//! All that the portable layers need from a system's own module.

#[cfg(not(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64")))]
compile_error!("capture works on x86-64 Linux with glibc");

pub use crate::linux::real::{FUNCTIONS, find_real};
pub(crate) use crate::linux::tls::zeroed_thread_local;
