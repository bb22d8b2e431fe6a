//! The `.reel` capture format, read and written as a stream. `docs/format.md` describes the bytes.
//!
//! Open a file with [`Reel::open`], choose a [`Process`], and pull its [`Record`]s in order. To write one, give a
//! [`compose::Composer`] a [`ProcessWriter`].
//!
//! [`event`] and the items that write follow the newest format, so a release that extends the format may change them.

#![warn(missing_docs)]

#[allow(missing_docs, reason = "it serves only glreel itself")]
pub mod compose;
pub mod encode;
pub mod event;
#[cfg(feature = "file")]
mod file;
mod frames;
pub mod lfs;
pub mod limits;
pub mod owned;
mod record;
#[cfg(feature = "file")]
#[allow(missing_docs, reason = "it serves only glreel itself")]
pub mod rewrite;
#[cfg(feature = "script")]
#[allow(missing_docs, reason = "it serves only glreel itself")]
pub mod script;
mod text;
#[allow(missing_docs, reason = "it serves only glreel itself")]
pub mod wire;

#[cfg(feature = "file")]
pub use file::*;
pub use frames::{FrameEnd, FrameSet, ParseError};
pub use record::{Call, CallNumber, EventRecord, FrameNumber, Memory, MemoryKind, Place, Pointer, Record};
