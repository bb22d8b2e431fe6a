//! The errors that end a replay. What only makes it inexact is a diagnostic.

use crate::backend::{API, INSTALL_ADVICE};

/// Why a replay cannot start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The platform's library is missing, or opens no device, for this reason.
    #[error("no {API} driver: {0}; {INSTALL_ADVICE}")]
    NoDriver(String),
    /// Nothing matches this [`Options::device`](crate::Options::device).
    #[error("no {API} device matches {0:?}; `glreel doctor` lists them")]
    NoSuchDevice(String),
    /// The device cannot make a context or surface that the capture has.
    #[error("{driver} cannot create {wanted}; replay on another device")]
    #[non_exhaustive]
    Unsupported {
        /// The device's renderer and version.
        driver: String,
        /// The context or surface, in words.
        wanted: String,
    },
    /// The capture has surfaces or contexts beyond any real use.
    #[error("{0}; unless the file is damaged, report the limit")]
    TooLarge(String),
    /// The model that follows the replay has outgrown its budget.
    #[error(transparent)]
    OverBudget(glreel_state_model::OverBudget),
}
