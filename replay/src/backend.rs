//! The context back end: all that a replay needs of a platform. Nothing else in the crate knows which one it is.
//!
//! A back end is a module with the items below. It lists devices, makes contexts, pbuffers and images, and looks up
//! GL's functions. It makes no choice and no GL call: [`crate::device`] does those for every platform.

mod egl;
pub mod formats;

pub use egl::{
    API, DeviceHandle, Display, INSTALL_ADVICE, LiveContext, LiveImage, LivePbuffer, fallback_devices, listed_devices,
    shader_cache_variable,
};
