//! Writes an output file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Claim, Draft, check_replaceable};

/// Makes a write past `ulimit -f` an error like a full disk, where SIGXFSZ would end the process with no word of why.
pub fn survive_size_limit() {
    extern "C" fn carry_on(_: libc::c_int) {}
    // A handler, unlike SIG_IGN, is not inherited by a captured program.
    // SAFETY: the handler does nothing, and no other thread runs yet.
    unsafe {
        if libc::signal(libc::SIGXFSZ, carry_on as *const () as libc::sighandler_t) == libc::SIG_IGN {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        }
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Keeps every other glreel from writing or removing `path`.
pub fn claim(path: &Path) -> Result<Claim> {
    Claim::take(path).with_context(|| cannot_write(path))
}

/// The same for a capture. Other tools choose a replayer by the extension, so it must not promise apitrace's format.
pub fn claim_capture(path: &Path) -> Result<Claim> {
    ensure!(
        !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("trace")),
        "{}: .trace is apitrace's format, which glreel only reads; name it {}",
        cannot_write(path),
        path.with_extension("reel").display()
    );
    claim(path)
}

/// Fills a nameless file, and then names it `path`. Refuses to replace `input`, under any of its names.
pub fn write(path: &Path, input: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    Pending::new(&claim(path)?, input)?.write(fill)
}

/// Removes a file that `write` would replace, if there is one.
pub fn remove(path: &Path, input: &Path) -> Result<()> {
    let _claim = claim(path)?;
    check_not_input(path, input)?;
    let remove = || if check_replaceable(path)? { fs::remove_file(path) } else { Ok(()) };
    remove().with_context(|| cannot_write(path))
}

/// The regular files directly in a folder, in order. One that does not exist has none.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let list = || folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
    let mut files = list().with_context(|| format!("cannot list {}", folder.display()))?;
    files.retain(|path| path.is_file());
    files.sort_unstable();
    Ok(files)
}

/// With its parents.
pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

pub fn check_not_input(path: &Path, input: &Path) -> Result<()> {
    let identity = |path| fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| (file.dev(), file.ino()));
    ensure!(identity(path).is_none_or(|old| Some(old) != identity(input)), "{}: it is the input", cannot_write(path));
    Ok(())
}

/// A file that takes long to write, or is read back first. Nothing is left of it unless it is kept.
pub struct Pending<'a> {
    draft: Draft,
    destination: &'a Path,
}

impl<'a> Pending<'a> {
    pub fn new(claim: &'a Claim, input: &Path) -> Result<Self> {
        let destination = claim.path();
        check_not_input(destination, input)?;
        Ok(Self { draft: Draft::beside(destination).with_context(|| cannot_write(destination))?, destination })
    }

    pub fn file(&self) -> io::Result<File> {
        self.draft.file().try_clone()
    }

    /// Fills it and keeps it.
    pub fn write(self, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
        let mut out = BufWriter::new(self.draft.file());
        fill(&mut out).and_then(|()| Ok(out.flush()?)).with_context(|| cannot_write(self.destination))?;
        drop(out);
        self.keep()
    }

    pub fn keep(self) -> Result<()> {
        let destination = self.destination;
        self.keep_as(destination)
    }

    /// Under another name in the same folder.
    pub fn keep_as(self, path: &Path) -> Result<()> {
        self.draft.publish(path).with_context(|| cannot_write(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_replaced_only_by_a_whole_one_with_ordinary_permissions() {
        let folder = tempfile::tempdir().unwrap();
        let (path, input) = (folder.path().join("out"), Path::new("absent.reel"));
        fs::write(&path, "old").unwrap();
        let ordinary = fs::metadata(&path).unwrap().mode();

        let failed = write(&path, input, |out| {
            out.write_all(b"half")?;
            anyhow::bail!("stopped")
        });
        assert!(failed.is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);

        write(&path, input, |out| Ok(out.write_all(b"new")?)).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(fs::metadata(&path).unwrap().mode(), ordinary);
    }

    #[test]
    fn the_input_is_never_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let (path, link) = (folder.path().join("scene.reel"), folder.path().join("link.reel"));
        fs::write(&path, "calls").unwrap();
        std::os::unix::fs::symlink(&path, &link).unwrap();
        for refused in [write(&path, &link, |_| Ok(())), remove(&path, &link)] {
            assert_eq!(refused.unwrap_err().to_string(), format!("cannot write {}: it is the input", path.display()));
        }
        assert_eq!(fs::read(&path).unwrap(), b"calls");
    }
}
