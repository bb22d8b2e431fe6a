//! Writes a capture from the records of another, as edits and reductions do. This module serves only glreel itself.

use std::io::{self, Write};

use crate::compose::Composer;
use crate::{CaptureInfo, Ending, Place, Process, ProcessInfo, ProcessWriter, Record};

/// Calls keep their numbers, whatever is left out between them, and a cut keeps its set-ups.
pub struct Rewriter<W> {
    out: Composer<ProcessWriter<W>>,
    in_set_up: bool,
}

impl<W: Write> Rewriter<W> {
    /// Begins a file of one process, whose frames end as those of `like` do.
    pub fn new(out: W, capture: &CaptureInfo, like: &Process) -> io::Result<Self> {
        let mut capture = CaptureInfo { glreel: env!("CARGO_PKG_VERSION").to_owned(), ..capture.clone() };
        capture.imported.iter_mut().for_each(|imported| imported.cut_short = None);
        let (pid, executable) = (like.pid(), like.executable().to_owned());
        let process = ProcessInfo { pid, executable, frame_end: Some(like.frame_end().to_string()) };
        Ok(Self { out: Composer::new(ProcessWriter::new(out, capture, process)?), in_set_up: false })
    }

    /// Gives what is written next this thread and number, and puts it in a set-up if the place is in one.
    pub fn at(&mut self, place: Place) -> io::Result<&mut Composer<ProcessWriter<W>>> {
        if std::mem::replace(&mut self.in_set_up, place.set_up) != place.set_up {
            let (writer, process) = self.out.sink().writer()?;
            match place.set_up {
                true => writer.begin_set_up(process, place.call, place.frame)?,
                false => writer.end_set_up(process)?,
            }
        }
        self.out.go_to(place.thread, place.call);
        Ok(&mut self.out)
    }

    pub fn copy(&mut self, record: &Record) -> io::Result<()> {
        self.at(record.place()).map(|out| out.copy(record))
    }

    /// For a caller that begins and ends its own set-ups.
    pub fn into_composer(self) -> Composer<ProcessWriter<W>> {
        self.out
    }

    pub fn finish(self, ending: Option<Ending>) -> io::Result<W> {
        self.out.into_sink().finish(ending.unwrap_or_default())
    }
}
