//! What the user asks of a running glreel: to end, as with Ctrl-C, or to keep a frame.

pub use crate::sys::signals::{Interrupt, Interrupts, Triggers};
