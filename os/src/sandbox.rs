//! Finds out, with no risk to a program, whether it may make the system calls that only our library would make: those
//! of `pages` and of the barriers in `threads`.

pub use crate::sys::sandbox::{UnusualCalls, check_page_tracking};
