//! Finds the cause of a crash.
