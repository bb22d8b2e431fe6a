//! The model as calls that would set it again, for the state that needs no driver to be read.
//!
//! This module follows the needs of `glreel cut`, and may change in any release.

mod arrays;
mod attribute_stacks;
mod feeds;
mod lacking;
mod parameters;
mod programs;
mod readings;
mod settings;

pub use crate::program::STAGES;
pub use arrays::{arrays, reset_arrays};
pub use feeds::{Feed, feeds};
pub use lacking::{follows, lacks};
pub use programs::ProgramValues;
pub use readings::{Ask, Readings};
pub use settings::SettingsWriter;
