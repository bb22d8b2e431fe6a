//! An output that has no name until it is published.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, is_separator};

use tempfile::{Builder, TempPath};

use super::claim::{Claim, folder_of};
use crate::sys::janitor::Janitor;
use crate::sys::outputs::{check_writable, create_nameless, give_name};
use crate::sys::signals::uninterrupted;

const HIDDEN: &str = ".glreel-";

pub struct Draft {
    file: File,
    /// The temporary name, on a file system where every file must have one.
    hidden: Option<(TempPath, Janitor)>,
}

/// Tells whether there is a file to replace. Fails if that file must stay, or if no file can have this name.
pub fn check_replaceable(path: &Path) -> io::Result<bool> {
    match fs::metadata(path) {
        // A rename would put a plain file in the place of a device or a pipe.
        Ok(old) if !old.is_file() => Err(io::Error::other("it is not a regular file")),
        // A rename would also pass over the protection of a read-only file.
        Ok(_) => check_writable(path).map(|()| true),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        Err(_) if path.file_name().is_none() || path.to_string_lossy().ends_with(is_separator) => {
            Err(io::Error::other("it names no file"))
        }
        Err(_) => Ok(false),
    }
}

impl Draft {
    /// Fails now if `path` could not be written later.
    pub fn beside(path: &Path) -> io::Result<Self> {
        check_replaceable(path)?;
        match create_nameless(folder_of(path))? {
            Some(file) => Ok(Self { file, hidden: None }),
            None => Self::hidden_in(folder_of(path)),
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

    /// [`Self::publish`], with any file of that name moved aside first. Gives where that file is now.
    pub fn publish_keeping_earlier(self, path: &Path) -> io::Result<Option<Claim>> {
        let earlier = check_replaceable(path)?.then(|| Claim::free_beside(path, "earlier"));
        earlier.iter().try_for_each(|earlier| fs::rename(path, earlier.path()))?;
        match (self.publish(path), earlier) {
            (Err(error), Some(earlier)) if fs::rename(earlier.path(), path).is_err() => {
                Err(io::Error::new(error.kind(), format!("{error}; the earlier file is now {:?}", earlier.path())))
            }
            (published, earlier) => published.map(|()| earlier),
        }
    }

    /// Gives the file this name, in the same folder, and replaces any file there in one step.
    pub fn publish(self, path: &Path) -> io::Result<()> {
        if let Some((hidden, _janitor)) = self.hidden {
            // NFS may tell of a full disk only now.
            self.file.sync_data()?;
            return Ok(hidden.persist(path)?);
        }
        let link = |name: &Path| give_name(&self.file, name);
        match link(path) {
            // Only a rename can replace a file, and a rename needs a name to start from.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                uninterrupted(|| Ok(Builder::new().prefix(HIDDEN).make_in(folder_of(path), link)?.persist(path)?))
            }
            linked => linked,
        }
    }
}
