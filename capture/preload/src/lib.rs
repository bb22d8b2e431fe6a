//! The library that is loaded into a captured program.
