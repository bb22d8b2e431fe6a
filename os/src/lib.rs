//! The services of the operating system, a module for each. Their interfaces name no system.

#[cfg(feature = "host")]
pub mod child;
#[cfg(feature = "host")]
pub mod crash;
#[cfg(feature = "host")]
pub mod files;
#[cfg(feature = "host")]
pub mod signals;
