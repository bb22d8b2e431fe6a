//! What the preloaded library and the collector share: the options, the ring and the journal.
//!
//! Both ends always come from one version of glreel, so nothing here is a stable interface.

pub mod journal;
pub mod mailbox;
pub mod options;
pub mod ring;

/// Names the collector's private folder, which holds the library and the journal, and is where rings are handed over.
pub const FOLDER_VARIABLE: &str = "GLREEL_CAPTURE";
/// The library's name in that folder.
pub const LIBRARY: &str = "libglreel.so";

// TEMPORARY: everything below -> options::Options, mailbox, journal::Journal, ring::Producer::connect and glreel_os
pub use glreel_os::files::size_limit_allows as may_write;
pub use glreel_os::pages;
pub use journal::FILE as JOURNAL;
pub use mailbox as choice;
pub use options::*;
pub const SOCKET: &str = "socket";
pub mod handover {
    use std::path::Path;
    pub fn send_ring(socket: &Path, ring: glreel_os::shared_memory::SharedMemory, exe: &[u8]) -> std::io::Result<()> {
        glreel_os::handover::send(socket.parent().unwrap(), ring, &glreel_os::files::path_from_bytes(exe))
    }
}
