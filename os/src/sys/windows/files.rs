//! Reads, identity and limits of files.

use std::fs::File;
use std::io::{self, IoSlice, Write};
use std::os::windows::fs::FileExt;
use std::path::{Path, PathBuf};

/// What a user sets to choose the temporary folder.
pub const TEMPORARY_VARIABLE: &str = "TMP";

/// Reads from an offset, and gives the number of bytes read. Threads may share the file, but must not rely on its cursor.
pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(bytes, offset)
}

/// Like [`read_at`], but fails with `UnexpectedEof` unless all of `bytes` is filled.
pub fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match file.seek_read(&mut bytes[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => done += read,
        }
    }
    Ok(())
}

/// An empty file that is gone once it is closed, and that Windows keeps in memory while it can.
pub fn in_memory(_label: &str) -> io::Result<File> {
    tempfile::tempfile()
}

/// Whether both paths lead to one regular file, through any links.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    first.is_file() && second.is_file() && same_file::is_same_file(first, second).unwrap_or(false)
}

/// The path whose `as_encoded_bytes` another process has written.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Windows puts no such limit on a process.
pub fn size_limit_allows(_bytes: usize) -> bool {
    true
}

/// Adds to a file that other processes add to as well. The file is open only during each addition.
pub struct Appender(PathBuf);

impl Appender {
    pub fn new(path: &Path) -> io::Result<Self> {
        Ok(Self(path.to_owned()))
    }

    /// Adds the pieces in one step.
    pub fn append(&self, pieces: &[IoSlice]) -> io::Result<usize> {
        let bytes = Vec::from_iter(pieces.iter().flat_map(|piece| piece.iter().copied()));
        File::options().append(true).open(&self.0)?.write(&bytes)
    }
}
