//! Compares images, exactly or within a tolerance. It needs no driver, and writes nothing.
//!
//! Errors are measured in *levels*. Black to white is 255 levels however the values are stored, so a 16-bit or float
//! image can differ by a fraction of one. In an image of integers, a level is 1.

mod comparison;
mod file;
pub mod junit;
mod levels;
mod pictures;
mod ssim;
pub mod suite;
mod tolerance;

pub use comparison::{Comparison, compare};
pub use file::open_png;
pub use levels::quantize;
pub use pictures::{SharedDisplay, heat_picture};
pub use tolerance::{Mask, Region, Tolerance};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot read {} as a PNG: {reason}", path.display())]
    Unreadable { path: std::path::PathBuf, reason: String },
    #[error("{0}")]
    Tolerance(String),
}
