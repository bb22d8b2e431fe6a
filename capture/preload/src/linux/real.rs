//! Finds the real function of a name: the one that the program would have called without us.

use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

use glreel_gl_api::{Cmd, dispatch::Gl};

use super::{dl, dlerror};
use crate::guard::shielded;

/// The system's libraries, by the names that they give themselves. One that is bundled with a program, such as ANGLE,
/// has another name; it is a client of these, and its own entry points are left alone.
const LIBRARIES: [&CStr; 6] =
    [c"libGL.so.1", c"libOpenGL.so.0", c"libGLESv2.so.2", c"libGLESv1_CM.so.1", c"libGLX.so.0", c"libEGL.so.1"];

/// Even asking whether a library is loaded opens files. A sandbox may forbid that, until the program loads one itself.
pub static MAY_SEARCH: AtomicBool = AtomicBool::new(true);

/// GLX and EGL give every context the same functions, so all share this table.
pub static FUNCTIONS: Gl = Gl::new(|cmd: Cmd| CString::new(cmd.name()).map_or(null_mut(), |name| find_real(&name)));

/// What the loaded system libraries export under a name. A library that was seen stays loaded, as we keep its functions.
pub fn exports(name: &CStr) -> impl Iterator<Item = *mut c_void> {
    static HANDLES: [AtomicPtr<c_void>; LIBRARIES.len()] = [const { AtomicPtr::new(null_mut()) }; LIBRARIES.len()];
    LIBRARIES.iter().zip(&HANDLES).filter_map(move |(library, handle)| {
        if handle.load(Relaxed).is_null() {
            MAY_SEARCH.load(Relaxed).then_some(())?;
            handle.store(dl::open(library, libc::RTLD_LAZY | libc::RTLD_NOLOAD)?, Relaxed);
        }
        dl::symbol(handle.load(Relaxed), name)
    })
}

/// Ends the search for libraries before the program enters a sandbox, and tells whether the program has loaded a GL library.
pub fn stop_searching() -> bool {
    let found = |name| dlerror::preserving(|| exports(name).count());
    let has_gl = found(c"glXGetProcAddressARB") + found(c"eglGetProcAddress") > 0;
    MAY_SEARCH.store(false, Relaxed);
    has_gl
}

/// The function that the program would have been linked to without us.
pub fn exported(name: &CStr) -> Option<*mut c_void> {
    dl::symbol(libc::RTLD_NEXT, name).filter(|&found| !dl::is_variable(found)).or_else(|| exports(name).next())
}

/// The real function of a name, or null.
pub fn find_real(name: &CStr) -> *mut c_void {
    let through = |loader: &CStr| {
        // SAFETY: both loaders have this signature.
        let loader: unsafe extern "C" fn(*const std::ffi::c_char) -> *mut c_void =
            unsafe { std::mem::transmute(exported(loader)?) };
        // SAFETY: the name is terminated.
        Some(unsafe { loader(name.as_ptr()) }).filter(|function| !function.is_null())
    };
    let loaders: &[&CStr] = match name.to_bytes() {
        [b'e', ..] => &[c"eglGetProcAddress"],
        [b'g', b'l', b'X', ..] => &[c"glXGetProcAddressARB"],
        _ => &[c"eglGetProcAddress", c"glXGetProcAddressARB"],
    };
    let search = || exported(name).or_else(|| loaders.iter().find_map(|loader| through(loader)));
    shielded(|| crate::thread::this().while_busy(|| dlerror::preserving(search))).flatten().unwrap_or(null_mut())
}

/// A function of a library that the program may not have loaded itself.
pub fn from_library(library: &CStr, name: &CStr) -> *mut c_void {
    dlerror::preserving(|| dl::symbol(dl::open(library, libc::RTLD_LAZY)?, name)).unwrap_or(null_mut())
}
