//! The services of the operating system, a module for each. Their interfaces name no system, and their tests hold for
//! every system. What differs between systems is in `sys`.
//!
//! The `host` feature adds what only glreel's own processes need. The rest is light enough for the library in a captured
//! program: it starts no thread, installs no signal handler and prints nothing.

pub mod files;
pub mod handover;
pub mod memory;
pub mod pages;
pub mod presence;
pub mod process;
pub mod shared_memory;
pub mod sparse;
mod sys;
pub mod threads;

#[cfg(feature = "host")]
pub mod child;
#[cfg(feature = "host")]
pub mod console;
#[cfg(feature = "host")]
pub mod crash;
#[cfg(feature = "keyboard")]
pub mod keyboard;
#[cfg(feature = "host")]
pub mod program;
#[cfg(feature = "host")]
pub mod sandbox;
#[cfg(feature = "host")]
pub mod signals;

/// What only the hooks on Windows need.
#[cfg(windows)]
pub use sys::windows::{injection, process::path_from};
