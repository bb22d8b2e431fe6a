//! Files and folders that leave nothing behind, however this process ends.

mod claim;
mod draft;
mod janitor;
mod scratch;
mod uninterrupted;
pub mod whole;

pub use claim::{Claim, followed};
pub use draft::{Draft, check_replaceable};
pub use scratch::Scratch;
