//! The effect of GL calls: a module for each family of state, and one table that leads to them.

mod arguments;
mod attribute_stacks;
mod bindings;
mod buffers;
mod current_values;
mod framebuffers;
pub mod lists;
pub mod matrices;
mod names;
mod programs;
mod routes;
mod settings;
mod textures;
mod vertex_arrays;

pub use routes::handler;
