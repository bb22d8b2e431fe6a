//! The capture file. It takes its name with the first GL call: an empty capture leaves an earlier file alone, and a
//! killed collector leaves one that opens. The earlier file is kept beside it until it is finished.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use glreel_os::files::{Claim, Draft, check_replaceable, followed, is_same_file};
use glreel_stream::{CaptureInfo, Ending, Writer};

use crate::error::Error;

pub struct Output {
    pub writer: Writer<File>,
    names: Names,
}

struct Names {
    path: PathBuf,
    /// Present until the file has taken its name.
    draft: Option<Draft>,
    is_published: bool,
    /// Where the file that had that name is now.
    earlier: Option<Claim>,
}

impl Names {
    fn publish(&mut self) -> io::Result<()> {
        let Some(draft) = self.draft.take() else { return Ok(()) };
        if check_replaceable(&self.path)? {
            let earlier = Claim::free_beside(&self.path, "earlier");
            fs::rename(&self.path, earlier.path())?;
            self.earlier = Some(earlier);
        }
        let published = draft.publish(&self.path);
        self.is_published = published.is_ok();
        self.earlier.take_if(|earlier| published.is_err() && fs::rename(earlier.path(), &self.path).is_ok());
        published
    }

    fn error(self, error: io::Error) -> Error {
        let mut left = String::from(match self.is_published {
            true => "; it holds what was recorded until then",
            false => "; nothing was recorded",
        });
        left.extend(self.earlier.map(|earlier| format!("; the earlier file is now {:?}", earlier.path())));
        Error::Output { path: self.path, error, left }
    }
}

impl Output {
    /// Fails now, and not after the program has run, if the file cannot be written.
    pub fn prepare(path: &Path, program: &OsString, arguments: &[OsString]) -> Result<Self, Error> {
        let path = followed(path);
        let words = || [program].into_iter().chain(arguments);
        let command = words().map(|word| word.to_string_lossy().into_owned()).collect();
        let info = CaptureInfo { glreel: env!("CARGO_PKG_VERSION").to_owned(), command, imported: None };
        let begin = || {
            let draft = Draft::beside(&path)?;
            if words().map(PathBuf::from).chain(which::which(program)).any(|input| is_same_file(&input, &path)) {
                return Err(io::Error::other("it is the program or one of its arguments"));
            }
            Ok((Writer::new(draft.file().try_clone()?, info)?, draft))
        };
        let (writer, draft) =
            begin().map_err(|error| Error::Output { path: path.clone(), error, left: String::new() })?;
        Ok(Self { writer, names: Names { path, draft: Some(draft), is_published: false, earlier: None } })
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()?;
        if self.writer.has_gl_calls() { self.names.publish() } else { Ok(()) }
    }

    /// Keeps what was written before `error`.
    pub fn abandon(mut self, error: io::Error) -> Error {
        // After a failed write, one that succeeded would hide the hole between them.
        if error.kind() == io::ErrorKind::InvalidData {
            let _ = self.writer.flush();
        }
        if self.writer.has_gl_calls() {
            let _ = self.names.publish();
        }
        self.names.error(error)
    }

    /// Tells whether any GL call was recorded, and so whether there is a file.
    pub fn finish(mut self, ending: Ending) -> Result<bool, Error> {
        if let Err(error) = self.flush() {
            return Err(self.abandon(error));
        }
        let Self { writer, names } = self;
        match writer.finish(ending).and_then(|_| names.earlier.iter().map(Claim::path).try_for_each(fs::remove_file)) {
            Ok(()) => Ok(names.is_published),
            Err(error) => Err(names.error(error)),
        }
    }
}
