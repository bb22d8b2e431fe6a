//! The private folder through which a program finds the library and the collector.

use std::io::{self, Write};
use std::{panic::resume_unwind, path::Path, thread};

use glreel_link::journal;
use glreel_link::options::{self, Options, Variables};
use glreel_os::files::{Scratch, create_private};
use glreel_os::process::Width;
use glreel_os::program::{library_folder, place_library};

static OWN_WIDTH: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/own-width"));
/// Empty in a build that had no target for it.
static OTHER_WIDTH: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/other-width"));

/// The library for programs of a width, if this build has it.
pub fn library(width: Width) -> Option<&'static [u8]> {
    Some(if width == Width::OWN { OWN_WIDTH } else { OTHER_WIDTH }).filter(|bytes| !bytes.is_empty())
}

pub struct Folder {
    scratch: Scratch,
    /// What the library has to be told.
    pub variables: Variables,
}

impl Folder {
    pub fn create(options: &Options) -> io::Result<Self> {
        let parent = library_folder()?;
        let fill = || {
            let scratch = Scratch::new_in(&parent)?;
            let (path, variables) = (scratch.path(), options.variables(&scratch.path().to_string_lossy()));
            let place = |width| library(width).map_or(Ok(()), |library| place_library(path, width, library));
            // Writing these is most of the time by which the program starts later.
            thread::scope(|scope| {
                let narrow = thread::Builder::new().spawn_scoped(scope, || place(Width::Bits32))?;
                place(Width::Bits64).and(narrow.join().unwrap_or_else(|panic| resume_unwind(panic)))
            })?;
            create_private(&path.join(options::FILE))?.write_all(options::file_text(&variables).as_bytes())?;
            create_private(&path.join(journal::FILE)).map(|_| Self { scratch, variables })
        };
        let variable = glreel_os::files::TEMPORARY_VARIABLE;
        fill().map_err(|error| {
            io::Error::other(format!("cannot write the library to {parent:?}: {error}; set {variable}"))
        })
    }

    pub fn path(&self) -> &Path {
        self.scratch.path()
    }

    pub fn journal(&self) -> Vec<u8> {
        std::fs::read(self.path().join(journal::FILE)).unwrap_or_default()
    }
}
