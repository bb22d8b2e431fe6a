//! Notes which programs run and which graphics libraries they load, to explain a capture that stays empty.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use glreel_link::journal::{self, Kind};

use super::dl;
use super::redirect::{Frame, redirect};
use crate::guard::shielded;
use crate::{memory, process, settings};

fn note(kind: Kind, pieces: [&[u8]; 3]) {
    if let Some(settings) = settings::if_read().filter(|_| process::current().is_none()) {
        journal::append(&settings.journal, kind, pieces);
    }
}

pub fn loading(path: &CStr) {
    let file = path.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    let graphics = ["libGL.", "libGLX.", "libGLES", "libOpenGL.", "libEGL.", "libOSMesa", "libvulkan."];
    if graphics.iter().any(|start| file.starts_with(start.as_bytes())) {
        note(Kind::Loaded, [file, b"", b""]);
    }
}

pub fn started() {
    unsafe extern "C" fn each(object: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the loader passes a description with a terminated name.
        loading(unsafe { CStr::from_ptr((*object).dlpi_name) });
        0
    }
    settings::get();
    find_exec_functions();
    note(Kind::Started, [std::env::current_exe().unwrap_or_default().as_os_str().as_bytes(), b"", b""]);
    // SAFETY: the callback has the signature that it needs, and uses no data.
    unsafe { libc::dl_iterate_phdr(Some(each), null_mut()) };
}

/// Whether a program that is given this environment loads the library and finds the collector.
fn keeps_library(mut environment: u64) -> bool {
    let (mut preloads, mut finds) = (false, false);
    while let Some(entry) = memory::checked(environment, 8).and_then(|bytes| bytes.try_into().ok())
        && let Some(entry) = memory::terminated(u64::from_ne_bytes(entry), u64::MAX)
    {
        let library = glreel_link::LIBRARY.as_bytes();
        preloads |= entry.starts_with(b"LD_PRELOAD=") && entry.windows(library.len()).any(|part| part == library);
        finds |= entry.starts_with(glreel_link::FOLDER_VARIABLE.as_bytes());
        environment += 8;
    }
    preloads && finds
}

fn running(path: u64, environment: Option<u64>) {
    unsafe extern "C" {
        static environ: *const *const c_char;
    }
    let Some(path) = memory::terminated(path, libc::PATH_MAX as u64) else { return };
    // SAFETY: the `exec` that follows reads it too.
    let kind = if keeps_library(environment.unwrap_or(unsafe { environ } as u64)) {
        Kind::Ran
    } else {
        Kind::RanWithoutLibrary
    };
    let mut folder = [0; libc::PATH_MAX as usize];
    // SAFETY: the length is the buffer's.
    if path.contains(&b'/')
        && path[0] != b'/'
        && !unsafe { libc::getcwd(folder.as_mut_ptr().cast(), folder.len()) }.is_null()
    {
        note(kind, [CStr::from_bytes_until_nul(&folder).unwrap_or_default().to_bytes(), b"/", path]);
    } else {
        note(kind, [path, b"", b""]);
    }
}

/// Each is a function, and the positions of its path and of its environment.
macro_rules! exec_hooks {
    ($($name:ident $path:literal $environment:expr;)*) => {
        $(mod $name {
            use super::*;

            pub fn real() -> *mut c_void {
                static REAL: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
                if REAL.load(Relaxed).is_null() {
                    let name = CStr::from_bytes_until_nul(concat!(stringify!($name), "\0").as_bytes()).unwrap_or_default();
                    REAL.store(dl::symbol(libc::RTLD_NEXT, name).unwrap_or(null_mut()), Relaxed);
                }
                REAL.load(Relaxed)
            }

            extern "C" fn choose(frame: &mut Frame) -> *mut c_void {
                let environment: Option<usize> = $environment;
                shielded(|| running(frame.arguments[$path], environment.map(|at| frame.arguments[at])));
                real()
            }

            #[unsafe(no_mangle)]
            #[unsafe(naked)]
            unsafe extern "C" fn $name() {
                redirect!(choose)
            }
        })*

        /// Ahead of need, as `dlsym` is not safe in the child of a threaded program.
        fn find_exec_functions() {
            $($name::real();)*
        }
    };
}

exec_hooks! {
    execve 0 Some(2);
    execvpe 0 Some(2);
    execv 0 None;
    execvp 0 None;
    execl 0 None;
    execlp 0 None;
    posix_spawn 1 Some(5);
    posix_spawnp 1 Some(5);
}
