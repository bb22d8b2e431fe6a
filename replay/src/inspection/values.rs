//! The pixels of an image as numbers, for whatever shows them.

pub mod grid;
pub mod range;
