//! Nameless files, private files, and locks on names.

use std::ffi::OsStr;
use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::{io, os::fd::AsRawFd, os::unix::ffi::OsStrExt};

use rustix::fs::{Access, AtFlags, CWD, access, linkat};

pub fn check_writable(path: &Path) -> io::Result<()> {
    Ok(access(path, Access::WRITE_OK)?)
}

/// `None` where every file must have a name, as on NFS and FAT.
pub fn create_nameless(folder: &Path) -> io::Result<Option<File>> {
    match File::options().read(true).write(true).custom_flags(libc::O_TMPFILE).open(folder) {
        Err(error) if error.raw_os_error() == Some(libc::EOPNOTSUPP) => Ok(None),
        file => file.map(Some),
    }
}

/// Gives a file from [`create_nameless`] a name that no file has yet.
pub fn give_name(file: &File, name: &Path) -> io::Result<()> {
    Ok(linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

/// Creates a file that only the user can open.
pub fn create_private(path: &Path) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

/// Makes a write past the limit on file size an error like a full disk, where it would end the process with no word of
/// why. Call this before any other thread starts.
pub fn survive_size_limit() {
    extern "C" fn carry_on(_: libc::c_int) {}
    // A handler, unlike SIG_IGN, is not inherited by a captured program.
    // SAFETY: the handler does nothing.
    unsafe {
        if libc::signal(libc::SIGXFSZ, carry_on as *const () as libc::sighandler_t) == libc::SIG_IGN {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        }
    }
}

/// A lock on one byte of a folder, at an offset that follows from a name. So the lock needs no file of its own, and the
/// kernel drops it when the process ends in any way.
pub struct NameLock {
    folder: File,
    offset: libc::off_t,
}

impl NameLock {
    /// `None` if someone else holds the lock, or is taking it at the same instant.
    pub fn take(folder: &Path, name: &OsStr) -> io::Result<Option<Self>> {
        let offset = (twox_hash::XxHash3_64::oneshot(name.as_bytes()) % libc::off_t::MAX as u64) as libc::off_t;
        let lock = Self { folder: File::options().read(true).custom_flags(libc::O_DIRECTORY).open(folder)?, offset };
        // A folder opens only for reading, which allows only shared locks. So we take one, and then look for others.
        lock.control(libc::F_OFD_SETLK, libc::F_RDLCK)?;
        Ok((lock.control(libc::F_OFD_GETLK, libc::F_WRLCK)? == libc::F_UNLCK).then_some(lock))
    }

    /// Gives the type of lock that the kernel answers with.
    fn control(&self, command: libc::c_int, kind: libc::c_int) -> io::Result<libc::c_int> {
        // SAFETY: all zeros is a valid `flock`, and these commands take a pointer to one.
        unsafe {
            let mut lock = libc::flock { l_type: kind as _, l_start: self.offset, l_len: 1, ..std::mem::zeroed() };
            match libc::fcntl(self.folder.as_raw_fd(), command, &raw mut lock) {
                -1 => Err(io::Error::last_os_error()),
                _ => Ok(lock.l_type.into()),
            }
        }
    }
}

impl Drop for NameLock {
    fn drop(&mut self) {
        // Closing would not do while a child that another thread is starting has a copy of the descriptor.
        let _ = self.control(libc::F_OFD_SETLK, libc::F_UNLCK);
    }
}
