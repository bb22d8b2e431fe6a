//! Why a file gives no capture.

use glreel_os::files::TEMPORARY_VARIABLE;
use std::io;

/// Why a file gives no capture. A trace that is cut short or damaged gives one of its whole calls.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused a read, or the memory for one.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is a `.reel` that cannot be read.
    #[error(transparent)]
    Reel(#[from] glreel_stream::Error),
    /// The file is in neither format.
    #[error("not a glreel capture or an apitrace trace")]
    Foreign,
    /// The file has this version of apitrace's format.
    #[error("written in apitrace's format {0}, newer than the 6 that this glreel reads: upgrade glreel")]
    Newer(u64),
    /// The file is a trace of something other than OpenGL.
    #[error("a trace of {api} (it calls {function}), and glreel reads those of OpenGL on GLX, EGL and WGL")]
    OtherApi {
        /// Such as `Direct3D`.
        api: &'static str,
        /// The first call of it.
        function: String,
    },
    /// The file has no whole call, for this reason.
    #[error("an apitrace trace with no whole call: {0}")]
    Empty(String),
    /// The output of [`convert`](crate::convert) failed.
    #[error("cannot write the converted trace: {0}")]
    Write(io::Error),
    /// The temporary file of [`open`](crate::open) failed.
    #[error("cannot keep the converted trace in {}: {error}; set {TEMPORARY_VARIABLE}, or use `glreel import`", folder.display())]
    Temporary {
        /// Where temporary files go.
        folder: std::path::PathBuf,
        /// What the system said.
        error: io::Error,
    },
}
