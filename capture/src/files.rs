//! Files and folders that leave nothing behind, however this process ends. The binary's other commands use them too.

mod draft;
mod janitor;
mod scratch;
mod uninterrupted;

pub use draft::{Draft, check_replaceable, free_name_beside};
pub use scratch::Scratch;
