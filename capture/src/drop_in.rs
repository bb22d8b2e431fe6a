//! Puts the library beside a program that glreel cannot start, under the name that the program loads by itself.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use glreel_link::options;
use glreel_os::files::{Draft, Janitor};
use glreel_os::program::DROP_IN;

use crate::diagnosis::binary::{executable, is_our_library, library_for};
use crate::folder::Folder;

/// The files are removed when this is dropped. A library that a program still has loaded stays, and only forwards.
pub struct DropIn(Vec<(PathBuf, Janitor)>);

impl DropIn {
    pub fn place(program: &Path, folder: &Folder) -> io::Result<Self> {
        let name =
            DROP_IN.ok_or_else(|| io::Error::other("only a Windows program loads a library that lies beside it"))?;
        let program = executable(program)?;
        let (library, path) = (library_for(&program).map_err(io::Error::other)?, program.with_file_name(name));
        if path.exists() && !is_our_library(&path) {
            return Err(io::Error::other(format!(
                "it has an {name} of its own; move that away, or let glreel start it"
            )));
        }
        let mut placed = Self(Vec::new());
        let settings = options::file_text(&folder.variables);
        for (path, bytes) in [(program.with_file_name(options::FILE), settings.as_bytes()), (path, library)] {
            let draft = Draft::beside(&path)?;
            draft.file().write_all(bytes)?;
            draft.publish(&path)?;
            placed.0.push((path.clone(), Janitor::watch(&path)));
        }
        Ok(placed)
    }
}

impl Drop for DropIn {
    fn drop(&mut self) {
        self.0.iter().for_each(|(path, _)| _ = fs::remove_file(path));
    }
}
