//! Notes which programs run and which graphics libraries they load, to explain a capture that stays empty.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::Relaxed};
use std::{os::unix::ffi::OsStrExt, ptr::null_mut};

use glreel_link::journal::{self, Kind};

use super::{dl, interpose::redirected_hook};
use crate::{guard::shielded, memory, platform::redirect::SavedCall, process, settings};

const POINTER: u64 = size_of::<usize>() as u64;

fn note(kind: Kind, pieces: [&[u8]; 3]) {
    if let Some(settings) = settings::if_read().filter(|_| process::current().is_none()) {
        settings.journal.append(kind, pieces);
    }
}

pub fn loading(path: &CStr) {
    /// A bit for each graphics library.
    static NOTED: AtomicU32 = AtomicU32::new(0);
    let mut graphics = journal::graphics_libraries();
    let file = path.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    if let Some(at) = graphics.position(|start| file.starts_with(start.as_bytes()))
        && settings::if_read().is_some()
        && NOTED.fetch_or(1 << at, Relaxed) & 1 << at == 0
    {
        note(Kind::Loaded, [file, b"", b""]);
    }
}

fn note_libraries() {
    unsafe extern "C" fn each(object: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the loader passes a description with a terminated name.
        loading(unsafe { CStr::from_ptr((*object).dlpi_name) });
        0
    }
    // SAFETY: the callback has the signature that it needs, and uses no data.
    unsafe { libc::dl_iterate_phdr(Some(each), null_mut()) };
}

static STARTED_AS: AtomicU32 = AtomicU32::new(0);

/// False in a forked child, where the loader's lock may be held for good.
pub fn is_first_process() -> bool {
    STARTED_AS.load(Relaxed) == std::process::id()
}

/// A library that a plug-in brings with it passes through no hook.
extern "C" fn ending() {
    if process::current().is_none() && is_first_process() {
        note_libraries();
    }
}

pub fn started() {
    settings::get();
    find_exec_functions();
    note(Kind::Started, [std::env::current_exe().unwrap_or_default().as_os_str().as_bytes(), b"", b""]);
    note_libraries();
    STARTED_AS.store(std::process::id(), Relaxed);
    // SAFETY: the handler is a plain function of this library, which is never unloaded.
    unsafe { libc::atexit(ending) };
}

/// Whether a program that is given this environment loads the library and finds the collector.
fn keeps_library(call: &SavedCall, environment: usize) -> bool {
    let mut environment = environment as u64;
    let (mut preloads, mut finds) = (false, false);
    while let Some(entry) =
        memory::checked(&call.arguments, environment, POINTER).and_then(|bytes| bytes.try_into().ok())
        && let Some(entry) = memory::terminated(&call.arguments, usize::from_ne_bytes(entry) as u64, u64::MAX)
    {
        let library = glreel_link::LIBRARY.as_bytes();
        preloads |= entry.starts_with(b"LD_PRELOAD=") && entry.windows(library.len()).any(|part| part == library);
        finds |= entry.starts_with(glreel_link::FOLDER_VARIABLE.as_bytes());
        environment += POINTER;
    }
    preloads && finds
}

/// Where a function is told which program to run.
enum Program {
    /// The argument at this position is its path.
    Path(usize),
    /// As `Path`, but a bare name is looked for in `PATH`.
    Searched(usize),
    Shell,
}

fn running(call: &SavedCall, program: Program, environment: Option<usize>) {
    unsafe extern "C" {
        static environ: *const *const c_char;
    }
    let path = match program {
        Program::Path(at) | Program::Searched(at) => {
            memory::terminated(&call.arguments, call.arguments[at] as u64, libc::PATH_MAX as u64)
        }
        Program::Shell => Some(&b"/bin/sh"[..]),
    };
    let Some(path) = path else { return };
    // SAFETY: the `exec` that follows reads it too.
    let environment = environment.map_or(unsafe { environ } as usize, |at| call.arguments[at]);
    let kind = if keeps_library(call, environment) { Kind::Ran } else { Kind::RanWithoutLibrary };
    let mut folder = [0; libc::PATH_MAX as usize];
    if matches!(program, Program::Searched(_)) && !path.contains(&b'/') {
        // The launcher's `PATH` need not be the collector's.
        if let Some(folder) = search(call, path, &mut folder) {
            note(kind, [folder, b"/", path]);
        }
    // SAFETY: the length is the buffer's.
    } else if !path.starts_with(b"/") && !unsafe { libc::getcwd(folder.as_mut_ptr().cast(), folder.len()) }.is_null() {
        note(kind, [CStr::from_bytes_until_nul(&folder).unwrap_or_default().to_bytes(), b"/", path]);
    } else {
        note(kind, [path, b"", b""]);
    }
}

/// The folder in which `execvp` will find a program.
fn search<'a>(call: &'a SavedCall, name: &[u8], scratch: &mut [u8]) -> Option<&'a [u8]> {
    // SAFETY: the name is terminated, and the `exec` that follows reads the same variable.
    let folders = memory::terminated(&call.arguments, unsafe { libc::getenv(c"PATH".as_ptr()) } as u64, u64::MAX);
    folders.unwrap_or(b"/bin:/usr/bin").split(|&byte| byte == b':').find(|folder| {
        let path = folder.iter().chain(b"/").chain(name).chain(&[0]);
        scratch.iter_mut().zip(path).for_each(|(to, from)| *to = *from);
        // SAFETY: the path is terminated.
        CStr::from_bytes_until_nul(scratch).is_ok_and(|path| unsafe { libc::access(path.as_ptr(), libc::X_OK) } == 0)
    })
}

/// Declares hooks, each from a function, its program, and the position of its environment.
macro_rules! exec_hooks {
    ($($name:ident: $program:expr, $environment:expr;)*) => {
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

            extern "C" fn choose(call: &mut SavedCall) -> *mut c_void {
                shielded(|| running(call, $program, $environment));
                real()
            }

            redirected_hook!($name => choose);
        })*

        /// Finds them at start-up, as `dlsym` is not safe in the child of a threaded program.
        fn find_exec_functions() {
            $($name::real();)*
        }
    };
}

exec_hooks! {
    execve: Program::Path(0), Some(2);
    execvpe: Program::Searched(0), Some(2);
    execv: Program::Path(0), None;
    execvp: Program::Searched(0), None;
    execl: Program::Path(0), None;
    execlp: Program::Searched(0), None;
    posix_spawn: Program::Path(1), Some(5);
    posix_spawnp: Program::Searched(1), Some(5);
    system: Program::Shell, None;
    popen: Program::Shell, None;
}
