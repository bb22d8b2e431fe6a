//! What can be asked about processes, and how they end.

use std::process::ExitStatus;

pub use crate::sys::process::{ending_signal, exit_at_once, instances_of, is_administrator, own_libraries};

/// The number that a shell gives for a status: the exit code, or 128 plus the signal.
pub fn shell_status(status: ExitStatus) -> Option<i32> {
    status.code().or(ending_signal(status).map(|signal| 128 + signal))
}
