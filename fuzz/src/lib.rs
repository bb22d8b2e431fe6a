//! What the fuzz targets share: inputs made into files, and everything that glreel does to one with no driver.

pub mod parts;
mod recipe;
pub mod seeds;
mod walk;

use std::fs::File;
use std::io::Write;

use rustix::fs::{MemfdFlags, memfd_create};

pub use walk::walk;

pub fn file_of(bytes: &[u8]) -> File {
    let mut file = File::from(memfd_create("input", MemfdFlags::CLOEXEC).unwrap());
    file.write_all(bytes).unwrap();
    file
}
