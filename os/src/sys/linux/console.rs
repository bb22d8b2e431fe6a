//! The standard streams as descriptors, and as glibc has them.

use rustix::fs::{FileType, fstat};

/// Mesa prints some warnings with `printf`, which would spoil a report. Rust's own output is not affected.
///
/// # Safety
/// No other thread runs yet.
pub unsafe fn send_library_output_to_stderr() {
    #[cfg(target_env = "gnu")]
    {
        unsafe extern "C" {
            static mut stdout: *mut libc::FILE;
            static stderr: *mut libc::FILE;
        }
        // SAFETY: glibc lets a program assign to `stdout`, and no other thread can be reading it.
        unsafe { stdout = stderr };
    }
}

/// False for a terminal, and for a pipe, which may lead to one.
pub fn stdout_is_a_file() -> bool {
    fstat(std::io::stdout()).is_ok_and(|file| FileType::from_raw_mode(file.st_mode).is_file())
}
