//! The model as calls that would set it again, for the state that needs no driver to be read.

mod arrays;
mod parameters;

pub use arrays::arrays;
