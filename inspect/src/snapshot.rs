//! Writes the state of a set of contexts as a set-up of ordinary calls.
//!
//! A [`Journal`] follows the records beside the model, and keeps what neither the model nor GL can give back. A
//! [`Usage`] says what to keep. Then [`write`] takes the structure from the model and the journal, and reads only the
//! contents from the driver. Whatever it cannot read is a [`Shortfall`].
//!
//! Only `probe` and the crate's readback make GL calls.

mod journal;
mod probe;
pub mod under_way;
mod usage;
mod write;
mod writer;

pub use journal::Journal;
pub use usage::{Habits, Usage, UsageScan};
pub use write::{Written, write};
pub use writer::Shortfall;
