//! What processes did before they used GL, kept only to explain a capture that stays empty.
//!
//! An entry is a kind's byte, a path, and a zero.

use std::io::{self, IoSlice};
use std::path::{Path, PathBuf};

use glreel_os::files::{Appender, path_from_bytes, size_limit_allows};

/// The journal's name in the collector's folder.
pub const FILE: &str = "journal";

/// How the file names of the libraries start that give a program GL. Those of Windows are in lower case.
pub const GL_LIBRARIES: [&str; 6] = ["libGL.", "libGLX.", "libGLES", "libOpenGL.", "libEGL.", "opengl32"];
pub const OSMESA_LIBRARIES: [&str; 2] = ["libOSMesa", "osmesa."];
pub const VULKAN_LIBRARIES: [&str; 2] = ["libvulkan.", "vulkan-1."];
pub const DIRECT3D_LIBRARIES: [&str; 6] = ["ddraw.", "d3d8.", "d3d9.", "d3d10", "d3d11.", "d3d12."];

pub fn graphics_libraries() -> impl Iterator<Item = &'static str> {
    GL_LIBRARIES.into_iter().chain(OSMESA_LIBRARIES).chain(VULKAN_LIBRARIES).chain(DIRECT3D_LIBRARIES)
}

pub fn is_graphics_library(name: &str) -> bool {
    graphics_libraries().any(|start| name.starts_with(start))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Kind {
    /// The library was loaded into this executable.
    Started = b's',
    /// A process ran this program.
    Ran = b'r',
    /// A process ran this program, with an environment that leaves the library out.
    RanWithoutLibrary = b'w',
    /// A process loaded this GL or Vulkan library.
    Loaded = b'l',
    /// This executable made a context, but could not reach the collector.
    Unreachable = b'u',
}

pub struct Journal(Appender);

impl Journal {
    pub fn in_folder(folder: &Path) -> io::Result<Self> {
        Appender::new(&folder.join(FILE)).map(Self)
    }

    /// Appends an entry whose path is these pieces. This does not allocate, as it runs between `vfork` and `exec`.
    pub fn append(&self, kind: Kind, [start, middle, end]: [&[u8]; 3]) {
        // An entry is not worth ending the program for, and the journal stays far smaller than a ring.
        if size_limit_allows(crate::ring::SIZE) {
            let _ = self.0.append(&[&[kind as u8], start, middle, end, &[0]].map(IoSlice::new));
        }
    }
}

pub fn entries(journal: &[u8]) -> impl Iterator<Item = (Kind, PathBuf)> {
    journal.split(|&byte| byte == 0).filter_map(|entry| {
        let (&kind, path) = entry.split_first()?;
        let kinds = [Kind::Started, Kind::Ran, Kind::RanWithoutLibrary, Kind::Loaded, Kind::Unreachable];
        Some((kinds.into_iter().find(|&known| known as u8 == kind)?, path_from_bytes(path)))
    })
}
