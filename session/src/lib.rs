//! A capture at some call, and the work that is done on one.

pub mod cut;
pub mod profile;
