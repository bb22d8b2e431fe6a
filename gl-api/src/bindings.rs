//! Which binding points a call sets, and to which names. Capture, import and the model all learn that here.

mod change;
mod point;
#[cfg(test)]
mod tests;
mod tracker;

pub use change::{Change, MultiBind, binds, changes, delete_unbinds, deleted_class};
pub use point::{Part, Point};
pub use tracker::Tracker;
