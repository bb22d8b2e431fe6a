//! One value of a context.

use glreel_gl_api::Cmd;

pub const UNRECORDED: &str = "the capture lacks the values that set it";

/// A value has at most four numbers, each exact in an `f64`.
pub type Vector = [f64; 4];

/// One value, or why the model does not know it.
#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    Known(Vector),
    /// A generic attribute that only this getter reads back unconverted.
    Typed(Cmd, Vector),
    Unknown(&'static str),
}
