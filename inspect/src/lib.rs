//! Reads images, buffers and state from any set of live contexts, and writes snapshots of them.
//!
//! The state model says what exists, and an implementation of [`LiveContexts`] leads to the driver that has the
//! contents. Start at [`Inspector`], or at [`snapshot`].

mod glsl;
mod image;
mod inventory;
pub mod limits;
mod live;
pub mod lookup;
pub mod own_contexts;
mod questions;
mod readback;
pub mod snapshot;

pub use image::{Identity, ObjectKind, StoredImage};
pub use inventory::Inventory;
pub use live::{
    Asked, CapturedNames, ContextStatus, Inspector, LiveContexts, LiveName, LiveSurface, Side, WhichContext,
};
