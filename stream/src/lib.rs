//! The .reel capture format.
