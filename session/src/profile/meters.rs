//! The meters that are put around a draw. Each starts on a [`driver::Driver`], and gives its readings when it is stopped.

pub mod counts;
pub mod driver;
pub mod timer;
pub mod vendor;
