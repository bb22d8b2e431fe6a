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
//!     model.apply(&record)?;
//! }
//! for group in model.share_groups() {
//!     for object in model.objects(Owner::ShareGroup(group.id())) {
//!         println!("{} {}", object.class().noun(), object.name());
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

// Plain data.
mod attribute_stacks;
mod binding;
mod context;
mod doubt;
mod framebuffer;
mod id;
#[allow(missing_docs, reason = "its items are those of `fact`")]
mod key;
mod object;
mod parameters;
mod program;
mod settings;
mod since;
mod storage;
mod store;
mod surface;
mod uniforms;
mod vertex_array;

// What records do to that data.
mod calls;
mod current;
mod model;

// How much memory that takes.
pub mod budget;
mod weight;

// What is read from a model.
#[allow(missing_docs, reason = "it serves only glreel itself")]
pub mod audit;
pub mod debug_groups;
#[allow(missing_docs, reason = "it serves only glreel itself")]
pub mod fact;
mod facts;
#[allow(missing_docs, reason = "it serves only glreel itself")]
pub mod restore;

#[cfg(test)]
mod tests;

pub use binding::Binding;
pub use budget::OverBudget;
pub use context::{Context, ShareGroup};
pub use doubt::Doubt;
pub use framebuffer::{FRAMEBUFFER_PARAMETERS, Framebuffer};
pub use glreel_gl_api::Class;
pub use glreel_gl_api::bindings::{Part, Point};
pub use glreel_stream::event::ContextId;
pub use id::{ObjectId, Owner, ShareGroupId};
pub use model::Model;
pub use object::{Feedback, Object};
pub use storage::{Buffer, Image, MappedRange, Renderbuffer, Texture, View};
pub use surface::Surface;
pub use uniforms::Type as UniformType;
pub use vertex_array::{Array, Numbers};
