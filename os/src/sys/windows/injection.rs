//! Loads our library into a process that has been created suspended.
//!
//! The load is queued to the process's first thread, which runs it before the program's entry point. So the program
//! starts on its own thread, and its creator may keep it suspended for as long as it likes.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::ptr::{null, null_mut};
use std::{io, os::windows::io::AsRawHandle, os::windows::process::CommandExt};

use windows_sys::Win32::Foundation::{HANDLE, WAIT_OBJECT_0};
use windows_sys::Win32::System::Diagnostics::Debug::WriteProcessMemory;
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::Win32::System::Memory::{MEM_COMMIT, MEM_RESERVE, PAGE_READWRITE, VirtualAllocEx};
use windows_sys::{Win32::System::SystemInformation::GetSystemWindowsDirectoryW, Win32::System::Threading::*};

use super::{check, own, process::path_from, wide};
use crate::process::Width;

/// The function that the library exports for `rundll32`, which adds the `W` itself.
pub const HELPER_FUNCTION: &str = "GlreelInject";
/// `rundll32` tells of a library that does not load in a dialog, which nobody may ever close.
const HELPER_TIME_MS: u32 = 30_000;

/// Where the library for a width lies in the collector's folder.
pub fn library_in(folder: &Path, width: Width) -> PathBuf {
    folder.join(format!("glreel{}.dll", width.bits()))
}

fn is_wow64(process: HANDLE) -> bool {
    let mut answer = 0;
    // SAFETY: Windows checks the handle.
    unsafe { IsWow64Process(process, &mut answer) };
    answer != 0
}

fn width_of(process: HANDLE) -> Width {
    // SAFETY: it takes no arguments.
    let is_system_wide = Width::OWN == Width::Bits64 || is_wow64(unsafe { GetCurrentProcess() });
    if is_system_wide && !is_wow64(process) { Width::Bits64 } else { Width::Bits32 }
}

/// kernel32 lies at one address in all processes of a width, so only a process of that width knows where.
fn queue_load(process: HANDLE, thread: HANDLE, library: &Path) -> io::Result<()> {
    let path = wide(library);
    // SAFETY: the memory is as long as the path, and `LoadLibraryW` takes one pointer, as a queued function does.
    unsafe {
        let memory = VirtualAllocEx(process, null(), 2 * path.len(), MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
        check((!memory.is_null()).into())?;
        check(WriteProcessMemory(process, memory, path.as_ptr().cast(), 2 * path.len(), null_mut()))?;
        let load = GetProcAddress(GetModuleHandleW(wide("kernel32").as_ptr()), c"LoadLibraryW".as_ptr().cast());
        let load = std::mem::transmute::<Option<_>, Option<unsafe extern "system" fn(usize)>>(load);
        check(QueueUserAPC(load, thread, memory as usize) as i32)
    }
}

/// Has Windows's `rundll32` of the other width load that library, which then calls [`serve_as_helper`].
fn ask_helper(library: &Path, width: Width, [process, thread]: [u32; 2]) -> io::Result<()> {
    // SAFETY: the length is the buffer's.
    let windows = path_from(|buffer, len| unsafe { GetSystemWindowsDirectoryW(buffer, len) })?;
    let system = if width == Width::Bits32 { "SysWOW64" } else { "Sysnative" };
    let mut entry = std::ffi::OsString::from("\"");
    entry.extend([library.as_os_str(), format!("\",{HELPER_FUNCTION} {process} {thread}").as_ref()]);
    let mut command = Command::new(windows.join(system).join("rundll32.exe"));
    let mut helper = command.raw_arg(entry).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    // SAFETY: the handle is open.
    if unsafe { WaitForSingleObject(helper.as_raw_handle(), HELPER_TIME_MS) } != WAIT_OBJECT_0 {
        helper.kill()?;
        return Err(io::ErrorKind::TimedOut.into());
    }
    match helper.wait()?.code() {
        Some(0) => Ok(()),
        error => Err(io::Error::from_raw_os_error(error.unwrap_or_default())),
    }
}

/// Fails with `NotFound` if the folder has no library of the process's width.
///
/// # Safety
/// The handles are those of a new, suspended process and of its thread.
pub unsafe fn inject(process: HANDLE, thread: HANDLE, folder: &Path) -> io::Result<()> {
    let width = width_of(process);
    let library = library_in(folder, width);
    library.metadata()?;
    match width == Width::OWN {
        true => queue_load(process, thread, &library),
        // SAFETY: passed on from the caller.
        false => ask_helper(&library, width, unsafe { [GetProcessId(process), GetThreadId(thread)] }),
    }
}

/// The helper's side. `ids` is its command line, and the result is its exit status.
pub fn serve_as_helper(ids: &str, folder: &Path) -> u32 {
    let mut ids = ids.split_whitespace().map(|id| id.parse().unwrap_or(0));
    let mut serve = || {
        let mut next = || ids.next().unwrap_or(0);
        // SAFETY: Windows checks the ids.
        let process = unsafe { own(OpenProcess(PROCESS_VM_OPERATION | PROCESS_VM_WRITE, 0, next())) }?;
        // SAFETY: as above.
        let thread = unsafe { own(OpenThread(THREAD_SET_CONTEXT, 0, next())) }?;
        queue_load(process.as_raw_handle(), thread.as_raw_handle(), &library_in(folder, Width::OWN))
    };
    serve().err().map_or(0, |error| error.raw_os_error().unwrap_or(1) as u32)
}
