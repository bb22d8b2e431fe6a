//! Chooses the code for the target's system. Each system has a folder, with the same modules and items in it.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub(crate) use linux::*;

#[cfg(not(target_os = "linux"))]
compile_error!("glreel runs only on Linux");
