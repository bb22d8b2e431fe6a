//! A temporary folder that only the user can enter.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{sys::janitor::Janitor, sys::outputs::create_private_folder};

pub struct Scratch {
    path: PathBuf,
    _janitor: Janitor,
}

impl Scratch {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        let create = |path: &Path| {
            let janitor = Janitor::watch(path);
            create_private_folder(path).map(|()| janitor)
        };
        let (_janitor, path) = tempfile::Builder::new().prefix("glreel-").make_in(parent, create)?.keep()?;
        Ok(Self { path, _janitor })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}
