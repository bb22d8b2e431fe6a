//! Measures each draw, clear, blit and dispatch of a capture.

mod measure;
mod meters;
mod pass;
mod plan;
mod reading;
mod rehearsal;
#[cfg(test)]
mod tests;

pub use measure::{CPU, GPU, Profile, Request, measure};
pub use meters::counts::{counts_samples, is_counted};
pub use pass::Difference;
pub use plan::{Edit, Plan, Span};
pub use reading::Value;
pub use rehearsal::Rehearsal;

pub const REQUESTS: &[crate::worker::Handler] = &[];
