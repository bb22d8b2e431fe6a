//! Decides what goes into the capture, and asks the driver for whatever that needs. It knows no window system.

pub mod arguments;
pub mod bindings;
mod client_arrays;
pub mod debug_output;
mod digests;
pub mod error_listener;
mod external;
pub mod glyphs;
pub mod maps;
mod pixels;
pub mod programs;
pub mod steps;
pub mod widening;
pub mod window;
