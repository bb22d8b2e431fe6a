//! Hands shared memory to the process that listens in a folder. The sender keeps nothing open afterwards, so a program
//! that closes all of its files does no harm.

pub use crate::sys::handover::{Listener, Offer, send};
