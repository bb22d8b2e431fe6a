//! Files: chunks, their summaries and index, and the reader and writer over them.

mod blocks;
pub(crate) mod chunk;
mod decode;
mod joined;
mod live;
mod packers;
mod process;
mod records;
mod reel;
mod seeking;
mod sharing;
mod summary;
mod writer;

pub use live::{LiveRecord, LiveRecords};
pub use process::Process;
pub use records::Records;
pub use reel::Reel;
pub use summary::{CaptureInfo, Ending, Imported, Landmark, ProcessInfo};
pub use writer::{ProcessWriter, Writer};

/// The format version that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 2;

/// Why a file cannot be read, or cannot be read further.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused a read, or the memory for one.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The file does not start as a `.reel` does.
    #[error("not a glreel capture")]
    Foreign,
    /// The file is the text that Git LFS leaves in place of a file that it has not fetched.
    #[error(transparent)]
    LfsPointer(#[from] crate::lfs::Pointer),
    /// The file has this format version, which only a later release reads.
    #[error("written in format {0}, newer than this glreel's format {FORMAT_VERSION}: upgrade glreel")]
    Newer(u32),
    /// The file is cut short, fails a checksum, is malformed, or passes one of the format's limits.
    #[error("damaged at byte {offset}: {reason}")]
    Damaged {
        /// Where the chunk starts in the file.
        offset: u64,
        /// What is wrong, for people to read. The wording may change.
        reason: &'static str,
    },
}
