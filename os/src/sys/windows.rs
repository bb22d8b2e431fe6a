//! The services on Windows. They use only what Microsoft documents, and nothing newer than Windows 10.

pub mod files;
pub mod handover;
pub mod injection;
pub mod memory;
pub mod pages;
pub mod presence;
pub mod process;
pub mod shared_memory;
pub mod sparse;
pub mod threads;

#[cfg(feature = "host")]
pub mod child;
#[cfg(feature = "host")]
pub mod console;
#[cfg(feature = "host")]
pub mod crash;
#[cfg(feature = "host")]
pub mod janitor;
#[cfg(feature = "keyboard")]
pub mod keyboard;
#[cfg(feature = "host")]
pub mod outputs;
#[cfg(feature = "host")]
pub mod program;
#[cfg(feature = "host")]
pub mod sandbox;
#[cfg(feature = "host")]
pub mod signals;

use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::{ffi::OsStr, io, os::windows::ffi::OsStrExt};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// The outcome of a function that returns a `BOOL`.
fn check(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// # Safety
/// `handle` is the result of a function that opens one.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null() && handle != INVALID_HANDLE_VALUE).into())?;
    // SAFETY: passed on from the caller.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}
