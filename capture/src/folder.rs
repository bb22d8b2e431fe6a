//! The private folder through which a program finds the library and the collector.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use glreel_link::{LIBRARY, journal};
use glreel_os::files::{Scratch, create_private};

static LIBRARY_BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library.so"));

pub struct Folder(Scratch);

impl Folder {
    pub fn create() -> io::Result<Self> {
        let parent = glreel_os::program::library_folder()?;
        let fill = || {
            let folder = Self(Scratch::new_in(&parent)?);
            create_private(&folder.library())?.write_all(LIBRARY_BYTES)?;
            create_private(&folder.path().join(journal::FILE)).map(|_| folder)
        };
        fill().map_err(|error| io::Error::other(format!("cannot write the library to {parent:?}: {error}; set TMPDIR")))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn library(&self) -> PathBuf {
        self.path().join(LIBRARY)
    }

    pub fn journal(&self) -> Vec<u8> {
        std::fs::read(self.path().join(journal::FILE)).unwrap_or_default()
    }
}
