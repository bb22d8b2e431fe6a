//! Measures each draw.
