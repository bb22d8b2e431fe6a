//! The window of `glreel view`. It only shows: it tells a [`Backend`] what is selected, and takes [`Update`]s back.
//!
//! Nothing here is public API.

#![doc(hidden)]

mod app;
mod images;
mod listing;
mod look;
mod messages;
mod panels;
mod window;

pub use images::{ImageKey, ImageObject, Texel, Thumbnail};
pub use listing::{Finding, Listing, Row};
pub use messages::*;
pub use window::{Updates, run};
