//! Translates the calls of GLX, EGL and WGL into events.

mod attributes;
pub mod contexts;
mod egl;
mod glx;
pub mod surfaces;
mod wgl;

use crate::translator::Handler;

pub fn handler(function: &str) -> Option<Handler> {
    match function {
        "glFrameTerminatorGREMEDY" => Some(|translator, _, _| surfaces::swap(translator, 0)),
        "glXCopyContext" | "wglCopyContext" => Some(|translator, _, function| {
            translator.gap(function, "the state that it copies is not replayed", "set the state with GL calls")
        }),
        _ => glx::handler(function).or_else(|| egl::handler(function)).or_else(|| wgl::handler(function)),
    }
}
