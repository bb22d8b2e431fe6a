//! Loads EGL, and looks up its functions and GL's.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use glreel_gl_api::{Cmd, dispatch::Gl};
use glutin_egl_sys::egl::{self, Egl};

/// A display, device, configuration, context, surface or image.
pub type Handle = *const c_void;

struct Library(Egl);

// SAFETY: the table holds only the addresses of EGL's functions, which any thread may call.
unsafe impl Send for Library {}
// SAFETY: nothing changes the table once it is loaded.
unsafe impl Sync for Library {}

/// libglvnd's functions serve every context, on any device.
pub static FUNCTIONS: Gl = Gl::new(|cmd: Cmd| match (load(), CString::new(cmd.name())) {
    // SAFETY: the name is terminated.
    (Ok(egl), Ok(name)) => unsafe { egl.GetProcAddress(name.as_ptr()) as *mut c_void },
    _ => null_mut(),
});

/// The library is never unloaded, as a driver's threads outlive its displays.
fn open() -> Result<Egl, libloading::Error> {
    // SAFETY: this is the system's EGL, whose eglGetProcAddress has this signature.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new("libEGL.so.1")?));
        let look_up = library.get::<extern "C" fn(*const c_char) -> *const c_void>(b"eglGetProcAddress")?;
        Ok(Egl::load_with(|name| match library.get::<*const c_void>(name.as_bytes()) {
            Ok(function) => *function,
            Err(_) => CString::new(name).map_or(null(), |name| look_up(name.as_ptr())),
        }))
    }
}

/// EGL's functions, or why the library does not load.
pub fn load() -> Result<&'static Egl, String> {
    static LIBRARY: OnceLock<Result<Library, String>> = OnceLock::new();
    let loaded = LIBRARY.get_or_init(|| open().map(Library).map_err(|error| error.to_string()));
    loaded.as_ref().map(|library| &library.0).map_err(String::clone)
}

/// Whether a string of EGL's, which may be null, lists an extension.
///
/// # Safety
/// `extensions` is null or terminated.
pub unsafe fn lists(extensions: *const c_char, extension: &str) -> bool {
    // SAFETY: the caller vouches for the string.
    let text = (!extensions.is_null()).then(|| unsafe { CStr::from_ptr(extensions) }.to_string_lossy());
    text.is_some_and(|text| text.split(' ').any(|listed| listed == extension))
}

/// Whether an initialised display has an extension or, given null, whether EGL itself has.
pub fn has(egl: &Egl, display: Handle, extension: &str) -> bool {
    // SAFETY: EGL checks the display, and returns null or a terminated string.
    unsafe { lists(egl.QueryString(display, egl::EXTENSIONS as i32), extension) }
}
