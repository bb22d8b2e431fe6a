//! The file of a whole run. It takes its name with the first GL call: an empty capture leaves an earlier file alone, and a
//! killed collector leaves one that opens. The earlier file is kept beside it until it is finished.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use glreel_link::ring::Consumer;
use glreel_os::files::{Claim, Draft};
use glreel_stream::{CaptureInfo, Ending, ProcessInfo, Writer, wire::Raw};

use crate::error::Error;
use crate::recorder::{Recorder, Source};

pub struct Output {
    writer: Writer<File>,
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
        self.earlier = draft.publish_keeping_earlier(&self.path)?;
        self.is_published = true;
        Ok(())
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

/// The whole records within the first part of `bytes`, so that a full ring is freed before all of it is compressed.
fn first_records(bytes: &[u8]) -> &[u8] {
    const PIECE: usize = 4 << 20;
    let mut len = 0;
    while bytes.len() > PIECE
        && len < PIECE
        && let Some(record) = Raw::first(&bytes[len..])
    {
        len += record.len;
    }
    if len == 0 { bytes } else { &bytes[..len] }
}

impl Output {
    pub fn new(path: PathBuf, draft: Draft, info: CaptureInfo) -> io::Result<Self> {
        let writer = Writer::new(draft.file().try_clone()?, info)?;
        Ok(Self { writer, names: Names { path, draft: Some(draft), is_published: false, earlier: None } })
    }
}

impl Recorder for Output {
    fn add_process(&mut self, info: ProcessInfo, _: &Consumer) -> io::Result<usize> {
        self.writer.add_process(info)
    }

    fn drain(&mut self, process: usize, Source { ring, .. }: &mut Source) -> io::Result<bool> {
        let records = first_records(ring.pending());
        let len = records.len();
        self.writer.append(process, records)?;
        ring.consume(len);
        Ok(len > 3 << 20)
    }

    fn close_process(&mut self, process: usize, last_records: &[u8]) -> io::Result<()> {
        self.writer.append(process, last_records)?;
        self.writer.close_process(process)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()?;
        if self.writer.has_gl_calls() { self.names.publish() } else { Ok(()) }
    }

    fn has_gl_calls(&self) -> bool {
        self.writer.has_gl_calls()
    }

    fn abandon(mut self: Box<Self>, error: io::Error) -> Error {
        // After a failed write, one that succeeded would hide the hole between them.
        if error.kind() == io::ErrorKind::InvalidData {
            let _ = self.writer.flush();
        }
        if self.writer.has_gl_calls() {
            let _ = self.names.publish();
        }
        self.names.error(error)
    }

    fn finish(mut self: Box<Self>, ending: Ending) -> Result<bool, Error> {
        if let Err(error) = self.flush() {
            return Err(self.abandon(error));
        }
        let Self { writer, names } = *self;
        match writer.finish(ending).and_then(|_| names.earlier.iter().map(Claim::path).try_for_each(fs::remove_file)) {
            Ok(()) => Ok(names.is_published),
            Err(error) => Err(names.error(error)),
        }
    }
}
