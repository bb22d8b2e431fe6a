//! Lets the replayed contexts be inspected.

pub(crate) mod blocks;
#[doc(hidden)]
pub mod cut;
pub(crate) mod questions;
#[doc(hidden)]
pub(crate) mod readback;
pub(crate) mod state;
#[doc(hidden)]
pub mod values;

#[doc(hidden)]
pub use readback::{Aspect, Channels, Element, Identity, Inventory, Number, ObjectKind, Pixels, StoredImage};
