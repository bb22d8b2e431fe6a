//! Replays a capture with no display: in the recorded order, on real contexts and share groups.
//!
//! Give each record of a [`Process`](glreel_stream::Process) to [`Replayer::apply`], and take [`Replayer::picture`]
//! where one ends a frame.

#![warn(missing_docs)]

mod backend;
mod build_log;
mod client_memory;
mod context;
mod debug_output;
mod device;
mod diagnostics;
mod digests;
mod error;
mod execute;
mod framebuffers;
mod inspection;
mod limits;
mod names;
mod notes;
mod offscreen;
mod options;
mod picture;
mod position;
mod repeat;
mod replayer;
mod resuming;
mod shaders;
mod side_by_side;
mod skip;
mod sources;
mod window_system;

pub use device::settings::allow_environment_changes;
pub use device::survey::{DeviceReport, survey_devices};
pub use diagnostics::{Diagnostic, Kind};
pub use error::Error;
#[doc(inline)]
pub use glreel_pixels::Picture;
pub use notes::Note;
pub use offscreen::draws_only_offscreen;
pub use options::Options;
pub use position::*;
pub use repeat::link_failure;
pub use replayer::Replayer;
pub use resuming::Findings;
