//! The standard streams of this process.

pub use crate::sys::console::stdout_is_a_file;
