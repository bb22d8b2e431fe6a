//! The standard streams of this process.

pub use crate::sys::console::{send_library_output_to_stderr, stdout_is_a_file};
