//! The capture file. It takes its name with the first GL call: an empty capture leaves an earlier file alone, and a
//! killed collector leaves one that opens.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use glreel_stream::{CaptureInfo, Ending, Writer};
use tempfile::{NamedTempFile, TempPath};

use crate::{Capture, Error};

pub struct Output {
    path: PathBuf,
    info: CaptureInfo,
    writer: Option<Writer<File>>,
    unnamed: Option<TempPath>,
}

fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // So that the error speaks of the folder, not of a random name in it.
    rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)?;
    tempfile::Builder::new().prefix(".glreel-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)
}

impl Output {
    /// Fails now, and not after the program has run, if the file cannot be written.
    pub fn prepare(capture: &Capture) -> Result<Self, Error> {
        let path = capture.output.canonicalize().unwrap_or_else(|_| capture.output.clone());
        let words = || [&capture.program].into_iter().chain(&capture.arguments);
        let command = words().map(|word| word.to_string_lossy().into_owned()).collect();
        let info = CaptureInfo { glreel: env!("CARGO_PKG_VERSION").to_owned(), command, imported: None };
        let output = Self { path, info, writer: None, unnamed: None };
        let inputs = words().map(PathBuf::from).chain(which::which(&capture.program)).filter(|input| input.is_file());
        if output.path.exists() && !output.path.is_file() {
            return Err(output.error(io::Error::other("it is not a regular file")));
        }
        if inputs.into_iter().any(|input| same_file::is_same_file(input, &output.path).unwrap_or(false)) {
            return Err(output.error(io::Error::other("it is the program or one of its arguments")));
        }
        temporary_beside(&output.path).map_err(|error| output.error(error))?;
        Ok(output)
    }

    pub fn error(&self, error: io::Error) -> Error {
        Error::Output { path: self.path.clone(), error }
    }

    pub fn writer(&mut self) -> io::Result<&mut Writer<File>> {
        if self.writer.is_none() {
            let (file, unnamed) = temporary_beside(&self.path)?.into_parts();
            (self.unnamed, self.writer) = (Some(unnamed), Some(Writer::new(file, self.info.clone())?));
        }
        Ok(self.writer.as_mut().expect("it was just made"))
    }

    pub fn has_gl_calls(&self) -> bool {
        self.writer.as_ref().is_some_and(Writer::has_gl_calls)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let flushed = self.writer.as_mut().map_or(Ok(()), Writer::flush);
        if self.unnamed.is_some() && self.has_gl_calls() {
            self.unnamed.take().map_or(Ok(()), |unnamed| unnamed.persist(&self.path))?;
        }
        flushed
    }

    pub fn finish(&mut self, ending: Ending) -> io::Result<()> {
        self.flush()?;
        self.writer.take().map_or(Ok(()), |writer| writer.finish(ending).map(drop))
    }
}
