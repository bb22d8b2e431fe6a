//! An output that has no name until it is worth one.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::{Access, AtFlags, CWD, access, linkat};
use tempfile::{Builder, TempPath};

use super::janitor::Janitor;
use super::uninterrupted::uninterrupted;

const HIDDEN: &str = ".glreel-";

pub struct Draft {
    file: File,
    /// Where a file must have some name, as on NFS and FAT.
    hidden: Option<(TempPath, Janitor)>,
}

/// Tells whether there is a file to replace. Fails if that must stay, or if nothing can have this name.
pub fn check_replaceable(path: &Path) -> io::Result<bool> {
    match fs::metadata(path) {
        // A rename would put a plain file in the place of a device or a pipe.
        Ok(old) if !old.is_file() => Err(io::Error::other("it is not a regular file")),
        // It would also pass over the protection of a read-only file.
        Ok(_) => Ok(access(path, Access::WRITE_OK).map(|()| true)?),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        Err(_) if path.file_name().is_none() || path.as_os_str().as_bytes().ends_with(b"/") => {
            Err(io::Error::other("it names no file"))
        }
        Err(_) => Ok(false),
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Draft {
    /// Fails now if `path` could not be written later.
    pub fn beside(path: &Path) -> io::Result<Self> {
        check_replaceable(path)?;
        let nameless = File::options().read(true).write(true).custom_flags(libc::O_TMPFILE).open(folder_of(path));
        match nameless {
            Err(error) if error.raw_os_error() == Some(libc::EOPNOTSUPP) => Self::hidden_in(folder_of(path)),
            file => Ok(Self { file: file?, hidden: None }),
        }
    }

    fn hidden_in(folder: &Path) -> io::Result<Self> {
        let create = |path: &Path| {
            let janitor = Janitor::watch(path);
            Ok((File::create_new(path)?, janitor))
        };
        let ((file, janitor), path) = Builder::new().prefix(HIDDEN).make_in(folder, create)?.into_parts();
        Ok(Self { file, hidden: Some((path, janitor)) })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Gives it this name, in the same folder, and replaces any file there in one step.
    pub fn publish(self, path: &Path) -> io::Result<()> {
        if let Some((hidden, _janitor)) = self.hidden {
            // NFS may tell of a full disk only now.
            self.file.sync_data()?;
            return Ok(hidden.persist(path)?);
        }
        let descriptor = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        let link = |name: &Path| io::Result::Ok(linkat(CWD, &descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        match link(path) {
            // Only a rename can replace a file, and it needs a name to start from.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                uninterrupted(|| Ok(Builder::new().prefix(HIDDEN).make_in(folder_of(path), link)?.persist(path)?))
            }
            linked => linked,
        }
    }
}
