//! The services on Linux.
//!
//! What runs in a captured program prefers `rustix`, whose calls leave `errno` alone, are no cancellation points, and
//! pass through nobody's hooks.

pub mod files;
pub mod handover;
pub mod memory;
pub mod pages;
pub mod presence;
pub mod process;
pub mod shared_memory;
pub mod sparse;
pub mod threads;

#[cfg(feature = "host")]
pub mod child;
#[cfg(feature = "host")]
pub mod console;
#[cfg(feature = "host")]
pub mod crash;
#[cfg(feature = "host")]
pub mod janitor;
#[cfg(feature = "keyboard")]
pub mod keyboard;
#[cfg(feature = "host")]
pub mod outputs;
#[cfg(feature = "host")]
pub mod program;
#[cfg(feature = "host")]
pub mod sandbox;
#[cfg(feature = "host")]
pub mod signals;
