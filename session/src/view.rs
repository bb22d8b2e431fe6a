//! The replay behind the window.

pub const REQUESTS: &[crate::worker::Handler] = &[];
