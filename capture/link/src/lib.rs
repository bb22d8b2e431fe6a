//! What the preloaded library and the collector share: the options, the ring, the journal, and what they say to each
//! other during a pause.
//!
//! Both ends always come from one version of glreel, so nothing here is a stable interface.

pub mod channel;
pub mod frame_counter;
pub mod journal;
pub mod mailbox;
pub mod options;
pub mod pause;
pub mod ring;

/// Names the collector's private folder, which holds the library and the journal, and is where rings are handed over.
pub const FOLDER_VARIABLE: &str = "GLREEL_CAPTURE";
/// The library's name on Linux.
pub const LIBRARY: &str = "libglreel.so";
/// The text of a debug marker that triggers a frame.
pub const MARKER: &str = "glreel trigger";
