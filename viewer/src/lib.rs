//! The window of `glreel view`. It only shows: it tells the session's client what is selected, and takes updates back.
//!
//! The replay runs in a worker process, so the window outlives a crash of the driver.

mod app;
mod explained;
mod filter;
mod glsl;
mod layout;
mod mesh;
mod navigation;
mod panels;
mod tint;
mod values;
mod window;

pub use window::run;
