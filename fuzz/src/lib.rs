//! What the fuzz targets share: inputs made into files, and everything that glreel does to one with no driver.

pub mod parts;
mod recipe;
pub mod seeds;
mod walk;

use std::{fs::File, io::Write};

pub use walk::walk;

pub fn file_of(bytes: &[u8]) -> File {
    let mut file = glreel_os::files::in_memory("input").unwrap();
    file.write_all(bytes).unwrap();
    file
}
