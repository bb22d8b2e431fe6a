//! The model as calls that would set it again, for the state that needs no driver to be read.

mod arrays;
mod feeds;
mod parameters;
mod programs;
mod reset;

pub use crate::settings::lacking::{follows, lacks};
pub use crate::settings::readings::{Ask, Readings};
pub use crate::settings::restore::SettingsWriter;
pub use arrays::arrays;
pub use feeds::{Feed, feeds};
pub use programs::{ProgramValues, STAGES};
pub use reset::reset_arrays;
