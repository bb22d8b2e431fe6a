//! Follows the program into the processes that it creates.

use std::{ffi::c_void, path::PathBuf};

use glreel_link::journal::Kind;
use glreel_os::injection;
use windows_sys::Win32::System::Threading::*;

use super::{image::Image, journal, real};
use crate::{guard::shielded, settings};

/// The collector's folder, if the library was injected from there. A drop-in serves only the programs beside it.
fn home() -> Option<&'static PathBuf> {
    let is_drop_in = || {
        Image::ours().path().is_ok_and(|path| path.file_stem().is_some_and(|it| it.eq_ignore_ascii_case("opengl32")))
    };
    settings::get().map(|settings| &settings.folder).filter(|_| !is_drop_in())
}

/// Puts the library into a process that we made suspended, and lets that run unless its creator wanted it suspended.
fn follow(child: &PROCESS_INFORMATION, flags: u32) {
    shielded(|| {
        // SAFETY: the length is the buffer's.
        let path = glreel_os::path_from(|buffer, mut len| unsafe {
            if QueryFullProcessImageNameW(child.hProcess, PROCESS_NAME_WIN32, buffer, &mut len) == 0 { 0 } else { len }
        });
        journal::note(Kind::Ran, &path.unwrap_or_default());
        // SAFETY: the process is new and suspended. If this fails, the journal shows that it never started with us.
        home().map(|folder| unsafe { injection::inject(child.hProcess, child.hThread, folder) })
    });
    if flags & CREATE_SUSPENDED == 0 {
        // SAFETY: the handle is open.
        shielded(|| unsafe { ResumeThread(child.hThread) });
    }
}

/// Declares a hook for each function, from its library and the parameters that come before its flags.
macro_rules! creators {
    ($($library:literal $name:ident($($param:ident),*);)*) => {
        pub fn hook(name: &str) -> Option<*mut c_void> {
            $(if name == stringify!($name) {
                unsafe extern "system" fn hook(
                    $($param: usize,)* flags: u32, environment: usize, folder: usize, start: usize, child: *mut PROCESS_INFORMATION,
                ) -> i32 {
                    real_functions! {
                        |name| real::from_library($library, name);
                        fn $name($($param: usize,)* flags: u32, environment: usize, folder: usize, start: usize, child: *mut PROCESS_INFORMATION) -> i32;
                    }
                    // SAFETY: these are the program's own arguments, and success fills in the last.
                    unsafe {
                        let created = $name($($param,)* flags | CREATE_SUSPENDED, environment, folder, start, child);
                        if created != 0 {
                            follow(&*child, flags);
                        }
                        created
                    }
                }
                return Some(hook as *mut c_void);
            })*
            None
        }
    };
}

creators! {
    c"kernel32.dll" CreateProcessA(program, command, process_rights, thread_rights, inherits);
    c"kernel32.dll" CreateProcessW(program, command, process_rights, thread_rights, inherits);
    c"kernelbase.dll" CreateProcessAsUserA(token, program, command, process_rights, thread_rights, inherits);
    c"kernelbase.dll" CreateProcessAsUserW(token, program, command, process_rights, thread_rights, inherits);
}

/// What `rundll32` runs to inject the library for a process of the other width. See [`injection::HELPER_FUNCTION`].
#[unsafe(no_mangle)]
unsafe extern "system" fn GlreelInjectW(_window: usize, _instance: usize, command: *const u16, _show: i32) {
    // SAFETY: the command line is terminated.
    let ids = Vec::from_iter((0..).map(|at| unsafe { *command.add(at) }).take_while(|&unit| unit != 0));
    let status = home().map_or(1, |folder| injection::serve_as_helper(&String::from_utf16_lossy(&ids), folder));
    glreel_os::process::exit_at_once(status as i32)
}
