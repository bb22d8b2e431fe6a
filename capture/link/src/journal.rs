//! What processes did before they used GL, kept only to explain a capture that stays empty.
//!
//! An entry is a kind's byte, a path, and a zero.

use std::ffi::{CStr, OsStr};
use std::io::IoSlice;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags, open};

/// How the file names of the libraries start that give a program GL.
pub const GL_LIBRARIES: [&str; 5] = ["libGL.", "libGLX.", "libGLES", "libOpenGL.", "libEGL."];
pub const OSMESA_LIBRARY: &str = "libOSMesa";
pub const VULKAN_LIBRARY: &str = "libvulkan.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// Appends an entry whose path is these pieces. It does not allocate, as it runs between `vfork` and `exec`.
pub fn append(journal: &CStr, kind: Kind, [start, middle, end]: [&[u8]; 3]) {
    // The journal is not worth a SIGXFSZ, and stays far smaller than a ring.
    if crate::may_write(crate::ring::SIZE)
        && let Ok(file) = open(journal, OFlags::WRONLY | OFlags::APPEND | OFlags::CLOEXEC, Mode::empty())
    {
        let _ = rustix::io::writev(file, &[&[kind as u8], start, middle, end, &[0]].map(IoSlice::new));
    }
}

pub fn entries(journal: &[u8]) -> impl Iterator<Item = (Kind, &Path)> {
    journal.split(|&byte| byte == 0).filter_map(|entry| {
        let (&kind, path) = entry.split_first()?;
        let kinds = [Kind::Started, Kind::Ran, Kind::RanWithoutLibrary, Kind::Loaded, Kind::Unreachable];
        Some((kinds.into_iter().find(|&known| known as u8 == kind)?, Path::new(OsStr::from_bytes(path))))
    })
}
