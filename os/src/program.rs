//! Runs a program with a library of ours inside it, and follows the processes that come of it.

pub use crate::sys::program::{DROP_IN, Process, Program, gains_privileges, library_folder, locate, place_library};
