//! Translates the calls of GLX, EGL and WGL into events.

pub mod contexts;
mod egl;
mod glx;
pub mod surfaces;
mod wgl;

use glreel_stream::event::Event;

use crate::{trace::Call, translator::Translator};

/// Gives the event that a call becomes, if the call matters to a replay.
pub fn translate(translator: &mut Translator, call: &Call, function: &str) -> Option<Event> {
    match function {
        "glFrameTerminatorGREMEDY" => surfaces::swap(translator, 0),
        "glXCopyContext" | "wglCopyContext" => {
            translator.gap(function, "the state that it copies is not replayed", "set the state with GL calls")
        }
        _ if function.starts_with("glX") => glx::translate(translator, call, function),
        _ if function.starts_with("egl") => egl::translate(translator, call, function),
        _ => wgl::translate(translator, call, function),
    }
}
