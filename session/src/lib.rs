//! A capture at some call. A [`Session`] opens one, seeks to a [`Stop`], and answers for the state, pictures and
//! resources there. `examples/dump_texture.rs` shows it at work.
//!
//! The items at this level are kept from release to release. The modules are the engines of glreel's own commands,
//! which use a session in a [`worker`] process, and they may change.

pub mod bisect;
pub mod calls;
pub mod capture;
pub mod caveats;
pub mod comparison;
pub mod console;
pub mod cut;
pub mod cutting;
pub mod description;
pub mod devices;
pub mod diff;
pub mod dump;
mod encoders;
pub mod findings;
pub mod frames;
mod html;
mod names;
pub mod png;
pub mod profile;
pub mod reach;
pub mod retrace;
#[warn(missing_docs)]
mod session;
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

/// The whole life of a worker process: it serves the requests of every engine.
pub fn serve() -> anyhow::Result<()> {
    worker::serve(&[
        bisect::REQUESTS,
        cutting::REQUESTS,
        devices::REQUESTS,
        diff::REQUESTS,
        dump::REQUESTS,
        frames::REQUESTS,
        profile::REQUESTS,
        retrace::REQUESTS,
        state::REQUESTS,
        suite::REQUESTS,
        view::REQUESTS,
    ])
}
