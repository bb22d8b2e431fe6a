//! What `glreel capture` asked for, read at load time because programs edit their environment.

use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use glreel_link::*;
use glreel_stream::{FrameEnd, FrameSet};

/// The frames that the user wants, where that is not all of them.
pub enum Choice {
    Frames(FrameSet),
    Triggered,
}

pub struct Settings {
    pub socket: PathBuf,
    pub journal: CString,
    pub digests: bool,
    pub samples: bool,
    pub reconcile: bool,
    pub compare_maps: bool,
    pub choice: Option<Choice>,
    pub frame_end: Option<FrameEnd>,
}

static SETTINGS: OnceLock<Option<Settings>> = OnceLock::new();

/// `None` in a process that glreel did not start.
pub fn get() -> Option<&'static Settings> {
    let read = || {
        let folder = PathBuf::from(std::env::var_os(FOLDER_VARIABLE)?);
        let is = |variable, value: &str| std::env::var_os(variable).is_some_and(|set| set == value);
        let text = |variable| std::env::var(variable).unwrap_or_default();
        let frames = || text(FRAMES_VARIABLE).parse().ok().map(Choice::Frames);
        Some(Settings {
            socket: folder.join(SOCKET),
            journal: CString::new(folder.join(JOURNAL).into_os_string().into_vec()).ok()?,
            digests: is(DIGESTS_VARIABLE, "1"),
            samples: is(SAMPLES_VARIABLE, "1"),
            reconcile: is(RECONCILE_VARIABLE, "1"),
            compare_maps: is(MAP_TRACKING_VARIABLE, "compare"),
            choice: if is(FRAMES_VARIABLE, TRIGGER) { Some(Choice::Triggered) } else { frames() },
            frame_end: text(FRAME_END_VARIABLE).parse().ok(),
        })
    };
    SETTINGS.get_or_init(read).as_ref()
}

/// For hooks that may run within another library's start-up, where allocating is not safe.
pub fn if_read() -> Option<&'static Settings> {
    SETTINGS.get()?.as_ref()
}
