//! The `.reel` capture format, read and written as a stream. `docs/format.md` describes the bytes.
//!
//! Open a file with [`Reel::open`], choose a [`Process`], and pull its [`Record`]s in order.

#![warn(missing_docs)]

mod frames;
mod record;
mod text;

// Shared between glreel's own crates, and free to change.
#[doc(hidden)]
pub mod compose;
#[doc(hidden)]
pub mod encode;
#[doc(hidden)]
pub mod event;
#[cfg(feature = "file")]
mod file;
pub mod lfs;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod owned;
#[cfg(feature = "script")]
#[doc(hidden)]
pub mod script;
#[doc(hidden)]
pub mod wire;

#[cfg(feature = "file")]
pub use file::*;
#[doc(hidden)]
pub use frames::FrameSet;
pub use frames::{FrameEnd, ParseError};
pub use record::{Call, CallNumber, EventRecord, FrameNumber, Memory, MemoryKind, Place, Pointer, Record};
