//! Writes an output file whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// Fills a temporary file beside `path`, then renames it. Refuses to replace `input`, under any of its names.
pub fn write(path: &Path, input: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    replace(path, input, fill).with_context(|| format!("cannot write {}", path.display()))
}

/// Removes a file that `write` would replace, if there is one.
pub fn remove(path: &Path, input: &Path) -> Result<()> {
    let remove = || if check_replaceable(path, input)? { Ok(fs::remove_file(path)?) } else { anyhow::Ok(()) };
    remove().with_context(|| format!("cannot write {}", path.display()))
}

/// Tells whether the file exists.
fn check_replaceable(path: &Path, input: &Path) -> Result<bool> {
    let Ok(old) = fs::metadata(path) else { return Ok(false) };
    // A rename would put a plain file in the place of a device or a pipe.
    ensure!(old.is_file(), "it is not a regular file");
    let is_input = fs::metadata(input).is_ok_and(|input| (input.dev(), input.ino()) == (old.dev(), old.ino()));
    ensure!(!is_input, "it is the input");
    Ok(true)
}

fn replace(path: &Path, input: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    let temporary = beside(path, input)?;
    let mut out = BufWriter::new(temporary.as_file());
    fill(&mut out)?;
    out.flush()?;
    drop(out);
    temporary.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

fn beside(path: &Path, input: &Path) -> Result<NamedTempFile> {
    check_replaceable(path, input)?;
    let folder = path.parent().context("it names no file")?;
    // Temporary files are private by default. The umask applies to this mode.
    let ordinary = Permissions::from_mode(0o666);
    Ok(tempfile::Builder::new().prefix(".glreel-").permissions(ordinary).tempfile_in(folder)?)
}

/// A file that takes long to write, or is read back first. It is removed unless it is kept.
pub struct Pending<'a> {
    temporary: NamedTempFile,
    destination: &'a Path,
}

impl<'a> Pending<'a> {
    pub fn new(destination: &'a Path, input: &Path) -> Result<Self> {
        let temporary =
            beside(destination, input).with_context(|| format!("cannot write {}", destination.display()))?;
        Ok(Self { temporary, destination })
    }

    pub fn path(&self) -> &Path {
        self.temporary.path()
    }

    pub fn file(&self) -> std::io::Result<File> {
        self.temporary.as_file().try_clone()
    }

    pub fn keep(self) -> Result<()> {
        let kept = self.temporary.persist(self.destination).map_err(|failure| failure.error);
        kept.map(drop).with_context(|| format!("cannot write {}", self.destination.display()))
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
        let error = write(&path, &link, |_| Ok(())).unwrap_err();
        assert_eq!(error.root_cause().to_string(), "it is the input");
        assert_eq!(remove(&path, &link).unwrap_err().root_cause().to_string(), "it is the input");
        assert_eq!(fs::read(&path).unwrap(), b"calls");
    }
}
