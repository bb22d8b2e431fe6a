//! Reads, identity and limits of files.

use std::ffi::{CString, OsStr};
use std::fs::{self, File, Metadata};
use std::io::{self, IoSlice};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::{MemfdFlags, Mode, OFlags, memfd_create, open};

/// What a user sets to choose the temporary folder.
pub const TEMPORARY_VARIABLE: &str = "TMPDIR";

/// Reads from an offset, and gives the number of bytes read. Threads may share the file, but must not rely on its cursor.
pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(bytes, offset)
}

/// Like [`read_at`], but fails with `UnexpectedEof` unless all of `bytes` is filled.
pub fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

/// An empty file that has no name and takes no disk space. `label` shows only in debugging tools.
pub fn in_memory(label: &str) -> io::Result<File> {
    Ok(memfd_create(label, MemfdFlags::CLOEXEC)?.into())
}

/// Whether both paths lead to one regular file, through any links.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().filter(Metadata::is_file).map(|file| (file.dev(), file.ino()));
    identity(first).is_some_and(|first| Some(first) == identity(second))
}

/// The path whose `as_encoded_bytes` another process has written.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// Whether this process may have a file of this size, even in memory. Going past the limit may end the process.
pub fn size_limit_allows(bytes: usize) -> bool {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call only fills in the struct.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    bytes as libc::rlim_t <= limit.rlim_cur
}

/// Adds to a file that other processes add to as well. The file is open only during each addition.
pub struct Appender(CString);

impl Appender {
    pub fn new(path: &Path) -> io::Result<Self> {
        Ok(Self(CString::new(path.as_os_str().as_bytes())?))
    }

    /// Adds the pieces in one step. This does not allocate, so it may run between `vfork` and `exec`.
    pub fn append(&self, pieces: &[IoSlice]) -> io::Result<usize> {
        let file = open(self.0.as_c_str(), OFlags::WRONLY | OFlags::APPEND | OFlags::CLOEXEC, Mode::empty())?;
        Ok(rustix::io::writev(file, pieces)?)
    }
}
