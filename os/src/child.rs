//! Starts another process of this binary.
