//! The standard streams of this process, and its way to the screen.

pub use crate::sys::console::{WINDOW_NEEDS, stdout_is_a_file};
