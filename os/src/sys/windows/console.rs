//! The standard streams as handles.

use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_DISK, GetFileType};

/// What a window needs on this system.
pub const WINDOW_NEEDS: &str = "a desktop, and a driver with OpenGL 2 or later, which `glreel doctor` looks for";

/// False for a console, and for a pipe, which may lead to one.
pub fn stdout_is_a_file() -> bool {
    // SAFETY: Windows checks the handle.
    unsafe { GetFileType(std::io::stdout().as_raw_handle()) == FILE_TYPE_DISK }
}
