//! The ways in which a user asks for a frame: the terminal, a key in the program's window, and `glreel trigger`.
//!
//! That command leaves an empty file in the collector's private folder, and the collector takes it away.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io, io::Write, thread};

use glreel_os::keyboard::Keyboard;
use glreel_os::{files::create_private, program::library_folder, signals};

/// Holds the process id of a collector that takes triggers.
const WAITING: &str = "waiting";
const REQUEST: &str = "trigger";
const TIME_TO_ANSWER: Duration = Duration::from_secs(5);

pub struct Triggers {
    pub terminal: signals::Triggers,
    pub keyboard: Option<Keyboard>,
    request: PathBuf,
}

impl Triggers {
    pub fn install(folder: &Path) -> io::Result<Self> {
        write!(create_private(&folder.join(WAITING))?, "{}", std::process::id())?;
        Ok(Self { terminal: signals::Triggers::install()?, keyboard: None, request: folder.join(REQUEST) })
    }

    /// Whether the user has asked since this was last called. `is_captured` tells whether a process is the program's.
    pub fn fired(&mut self, is_captured: impl Fn(u32) -> bool) -> bool {
        let pressed_in = self.keyboard.as_mut().and_then(Keyboard::pressed_in);
        self.terminal.fired() | pressed_in.is_some_and(is_captured) | fs::remove_file(&self.request).is_ok()
    }
}

/// A `glreel capture` of this user's that takes triggers.
pub struct Waiting {
    pub process_id: u32,
    folder: PathBuf,
}

impl Waiting {
    pub fn all() -> io::Result<Vec<Self>> {
        let folders = library_folder()?.read_dir()?.flatten();
        let folders = folders.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"glreel-"));
        let waiting = |folder: PathBuf| {
            let process_id = fs::read_to_string(folder.join(WAITING)).ok()?.parse().ok()?;
            let has_ended = glreel_os::program::Process::open(process_id).ok()?.has_ended();
            (!has_ended).then_some(Self { process_id, folder })
        };
        let mut all = Vec::from_iter(folders.map(|entry| entry.path()).filter_map(waiting));
        all.sort_by_key(|waiting| waiting.process_id);
        Ok(all)
    }

    /// Returns once the collector has the request.
    pub fn trigger(&self) -> io::Result<()> {
        let (request, began) = (self.folder.join(REQUEST), Instant::now());
        match create_private(&request) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            created => drop(created),
        }
        while request.exists() {
            if began.elapsed() > TIME_TO_ANSWER {
                fs::remove_file(&request)?;
                return Err(io::Error::other(
                    "it does not answer; check whether it is stopped, or has finished recording",
                ));
            }
            thread::sleep(Duration::from_millis(2));
        }
        Ok(())
    }
}
