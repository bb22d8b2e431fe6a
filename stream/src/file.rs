//! Files: chunks, their summaries and index, and the reader and writer over them.

mod blocks;
mod chunk;
mod decode;
mod records;
mod reel;
mod summary;
mod writer;

pub use records::Records;
pub use reel::{Process, Reel};
#[doc(hidden)]
pub use summary::{CaptureInfo, Ending, Imported, Landmark, ProcessInfo};
#[doc(hidden)]
pub use writer::{ProcessWriter, Writer};

/// The format version that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("not a glreel capture")]
    Foreign,
    #[error("written in format {0}, newer than this glreel's format {FORMAT_VERSION}: upgrade glreel")]
    Newer(u32),
    #[error("damaged at byte {offset}: {reason}")]
    Damaged { offset: u64, reason: &'static str },
}
