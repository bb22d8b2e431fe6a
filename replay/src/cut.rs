//! Cuts frames out of a capture.

mod restore;
mod snapshot;
mod usage;

/// Something that a cut does not restore as it was.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Shortfall {
    pub what: String,
    pub reason: String,
}
