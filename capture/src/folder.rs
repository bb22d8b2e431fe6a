//! The private folder through which a program finds the library and the collector.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

use glreel_link::{JOURNAL, LIBRARY, SOCKET};
use rustix::fs::{Access, StatVfsMountFlags, access, statvfs};

use glreel_os::files::Scratch;

static LIBRARY_BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library.so"));

pub struct Folder(Scratch);

const PRIVATE: u32 = 0o600;

/// `LD_PRELOAD` splits at spaces and colons, a socket's path holds 107 bytes, and a library must be executable.
fn is_suitable(parent: &Path) -> bool {
    let text = parent.as_os_str().as_bytes();
    parent.is_absolute()
        && text.len() < 80
        && !text.iter().any(|byte| b" :$".contains(byte))
        && access(parent, Access::WRITE_OK).is_ok()
        && statvfs(parent).is_ok_and(|mount| !mount.f_flag.contains(StatVfsMountFlags::NOEXEC))
}

impl Folder {
    pub fn create() -> io::Result<Self> {
        let parents =
            [Some(std::env::temp_dir()), std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from), Some("/tmp".into())];
        let parent = parents.into_iter().flatten().find(|parent| is_suitable(parent)).ok_or_else(|| {
            io::Error::other(
                "no temporary folder can hold a library: set TMPDIR to a short path that is not mounted noexec",
            )
        })?;
        let fill = || {
            let folder = Scratch::new_in(&parent)?;
            for (name, bytes) in [(LIBRARY, LIBRARY_BYTES), (JOURNAL, &[])] {
                File::options()
                    .write(true)
                    .create_new(true)
                    .mode(PRIVATE)
                    .open(folder.path().join(name))?
                    .write_all(bytes)?;
            }
            io::Result::Ok(Self(folder))
        };
        fill().map_err(|error| io::Error::other(format!("cannot write the library to {parent:?}: {error}; set TMPDIR")))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn listen(&self) -> io::Result<UnixListener> {
        let socket = self.path().join(SOCKET);
        let listener = UnixListener::bind(&socket)?;
        fs::set_permissions(socket, Permissions::from_mode(PRIVATE))?;
        listener.set_nonblocking(true)?;
        Ok(listener)
    }

    pub fn journal(&self) -> Vec<u8> {
        fs::read(self.path().join(JOURNAL)).unwrap_or_default()
    }

    /// The user's own libraries come first: a sanitizer insists on it, and what an overlay draws is then recorded.
    pub fn preload(&self) -> OsString {
        let mut list = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        list.push(if list.is_empty() { "" } else { ":" });
        list.push(self.path().join(LIBRARY));
        list
    }
}
