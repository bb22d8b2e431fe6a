//! The standard streams as descriptors.

use rustix::fs::{FileType, fstat};

/// What a window needs on this system.
pub const WINDOW_NEEDS: &str = "an X11 or Wayland display, and the libraries that docs/view.md lists";

/// False for a terminal, and for a pipe, which may lead to one.
pub fn stdout_is_a_file() -> bool {
    fstat(std::io::stdout()).is_ok_and(|file| FileType::from_raw_mode(file.st_mode).is_file())
}
