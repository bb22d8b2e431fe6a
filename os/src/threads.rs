//! Waits and barriers between the threads of this process, and what the system keeps for each thread.

pub use crate::sys::threads::{SavedError, barrier, doze, enable_barriers, pause};
