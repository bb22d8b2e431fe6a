//! What `glreel capture` asked for, read at load time because programs edit their environment.

use std::{path::PathBuf, sync::OnceLock};

use glreel_link::options::{Options, compares_maps};
use glreel_link::{FOLDER_VARIABLE, journal::Journal};

pub struct Settings {
    /// The collector's private folder.
    pub folder: PathBuf,
    pub journal: Journal,
    pub options: Options,
    pub compares_maps: bool,
}

static SETTINGS: OnceLock<Option<Settings>> = OnceLock::new();

/// `None` in a process that glreel did not start.
pub fn get() -> Option<&'static Settings> {
    let read = || {
        let variables = crate::platform::variables_of_capture();
        let folder = PathBuf::from(variables.get(FOLDER_VARIABLE)?);
        let (journal, options) = (Journal::in_folder(&folder).ok()?, Options::from_variables(&variables));
        Some(Settings { folder, journal, options, compares_maps: compares_maps(&variables) })
    };
    SETTINGS.get_or_init(read).as_ref()
}

/// The settings if they have been read, for hooks that may run within another library's start-up, where allocating is not safe.
pub fn if_read() -> Option<&'static Settings> {
    SETTINGS.get()?.as_ref()
}
