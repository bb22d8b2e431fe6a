//! Finds the real function of a name: the one that the program would have called without us.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{ptr::null_mut, sync::Mutex};

use glreel_gl_api::{Cmd, dispatch::Gl};
use windows_sys::{Win32::System::LibraryLoader::*, Win32::System::SystemInformation::GetSystemDirectoryW};

use super::image::Image;
use crate::{guard::shielded, process, record::window::registry, sync::lock, thread};

/// The `opengl32.dll` that our hooks stand in front of, or 0. It may be a program's own, under any name.
static OPENGL: AtomicUsize = AtomicUsize::new(0);
/// What `wglGetProcAddress` last gave the program for each name. It goes on using those with no context current.
static HANDED_OUT: Mutex<BTreeMap<CString, usize>> = Mutex::new(BTreeMap::new());

/// The table for calls with no context.
pub static FUNCTIONS: Gl = Gl::new(resolve);

fn resolve(cmd: Cmd) -> *mut c_void {
    CString::new(cmd.name()).map_or(null_mut(), |name| find_real(&name))
}

/// WGL promises the same functions to all contexts of one pixel format, and no more.
pub fn table_for(pixel_format: i32) -> &'static Gl {
    static TABLES: Mutex<BTreeMap<(usize, i32), &'static Gl>> = Mutex::new(BTreeMap::new());
    lock(&TABLES).entry((OPENGL.load(SeqCst), pixel_format)).or_insert_with(|| Box::leak(Box::new(Gl::new(resolve))))
}

/// Whether our hooks can stand for this module's functions. They move to another one only while there is no context, as
/// when Qt has tried the system's and takes its own.
pub fn adopt(module: Image) -> bool {
    if module.0 == OPENGL.load(SeqCst) {
        return true;
    }
    if module == Image::ours() || !module.exports_any(&[c"wglGetProcAddress"]) {
        return false;
    }
    if let Some(process) = process::current().filter(|&process| !registry::of(process).contexts.is_empty()) {
        let reason = "the program uses two OpenGL libraries at once, and only the first is recorded";
        process.gap("GetProcAddress", reason, "make it use one opengl32.dll");
        return false;
    }
    OPENGL.store(module.0, SeqCst);
    lock(&HANDED_OUT).clear();
    true
}

pub fn unloaded(module: Image) {
    let _ = OPENGL.compare_exchange(module.0, 0, SeqCst, SeqCst);
}

/// A drop-in stands in front of the system's library, which only its full path can load.
fn load_from_system() -> Option<Image> {
    // SAFETY: the length is the buffer's.
    let system = glreel_os::path_from(|buffer, len| unsafe { GetSystemDirectoryW(buffer, len) }).ok()?;
    let path = Vec::from_iter(system.join("opengl32.dll").to_str()?.encode_utf16().chain([0]));
    // SAFETY: the path is terminated.
    Some(Image(unsafe { LoadLibraryW(path.as_ptr()) } as usize)).filter(|&module| module.0 != 0 && adopt(module))
}

fn symbol(module: *mut c_void, name: &CStr) -> Option<*mut c_void> {
    // SAFETY: the name is terminated. A null module would mean the executable.
    (!module.is_null()).then(|| unsafe { GetProcAddress(module, name.as_ptr().cast()) })?.map(|found| found as _)
}

/// What `opengl32.dll` exports under a name. It stays loaded from then on, as we keep its functions.
pub fn exported(name: &CStr) -> Option<*mut c_void> {
    static PINNED: AtomicUsize = AtomicUsize::new(0);
    let module = Some(Image(OPENGL.load(SeqCst))).filter(|module| module.0 != 0).or_else(load_from_system)?;
    // Pinning waits for the loader's lock, which must not happen in every frame.
    (PINNED.load(SeqCst) == module.0 || module.pin()).then(|| PINNED.store(module.0, SeqCst))?;
    symbol(module.handle(), name)
}

/// Some drivers give a small number or -1 for a function that they lack.
pub fn is_function(address: *mut c_void) -> bool {
    !matches!(address as isize, -1..=3)
}

pub fn handed_out(name: &CStr, function: *mut c_void) {
    lock(&HANDED_OUT).insert(name.to_owned(), function as usize);
}

/// The real function of a name for the current context, or null.
pub fn find_real(name: &CStr) -> *mut c_void {
    let from_driver = || {
        type Loader = unsafe extern "system" fn(*const c_char) -> *mut c_void;
        // SAFETY: that is its signature, and the name is terminated.
        Some(unsafe { std::mem::transmute::<*mut c_void, Loader>(exported(c"wglGetProcAddress")?)(name.as_ptr()) })
            .filter(|&found| is_function(found))
    };
    let search = || match name == c"SwapBuffers" {
        true => Some(from_library(c"gdi32.dll", name)),
        false => exported(name).or_else(from_driver).or_else(|| lock(&HANDED_OUT).get(name).map(|&found| found as _)),
    };
    shielded(|| thread::this().while_busy(search)).flatten().unwrap_or(null_mut())
}

/// A function of a library that is loaded. We import none but the kernel's, so as to bring nothing into a process.
pub fn from_library(library: &CStr, name: &CStr) -> *mut c_void {
    // SAFETY: the name is terminated.
    symbol(unsafe { GetModuleHandleA(library.as_ptr().cast()) }, name).unwrap_or(null_mut())
}
