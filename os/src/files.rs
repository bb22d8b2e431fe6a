//! Files. Outputs and temporary folders leave nothing behind, however this process ends.

#[cfg(feature = "host")]
mod claim;
#[cfg(feature = "host")]
mod draft;
#[cfg(feature = "host")]
mod scratch;
#[cfg(feature = "host")]
pub mod whole;

#[cfg(feature = "host")]
pub use {
    crate::sys::{janitor::Janitor, outputs::create_private},
    claim::{Claim, followed},
    draft::{Draft, check_replaceable},
    scratch::Scratch,
};

pub use crate::sys::files::{
    Appender, TEMPORARY_VARIABLE, in_memory, is_same_file, path_from_bytes, read_at, read_exact_at, size_limit_allows,
};
