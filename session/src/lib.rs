//! A capture at some call. A [`Session`] opens one, seeks to a [`Stop`], and answers for the state, pictures and
//! resources there. `examples/dump_texture.rs` shows it at work.
//!
//! The items at this level are kept from release to release. The modules are the engines of glreel's own commands,
//! which use a session in a [`worker`] process, and they may change.

pub mod bisect;
pub mod call_diff;
pub mod calls;
pub mod capture;
mod checkpoints;
pub mod comparison;
pub mod console;
pub mod cut;
pub mod cutting;
pub mod description;
pub mod devices;
pub mod diff;
pub mod dump;
pub mod edit;
mod encoders;
pub mod explain;
pub mod export;
pub mod findings;
pub mod frames;
mod html;
pub mod inputs;
pub mod missing_uniforms;
mod names;
pub mod overlay;
pub mod png;
pub mod probe;
pub mod profile;
pub mod reach;
pub mod real;
mod redraw;
pub mod reduce;
pub mod retrace;
#[warn(missing_docs)]
mod session;
pub mod shaders;
pub mod state;
pub mod stop;
pub mod suite;
pub mod summary;
pub mod text;
pub mod view;
pub mod warnings;
pub mod worker;

pub use glreel_inspect::{Identity, Inventory, ObjectKind, StoredImage};
pub use glreel_pixels::Image;

pub use capture::{Capture, OpenOptions};
pub use png::to_png;
pub use session::{Session, Visitor};
pub use stop::{Stop, Stopped};
use worker::Handler;

/// The whole life of a worker process: it serves the requests of every engine.
pub fn serve() -> anyhow::Result<()> {
    worker::serve(&[&[
        Handler::of::<bisect::stepper::Start>(),
        Handler::of::<bisect::stepper::Next>(),
        Handler::of::<bisect::stepper::Explain>(),
        Handler::of::<bisect::stepper::Read>(),
        Handler::of::<bisect::stepper::GetDriverReport>(),
        Handler::of::<cutting::WriteCut>(),
        Handler::of::<cutting::GatherEvidence>(),
        Handler::of::<devices::Survey>(),
        Handler::of::<diff::side::ReadImages>(),
        Handler::of::<dump::Dump>(),
        Handler::of::<edit::Edit>(),
        Handler::of::<explain::Explain>(),
        Handler::of::<frames::Replay>(),
        Handler::of::<inputs::ReadInputs>(),
        Handler::of::<probe::Probe>(),
        Handler::of::<profile::Measure>(),
        Handler::of::<reduce::judge::Try>(),
        Handler::of::<retrace::Retrace>(),
        Handler::of::<state::Live>(),
        Handler::of::<suite::case::ReplayCase>(),
        Handler::of::<view::engine::Show>(),
    ]])
}

/// Fails if the variable for the state's memory budget is mistyped, which a model would pass over.
pub fn check_state_budget() -> anyhow::Result<()> {
    checkpoints::number_in::<usize>(glreel_state_model::budget::VARIABLE).map(drop)
}
