//! What can be asked about processes, and how they end.

use std::process::ExitStatus;

pub use crate::sys::process::{ending_signal, exit_at_once, instances_of, is_administrator, own_libraries};

/// The number that a shell gives for a status: the exit code, or 128 plus the signal.
pub fn shell_status(status: ExitStatus) -> Option<i32> {
    status.code().or(ending_signal(status).map(|signal| 128 + signal))
}

/// The size of a process's pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Bits32 = 32,
    Bits64 = 64,
}

impl Width {
    pub const OWN: Self = if usize::BITS == 32 { Self::Bits32 } else { Self::Bits64 };

    pub fn bits(self) -> u32 {
        self as u32
    }
}
