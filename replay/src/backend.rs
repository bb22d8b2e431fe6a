//! The context back end: all that a replay needs of a platform. Nothing else in the crate knows which one it is.
//!
//! A back end is a module with the items below. It lists devices, makes contexts, pbuffers and images, and looks up
//! GL's functions. It makes no choice: [`crate::device`] does that for every platform.

#[cfg(not(windows))]
mod egl;
pub mod formats;
#[cfg(windows)]
mod wgl;

#[cfg(not(windows))]
use egl as platform;
#[cfg(windows)]
use wgl as platform;

pub use platform::{
    API, DeviceHandle, Display, Handles, INSTALL_ADVICE, LiveContext, LiveImage, LivePbuffer, fallback_devices,
    listed_devices, shader_cache_variable,
};
