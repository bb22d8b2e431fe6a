//! Why a capture could not be made.

use std::{ffi::OsString, io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run {program:?}: {error}")]
    Program { program: OsString, error: io::Error },
    #[error("cannot put the library beside {program:?}: {error}")]
    DropIn { program: PathBuf, error: io::Error },
    /// `left` goes on to say what became of the files, if anything did.
    #[error("cannot write {path:?}: {error}{left}")]
    Output { path: PathBuf, error: io::Error, left: String },
    #[error("the limit on file size is too low for the capture's shared memory: raise `ulimit -f` to 17 MiB or more")]
    FileSizeLimit,
    #[error("cannot set up the capture")]
    SetUp(#[from] io::Error),
}
