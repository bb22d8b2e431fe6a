//! Compares images, exactly or within a tolerance. It needs no driver, and writes nothing.
//!
//! Errors are measured in *levels*. Black to white is 255 levels however the values are stored, so a 16-bit or float
//! image can differ by a fraction of one. In an image of integers, a level is 1.

#![doc(hidden)]

mod comparison;
pub mod junit;
mod picture;
pub mod suite;
mod tolerance;
mod view;

pub use comparison::{Comparison, compare};
pub use picture::{Channels, Element, Image, Layout};
pub use tolerance::{Mask, Region, Tolerance};
pub use view::{View, heat_map};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot read {} as a PNG: {reason}", path.display())]
    Unreadable { path: std::path::PathBuf, reason: String },
    #[error("{bytes} bytes do not make an image of {}x{} pixels", size[0], size[1])]
    Length { size: [u32; 2], bytes: usize },
    #[error("{0}")]
    Tolerance(String),
}
