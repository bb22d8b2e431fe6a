//! A file that starts with a snapshot, or with the process, and takes the records from then on. Another thread compresses
//! and writes it, so that the program stands still only for the reading.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::time::Duration;

use glreel_gl_api::{Cmd, enums::*};
use glreel_inspect::snapshot::Shortfall;
use glreel_os::files::{Draft, read_at};
use glreel_stream::compose::{Composer, Sink};
use glreel_stream::{
    CallNumber, CaptureInfo, Ending, FrameEnd, FrameNumber, ProcessInfo, Record, Writer, event::Event,
};

use super::news::Recording;

const BATCH: usize = 256 << 10;
/// How many batches may wait for the writer, which is half a gibibyte.
const BACKLOG: usize = 2048;

/// Where a process's files go, and what they say of themselves.
pub struct Heading {
    pub beside: PathBuf,
    pub capture: CaptureInfo,
    pub process: ProcessInfo,
}

enum Step {
    Append(Vec<u8>),
    BeginSetUp(CallNumber, FrameNumber),
    EndSetUp,
    /// Sends a finished file back, which is a copy unless `is_last`.
    Finish {
        ending: Ending,
        is_last: bool,
        to: Sender<io::Result<Draft>>,
    },
}

pub struct Spool {
    batch: Vec<u8>,
    steps: SyncSender<Step>,
}

impl Spool {
    fn send_batch(&mut self) {
        if !self.batch.is_empty() {
            // A writer that has gone is found out when its file is asked for.
            let _ = self.steps.send(Step::Append(std::mem::replace(&mut self.batch, Vec::with_capacity(2 * BATCH))));
        }
    }

    fn send(&mut self, step: Step) {
        self.send_batch();
        let _ = self.steps.send(step);
    }
}

impl Sink for Spool {
    fn append(&mut self, records: &[u8]) {
        self.batch.extend_from_slice(records);
        if self.batch.len() >= BATCH {
            self.send_batch();
        }
    }
}

fn finish_copy(
    writer: &mut Writer<File>,
    draft: &Draft,
    beside: &std::path::Path,
    ending: Ending,
) -> io::Result<Draft> {
    writer.flush()?;
    let (copy, mut piece, mut at) = (Draft::beside(beside)?, vec![0; 1 << 20], 0);
    while let len @ 1.. = read_at(draft.file(), &mut piece, at)? {
        copy.file().write_all(&piece[..len])?;
        at += len as u64;
    }
    // On Windows, reading has moved the place that the writer writes at.
    draft.file().seek(io::SeekFrom::End(0))?;
    writer.finish_copy(copy.file(), ending).map(|()| copy)
}

/// After a failure, the records are dropped, and each file that is asked for is that failure.
fn write(mut writer: Writer<File>, draft: Draft, beside: PathBuf, steps: Receiver<Step>) {
    let mut state = io::Result::Ok(());
    let again =
        |state: &io::Result<()>| state.as_ref().copied().map_err(|it| io::Error::new(it.kind(), it.to_string()));
    for step in steps {
        match step {
            Step::Append(records) => state = state.and_then(|()| writer.append(0, &records)),
            Step::BeginSetUp(call, frame) => state = state.and_then(|()| writer.begin_set_up(0, call, frame)),
            Step::EndSetUp => state = state.and_then(|()| writer.end_set_up(0)),
            Step::Finish { ending, is_last: true, to } => {
                return drop(to.send(state.and_then(|()| writer.finish(ending)).map(|_| draft)));
            }
            Step::Finish { ending, to, .. } => {
                state = state.and_then(|()| writer.flush());
                drop(to.send(again(&state).and_then(|()| finish_copy(&mut writer, &draft, &beside, ending))));
            }
        }
    }
}

pub struct Take {
    pub out: Composer<Spool>,
    pub pause: Duration,
    pub shortfalls: Vec<Shortfall>,
    /// These become shortfalls once the program uses any count.
    pub uncounted: Vec<Shortfall>,
    /// Whether the accumulation buffer still has contents from before the snapshot.
    pub lacks_accumulation: bool,
}

fn as_gap(Shortfall { what, reason }: &Shortfall) -> Event {
    let advice = "if the frames need that, capture the whole run and cut them out of it".to_owned();
    Event::Gap { function: "a snapshot".to_owned(), reason: format!("it does not restore {what}: {reason}"), advice }
}

impl Take {
    /// With no `frame_end`, a reader chooses one.
    pub fn new(heading: &Heading, frame_end: Option<FrameEnd>) -> io::Result<Self> {
        let (draft, beside) = (Draft::beside(&heading.beside)?, heading.beside.clone());
        let mut writer = Writer::new(draft.file().try_clone()?, heading.capture.clone())?;
        writer
            .add_process(ProcessInfo { frame_end: frame_end.map(|end| end.to_string()), ..heading.process.clone() })?;
        let (steps, to_do) = sync_channel(BACKLOG);
        std::thread::Builder::new().spawn(move || write(writer, draft, beside, to_do))?;
        let out = Composer::new(Spool { batch: Vec::new(), steps });
        Ok(Self {
            out,
            pause: Duration::ZERO,
            shortfalls: Vec::new(),
            uncounted: Vec::new(),
            lacks_accumulation: false,
        })
    }

    pub fn begin_set_up(&mut self, call: CallNumber, frame: u64) {
        self.out.sink().send(Step::BeginSetUp(call, FrameNumber(frame)));
    }

    pub fn end_set_up(&mut self) {
        self.out.sink().send(Step::EndSetUp);
    }

    /// Has the file say so to whatever reads it.
    pub fn fall_short(&mut self, shortfalls: Vec<Shortfall>) {
        shortfalls.iter().for_each(|shortfall| self.out.event(&as_gap(shortfall)));
        self.shortfalls.extend(shortfalls);
    }

    /// Copies a record. A snapshot's lack becomes a shortfall with the first record that may depend on it.
    #[inline(always)]
    pub fn copy(&mut self, record: &Record, uses_counts: bool, lists_accumulate: bool) {
        if uses_counts && !self.uncounted.is_empty() {
            let uncounted = std::mem::take(&mut self.uncounted);
            self.fall_short(uncounted);
        }
        if let (Record::Call(call), true) = (record, self.lacks_accumulation) {
            let (is_accum, first) = (call.cmd == Cmd::glAccum, || call.arg::<u32>(0));
            if is_accum && first() == GL_LOAD || call.cmd == Cmd::glClear && first() & GL_ACCUM_BUFFER_BIT != 0 {
                self.lacks_accumulation = false;
            } else if is_accum || lists_accumulate && call.cmd.calls_lists() {
                self.lacks_accumulation = false;
                let reason = "GL gives only 8 of its bits, and only by drawing over the window".to_owned();
                self.fall_short(vec![Shortfall { what: "the accumulation buffer".to_owned(), reason }]);
            }
        }
        self.out.copy(record);
    }

    /// The file as it is now. Unless `is_last`, the take goes on.
    pub fn recording(&mut self, starts_with_frames: bool, ending: Ending, is_last: bool) -> Recording {
        let (to, file) = channel();
        self.out.sink().send(Step::Finish { ending, is_last, to });
        Recording { file, starts_with_frames, pause: self.pause, shortfalls: self.shortfalls.clone() }
    }
}
