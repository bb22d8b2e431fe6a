//! Processes as the tool help snapshots tell of them.

use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::{collections::BTreeSet, ffi::OsString, io, os::windows::ffi::OsStringExt};

use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};
use windows_sys::{Win32::Foundation::HANDLE, Win32::System::Diagnostics::ToolHelp::*};

use super::{check, files::is_same_file, own};

/// The path that a function writes into a buffer of the length that it is given.
pub fn path_from(fill: impl FnOnce(*mut u16, u32) -> u32) -> io::Result<PathBuf> {
    let mut buffer = vec![0; 1 << 15];
    let len = fill(buffer.as_mut_ptr(), buffer.len() as u32) as usize;
    check((0 < len && len < buffer.len()).into()).map(|()| OsString::from_wide(&buffer[..len]).into())
}

/// Windows has no signals.
pub fn ending_signal(_status: ExitStatus) -> Option<i32> {
    None
}

/// Ends this process with no exit handlers, which would tear a driver down beneath other threads. Nothing is flushed.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: neither call takes a pointer.
    unsafe { TerminateProcess(GetCurrentProcess(), status as u32) };
    std::process::abort()
}

/// Only Linux keeps a GPU's counters for its administrator.
pub fn is_administrator() -> bool {
    false
}

type Step<T> = unsafe extern "system" fn(HANDLE, *mut T) -> i32;

/// The entries of a snapshot. `entry` is an empty one that states its size.
pub(super) fn snapshot<T: Copy>(
    flags: u32,
    id: u32,
    mut entry: T,
    [first, next]: [Step<T>; 2],
) -> impl Iterator<Item = T> {
    // SAFETY: the call takes only numbers.
    let (snapshot, mut step): (Option<OwnedHandle>, _) =
        (unsafe { own(CreateToolhelp32Snapshot(flags, id)) }.ok(), first);
    std::iter::from_fn(move || {
        // SAFETY: the snapshot is open, and the entry is of the function's type.
        let found = unsafe { std::mem::replace(&mut step, next)(snapshot.as_ref()?.as_raw_handle(), &mut entry) };
        (found != 0).then_some(entry)
    })
}

fn terminated(text: &[u16]) -> PathBuf {
    OsString::from_wide(text.split(|&unit| unit == 0).next().unwrap_or_default()).into()
}

/// The executable comes first.
fn modules(id: u32) -> impl Iterator<Item = PathBuf> {
    let empty = MODULEENTRY32W { dwSize: size_of::<MODULEENTRY32W>() as u32, ..Default::default() };
    let modules = snapshot(TH32CS_SNAPMODULE | TH32CS_SNAPMODULE32, id, empty, [Module32FirstW, Module32NextW]);
    modules.map(|module| terminated(&module.szExePath))
}

/// The shared libraries that this process has loaded.
pub fn own_libraries() -> Option<BTreeSet<PathBuf>> {
    Some(modules(std::process::id()).skip(1).collect())
}

/// Each process that runs this executable and can be looked into: its id, and the shared libraries that it has loaded.
pub fn instances_of(executable: &Path) -> impl Iterator<Item = (u32, BTreeSet<PathBuf>)> {
    let empty = PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    snapshot(TH32CS_SNAPPROCESS, 0, empty, [Process32FirstW, Process32NextW]).filter_map(move |process| {
        executable.file_name()?.eq_ignore_ascii_case(terminated(&process.szExeFile)).then_some(())?;
        let mut modules = modules(process.th32ProcessID);
        is_same_file(&modules.next()?, executable).then(|| (process.th32ProcessID, modules.collect()))
    })
}
