//! What each internal format is, one type for the images of all of them, and the ways to show and store an image.
//!
//! Nothing here calls a driver or opens a file. The `files` feature adds PNG and OpenEXR.

mod display;
mod format;
mod image;
mod layout;
mod range;
mod thumbnail;

#[cfg(feature = "files")]
pub mod exr;
#[cfg(feature = "files")]
pub mod png;
#[cfg(feature = "files")]
pub mod values;

pub use display::{Region, TextureDisplay};
pub use format::{Block, Codec, Format, Storage};
pub use image::{Grid, Image, Picture};
pub use layout::{Aspect, Channels, Element, Layout, Number};
pub use range::Range;
pub use thumbnail::Thumbnail;
