//! Files that vanish unless they are kept, private files, and locks on names.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::{io, os::windows::fs::OpenOptionsExt};
use std::{path::Path, ptr::null};

use windows_sys::Win32::Foundation::{ERROR_ALREADY_EXISTS, GENERIC_READ, GENERIC_WRITE};
use windows_sys::{Win32::Storage::FileSystem::*, Win32::System::Threading::CreateEventW};

use super::{check, own, process::path_from, wide};

pub fn check_writable(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path).map(drop)
}

fn delete_on_close(file: &File, is_wanted: bool) -> io::Result<()> {
    let (handle, info) = (file.as_raw_handle(), FILE_DISPOSITION_INFO { DeleteFile: is_wanted });
    // SAFETY: the struct is that of the class.
    check(unsafe {
        SetFileInformationByHandle(handle, FileDispositionInfo, (&raw const info).cast(), size_of_val(&info) as u32)
    })
}

/// Every file has a name on Windows. Nobody can open this one by its name, and Windows deletes it however we end.
pub fn create_nameless(folder: &Path) -> io::Result<Option<File>> {
    let access = GENERIC_READ | GENERIC_WRITE | DELETE;
    let create = |path: &Path| File::options().write(true).access_mode(access).create_new(true).open(path);
    let (file, mut name) = tempfile::Builder::new().prefix(".glreel-").make_in(folder, create)?.into_parts();
    delete_on_close(&file, true)?;
    name.disable_cleanup(true);
    Ok(Some(file))
}

/// Gives a file from [`create_nameless`] a name that no file has yet.
pub fn give_name(file: &File, name: &Path) -> io::Result<()> {
    // A long path works only in the form that `canonicalize` gives.
    let name = std::path::absolute(name)?;
    let name = name.parent().unwrap_or(&name).canonicalize()?.join(name.file_name().unwrap_or_default());
    delete_on_close(file, false)?;
    // SAFETY: the length is the buffer's, and both names are terminated.
    let moved = path_from(|buffer, len| unsafe { GetFinalPathNameByHandleW(file.as_raw_handle(), buffer, len, 0) })
        .and_then(|now| check(unsafe { MoveFileExW(wide(now).as_ptr(), wide(name).as_ptr(), 0) }));
    moved.inspect_err(|_| _ = delete_on_close(file, true))
}

/// A user's temporary folder is private, and what is made in it inherits that.
pub fn create_private(path: &Path) -> io::Result<File> {
    File::create_new(path)
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

/// Windows puts no limit on the size of a process's files.
pub fn survive_size_limit() {}

/// An event whose name follows from a path. It exists for as long as its holder, however that ends.
pub struct NameLock(#[allow(dead_code, reason = "it only has to stay open")] OwnedHandle);

impl NameLock {
    /// `None` if someone else holds the lock.
    pub fn take(folder: &Path, name: &OsStr) -> io::Result<Option<Self>> {
        let path = folder.canonicalize()?.join(name).to_string_lossy().to_uppercase();
        let name = wide(format!(r"Global\glreel-{:016x}", twox_hash::XxHash3_64::oneshot(path.as_bytes())));
        // SAFETY: the name is terminated.
        match unsafe { (own(CreateEventW(null(), 0, 0, name.as_ptr())), io::Error::last_os_error()) } {
            (Ok(event), error) => Ok((error.raw_os_error() != Some(ERROR_ALREADY_EXISTS as i32)).then(|| Self(event))),
            // Another user has made it.
            (Err(error), _) if error.kind() == io::ErrorKind::PermissionDenied => Ok(None),
            (Err(error), _) => Err(error),
        }
    }
}
