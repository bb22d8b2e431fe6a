//! Keeps a name for one writer, even before a file has it.
//!
//! A claim is a lock on one byte of the folder, at an offset that follows from the name. So it is the same however the
//! path is spelled, it needs no file of its own, and the kernel drops it when the process ends in any way.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::draft::folder_of;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;
const ATTEMPTS: u32 = 6;
const LONGEST_PAUSE_MICROS: u64 = 20_000;

pub struct Claim {
    path: PathBuf,
    _lock: Option<Lock>,
}

/// Where `path` leads, even by a link to a file that does not exist yet.
pub fn followed(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let next = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
        std::iter::successors(Some(path.to_owned()), next).take(MAX_LINKS).last().unwrap_or_default()
    })
}

struct Lock {
    folder: File,
    offset: libc::off_t,
}

impl Lock {
    fn new(path: &Path) -> io::Result<Self> {
        let hash = twox_hash::XxHash3_64::oneshot(path.file_name().unwrap_or_default().as_bytes());
        let folder = File::options().read(true).custom_flags(libc::O_DIRECTORY).open(folder_of(path))?;
        Ok(Self { folder, offset: (hash % libc::off_t::MAX as u64) as libc::off_t })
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

    /// A folder opens only for reading, which allows only shared locks. So this takes one, and then looks for others.
    fn take_alone(path: &Path) -> io::Result<Option<Self>> {
        let lock = Self::new(path)?;
        lock.control(libc::F_OFD_SETLK, libc::F_RDLCK)?;
        Ok((lock.control(libc::F_OFD_GETLK, libc::F_WRLCK)? == libc::F_UNLCK).then_some(lock))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing would not do while a child that another thread is starting has a copy of the descriptor.
        let _ = self.control(libc::F_OFD_SETLK, libc::F_UNLCK);
    }
}

impl Claim {
    /// Fails only if another has the name. What else is wrong with the path, the write itself will tell.
    pub fn take(path: &Path) -> io::Result<Self> {
        let real = followed(path);
        for _ in 0..ATTEMPTS {
            match Lock::take_alone(&real) {
                // Two that start at the same instant see each other, so each steps back for a time of its own.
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
        let claims = ["app.one", "app.two"].map(|name| Claim::free_beside(&folder.path().join(name), "full"));
        assert_eq!(claims.each_ref().map(|it| it.path().file_name().unwrap()), ["app.full.reel", "app.full-2.reel"]);
    }
}
