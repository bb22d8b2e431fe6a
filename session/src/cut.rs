//! Cuts frames out of a capture.
