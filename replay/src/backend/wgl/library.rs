//! Loads `opengl32.dll`, and looks up its functions and the driver's.

use std::ffi::{CString, c_void};
use std::ptr::null;
use std::sync::OnceLock;

use libloading::Library;

/// A device context, context or pbuffer.
pub type Handle = *const c_void;

/// One that lies beside the executable, such as Mesa's, comes before the system's. It is never unloaded.
pub fn load() -> Result<&'static Library, String> {
    static LIBRARY: OnceLock<Result<Library, String>> = OnceLock::new();
    // SAFETY: it is the system's OpenGL, or one that the user has put in its place.
    let loaded = LIBRARY.get_or_init(|| unsafe { Library::new("opengl32.dll") }.map_err(|error| error.to_string()));
    loaded.as_ref().map_err(String::clone)
}

pub fn exported(name: &str) -> Handle {
    // SAFETY: only the address is taken.
    load().ok().and_then(|library| unsafe { library.get(name.as_bytes()) }.ok().map(|found| *found)).unwrap_or(null())
}

/// A function for the current context. The library exports those of GL 1.1, and the driver gives only the others.
pub fn function(name: &str) -> Handle {
    let from_driver = || {
        // SAFETY: that is its signature, and the name is terminated.
        let look_up: Option<extern "system" fn(*const i8) -> Handle> =
            unsafe { std::mem::transmute(exported("wglGetProcAddress")) };
        // Some drivers give a small number or -1 for a function that they lack.
        Some(look_up?(CString::new(name).ok()?.as_ptr())).filter(|&found| !matches!(found as isize, -1..=3))
    };
    Some(exported(name)).filter(|found| !found.is_null()).or_else(from_driver).unwrap_or(null())
}
