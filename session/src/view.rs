//! The engine behind the window. `docs/view.md` describes what it shows.
//!
//! The window gives a [`Client`] each [`Selection`], and gets [`Update`]s back. The client lists the calls itself, as
//! that needs no driver. All that does need one runs in a worker, which the client replaces after a crash.
//! An [`EditRequest`] makes a new capture, which the client then shows in the place of the old one.

mod analyses;
mod buffers;
mod changes;
mod client;
mod editor;
pub(crate) mod engine;
mod images;
mod job;
mod lister;
mod messages;
pub(crate) mod picture;
mod programs;
mod resources;
mod samplers;
mod snapshots;
mod state;
mod stepper;
mod target;
mod uses;

pub use glreel_replay::Options;

pub use buffers::{BufferContents, BufferKey, BufferNode, BufferRange};
pub use changes::Typed;
pub use client::{Client, Overview};
pub use editor::{EditHistory, EditRequest, EditUpdate};
pub use images::{ImageKey, ImageObject, Texel, channel_names};
pub use lister::{CallList, Finding, Row};
pub use messages::*;
pub use programs::{Program, Shader, Uniform};
pub use uses::Access;
