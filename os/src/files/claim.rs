//! Keeps a name for one writer, even before a file has that name, and however the path is spelled.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::{fs, io, time::Duration};

use crate::sys::outputs::NameLock;

/// No system follows more.
const MAX_LINKS: usize = 40;
const ATTEMPTS: u32 = 6;
const LONGEST_PAUSE_MICROS: u64 = 20_000;

pub struct Claim {
    path: PathBuf,
    _lock: Option<NameLock>,
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where `path` leads, even by a link to a file that does not exist yet.
pub fn followed(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| {
        let next = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
        std::iter::successors(Some(path.to_owned()), next).take(MAX_LINKS).last().unwrap_or_default()
    })
}

impl Claim {
    /// Fails only if another writer has the name. The write itself reports anything else that is wrong with the path.
    pub fn take(path: &Path) -> io::Result<Self> {
        let real = followed(path);
        for _ in 0..ATTEMPTS {
            match NameLock::take(folder_of(&real), real.file_name().unwrap_or_default()) {
                // Two writers that start at the same instant see each other, so each steps back for a time of its own.
                Ok(None) => {
                    std::thread::sleep(Duration::from_micros(RandomState::new().hash_one(()) % LONGEST_PAUSE_MICROS))
                }
                taken => return Ok(Self { path: path.to_owned(), _lock: taken.ok().flatten() }),
            }
        }
        Err(io::Error::other("another glreel is writing it; wait for that to end, or choose another name"))
    }

    /// The first of `app.WORD.reel`, `app.WORD-2.reel` and so on that no file and no other writer has.
    pub fn free_beside(path: &Path, word: &str) -> Self {
        let mut ending = format!("{word}.reel");
        for attempt in 2u64.. {
            let name = path.with_extension(ending);
            if let Some(claim) = Self::take(&name).ok().filter(|_| name.symlink_metadata().is_err()) {
                return claim;
            }
            ending = format!("{word}-{attempt}.reel");
        }
        unreachable!("no folder holds that many files")
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn of_those_that_start_together_exactly_one_gets_the_name() {
        let (folder, barrier) = (tempfile::tempdir().unwrap(), Barrier::new(4));
        let take = || {
            barrier.wait();
            Claim::take(&folder.path().join("app.reel"))
        };
        let claims = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(take)).map(|it| it.join().unwrap()));
        assert_eq!(claims.iter().flatten().count(), 1);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn a_name_beside_a_file_is_not_given_twice() {
        let folder = tempfile::tempdir().unwrap();
        let claims = ["app.one", "app.two"].map(|name| Claim::free_beside(&folder.path().join(name), "cut"));
        assert_eq!(claims.each_ref().map(|it| it.path().file_name().unwrap()), ["app.cut.reel", "app.cut-2.reel"]);
    }
}
