//! Writes an output file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Claim, Draft, check_replaceable, is_same_file};
pub use crate::sys::outputs::survive_size_limit;

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Keeps every other glreel from writing or removing `path`.
pub fn claim(path: &Path) -> Result<Claim> {
    Claim::take(path).with_context(|| cannot_write(path))
}

/// Claims the name of a capture. Other tools choose a replayer by the extension, so the name must not promise apitrace's format.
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

/// The regular files directly in a folder, in order. A missing folder has none.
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

/// Creates a folder with its parents.
pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

pub fn check_not_input(path: &Path, input: &Path) -> Result<()> {
    ensure!(!is_same_file(path, input), "{}: it is the input", cannot_write(path));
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

    /// Fills the file and keeps it.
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

    /// Keeps the file under another name in the same folder.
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
        let ordinary = fs::metadata(&path).unwrap().permissions();

        let failed = write(&path, input, |out| {
            out.write_all(b"half")?;
            anyhow::bail!("stopped")
        });
        assert!(failed.is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);

        write(&path, input, |out| Ok(out.write_all(b"new")?)).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(fs::metadata(&path).unwrap().permissions(), ordinary);
    }

    #[test]
    fn the_input_is_never_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let (path, link) = (folder.path().join("scene.reel"), folder.path().join("link.reel"));
        fs::write(&path, "calls").unwrap();
        fs::hard_link(&path, &link).unwrap();
        for refused in [write(&path, &link, |_| Ok(())), remove(&path, &link)] {
            assert_eq!(refused.unwrap_err().to_string(), format!("cannot write {}: it is the input", path.display()));
        }
        assert_eq!(fs::read(&path).unwrap(), b"calls");
    }
}
