//! What the preloaded library and the collector share: the ring, how it is handed over, and the journal.
//!
//! Both ends always come from one build, so nothing here is a stable interface.
#![doc(hidden)]

pub mod choice;
pub mod handover;
pub mod journal;
pub mod pages;
mod presence;
pub mod ring;

/// Names the collector's private folder, which holds the library, the socket and the journal.
pub const FOLDER_VARIABLE: &str = "GLREEL_CAPTURE";
/// Set to `1` for `capture --digests`.
pub const DIGESTS_VARIABLE: &str = "GLREEL_DIGESTS";
/// Set to `1` for a sample of digests.
pub const SAMPLES_VARIABLE: &str = "GLREEL_SAMPLES";
/// Set to `1` for `capture --reconcile`.
pub const RECONCILE_VARIABLE: &str = "GLREEL_RECONCILE";
/// For `capture --frames`, the frames as a user types them. For `capture --trigger`, [`TRIGGER`].
pub const FRAMES_VARIABLE: &str = "GLREEL_FRAMES";
pub const TRIGGER: &str = "trigger";
/// What ends those frames, if the user has said.
pub const FRAME_END_VARIABLE: &str = "GLREEL_FRAME_END";
/// Set by the user to `compare`, to keep the kernel from tracking persistent maps.
pub const MAP_TRACKING_VARIABLE: &str = "GLREEL_MAP_TRACKING";

pub const LIBRARY: &str = "libglreel.so";
pub const SOCKET: &str = "socket";
pub const JOURNAL: &str = "journal";

/// Whether `ulimit -f` allows a file of this size. Going past it raises SIGXFSZ, even for shared memory.
pub fn may_write(bytes: usize) -> bool {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: it only fills in the struct.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    bytes as u64 <= limit.rlim_cur
}
