//! The shadow state machine: what a stream of calls did, with no driver.
//!
//! Give a [`Model`] every record of one process, in order, and read it at any point.
//!
//! ```no_run
//! use glreel_state_model::{Model, Owner};
//!
//! let reel = glreel_stream::Reel::open("scene.reel")?;
//! let mut records = reel.processes()[0].records().skip_bulk_data();
//! let mut model = Model::new();
//! while let Some(record) = records.next_record()? {
//!     model.apply(&record);
//! }
//! for group in model.share_groups() {
//!     for object in model.objects(Owner::ShareGroup(group.id())) {
//!         println!("{} {}", object.class().noun(), object.name());
//!     }
//! }
//! # Ok::<(), glreel_stream::Error>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[doc(hidden)]
pub mod audit;
mod binding;
#[doc(hidden)]
mod calls;
mod context;
mod current;
#[doc(hidden)]
pub mod debug_groups;
#[doc(hidden)]
pub mod fact;
mod facts;
mod model;
mod object;
mod parameters;
mod program;
#[doc(hidden)]
pub mod restore;
#[doc(hidden)]
mod settings;
#[doc(hidden)]
mod storage;
mod store;
#[cfg(test)]
mod tests;
mod uniforms;
mod window_system;

pub use binding::Binding;
pub use context::{Context, ShareGroup, ShareGroupId};
pub use glreel_gl_api::Class;
pub use glreel_gl_api::bindings::{Part, Point};
pub use glreel_stream::event::ContextId;
pub use model::Model;
pub use object::{Object, ObjectId, Owner};

// Shared between glreel's own crates, and free to change.
#[doc(hidden)]
pub use {
    calls::framebuffers::{FRAMEBUFFER_PARAMETERS, Framebuffer},
    calls::vertex_arrays::{Array, Numbers},
    model::Doubt,
    object::Feedback,
    storage::{Buffer, Image, MappedRange, Renderbuffer, Texture, View},
    window_system::Surface,
};
