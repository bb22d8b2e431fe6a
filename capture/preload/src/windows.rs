//! What only Windows has: WGL and GDI, import tables, and the creation of processes.
//!
//! The library is either injected from the collector's folder, or lies beside a program as its `opengl32.dll`.

mod children;
mod fonts;
mod gdi;
mod image;
mod imports;
mod journal;
mod outlines;
pub mod real;
mod surfaces;
mod wgl;
mod wgl_contexts;

use std::{collections::BTreeMap, ffi::c_void};

use glreel_link::options;
use glreel_os::threads::SavedError;
use windows_sys::Win32::System::SystemServices::DLL_PROCESS_ATTACH;

use crate::guard::shielded;
use image::Image;

/// A call passes through opengl32 and the driver's own table, or under Wine into another world.
pub const GL_CALLS_ARE_SLOW: bool = true;
/// A program may move from one `opengl32.dll` to another, and WGL's extensions may differ between pixel formats.
pub const REAL_FUNCTIONS_STAY: bool = false;
pub const CONTEXT_ADVICE: [&str; 2] = [
    "it ran in a context that was made before glreel's library was loaded, or by something other than WGL",
    "capture with --drop-in, which is loaded before anything can use GL",
];

/// Even Rust's thread-local storage may clear the last error.
#[inline(always)]
pub fn keep_last_error() -> SavedError {
    SavedError::save()
}

/// These lie in a file beside the library, since a child may be given any environment.
pub fn variables_of_capture() -> BTreeMap<String, String> {
    let text = Image::ours().path().and_then(|path| std::fs::read_to_string(path.with_file_name(options::FILE)));
    options::parse_file(&text.unwrap_or_default())
}

/// This runs under the loader's lock, so it loads nothing and waits for nobody.
#[unsafe(no_mangle)]
extern "system" fn DllMain(_module: *mut c_void, reason: u32, _reserved: *mut c_void) -> i32 {
    if reason == DLL_PROCESS_ATTACH {
        std::panic::set_hook(Box::new(|_| {}));
        shielded(|| {
            Image::ours().pin();
            journal::started();
            imports::watch_modules();
        });
    }
    1
}
