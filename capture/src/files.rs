//! Files and folders that leave nothing behind, however this process ends. The binary's other commands use them too.

mod claim;
mod draft;
mod janitor;
mod scratch;
mod uninterrupted;

pub use claim::{Claim, followed};
pub use draft::{Draft, check_replaceable};
pub use scratch::Scratch;
