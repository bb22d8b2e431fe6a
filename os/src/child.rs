//! Runs another process of this executable, which never outlives this one, and talks to it.

use std::ffi::OsString;

pub use crate::sys::child::{Channel, Child};

/// How a child is started.
#[derive(Clone, Default)]
pub struct Launch {
    pub arguments: Vec<OsString>,
    pub environment: Vec<(String, String)>,
    /// Whether what it prints is kept for [`Child::log`]. Otherwise all of that goes to our stderr.
    pub keeps_log: bool,
    /// Whether it is out of reach of the terminal's Ctrl-C, for a parent that outlives one.
    pub is_detached: bool,
}
