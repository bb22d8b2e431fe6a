//! Opens a file, and answers from its index.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use super::chunk::{self, Head};
use super::summary::{BlocksSummary, CallsSummary, Entry, Summary, Tally, hull};
use super::{CaptureInfo, Ending, Error, FORMAT_VERSION, Landmark, ProcessInfo, Records};
use crate::FrameEnd;
use crate::wire::Raw;

/// An open capture.
pub struct Reel {
    file: Arc<File>,
    version: u32,
    info: CaptureInfo,
    ending: Option<Ending>,
    damage: Option<Error>,
    offsets: Vec<u64>,
    processes: Vec<Process>,
}

/// The calls of one process.
#[derive(Clone)]
pub struct Process {
    pub(super) file: Arc<File>,
    info: ProcessInfo,
    pub(super) chunks: Arc<Vec<CallsChunk>>,
    pub(super) blocks: Arc<Vec<(u64, BlocksSummary)>>,
    frame_end: FrameEnd,
    is_imported: bool,
}

#[derive(Clone)]
pub(super) struct CallsChunk {
    pub offset: u64,
    pub summary: CallsSummary,
    /// The whole records of a chunk that the file ends within.
    pub salvaged: Option<Vec<u8>>,
}

/// The index at the end of a finished file, if it is sound.
fn stored_index(file: &File, len: u64) -> Option<Vec<Entry>> {
    let (mut trailer, mut raw) = ([0; chunk::TRAILER as usize], Vec::new());
    file.read_exact_at(&mut trailer, len.checked_sub(chunk::TRAILER)?).ok()?;
    let offset = u64::from_le_bytes(trailer.strip_suffix(chunk::END_MAGIC)?.try_into().ok()?);
    let head = Head::read(file, offset).ok().filter(|head| head.end() + chunk::TRAILER == len)?;
    let summary = head.parse_summary().ok().filter(|summary| matches!(summary, Summary::End(_)))?;
    head.unpack(file, &mut raw).ok()?;
    let mut index: Vec<Entry> = if raw.is_empty() { scan(file, len).0 } else { serde_json::from_slice(&raw).ok()? };
    index.push(Entry { offset, summary });
    Some(index)
}

/// The whole chunks from the start of the file, and why there are no more.
fn scan(file: &File, len: u64) -> (Vec<Entry>, Error) {
    let (mut index, mut offset) = (Vec::new(), chunk::FIRST_CHUNK);
    loop {
        let entry = Head::read(file, offset).and_then(|head| match head.parse_summary()? {
            _ if head.end() > len => Err(head.damaged("the file ends early")),
            Summary::End(_) => Err(head.damaged("the index is damaged")),
            summary => Ok((summary, head.end())),
        });
        match entry {
            Ok((summary, end)) => index.push(Entry { offset: std::mem::replace(&mut offset, end), summary }),
            Err(error) => return (index, error),
        }
    }
}

/// The calls that survive in a chunk that was cut short.
fn salvage(file: &File, len: u64, offset: u64) -> Option<CallsChunk> {
    let head = Head::read(file, offset).ok().filter(|head| head.end() > len)?;
    let Summary::Calls(whole) = head.parse_summary().ok()? else { return None };
    let mut raw = head.salvage(file, len).ok()?;
    let (mut tally, mut kept) = (Tally::new(whole.process, whole.first_call, whole.thread), 0);
    (tally.summary.first_frame, tally.summary.set_up) = (whole.first_frame, whole.set_up);
    while let Some(record) = Raw::first(&raw[kept..]).filter(|record| tally.add(record).is_some()) {
        kept += record.len;
    }
    raw.truncate(kept);
    let mut summary = CallsSummary { commands: whole.commands, ..tally.counted() };
    summary.commands.retain(|&opcode, used| {
        used.count = tally.counts.get(usize::from(opcode)).copied().unwrap_or(0).into();
        used.count > 0
    });
    Some(CallsChunk { offset, summary, salvaged: Some(raw) })
}

impl Reel {
    /// A file that was never finished, or that was cut short, opens up to its last whole call; see [`Self::damage`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_file(File::open(path)?)
    }

    #[doc(hidden)]
    pub fn from_file(file: File) -> Result<Self, Error> {
        let (len, mut start) = (file.metadata()?.len(), [0; chunk::FIRST_CHUNK as usize]);
        let read = file.read_at(&mut start, 0)?;
        let version = start[..read].strip_prefix(chunk::MAGIC).and_then(|rest| rest.try_into().ok());
        let version = match version.map(u32::from_le_bytes) {
            None | Some(0) => return Err(Error::Foreign),
            Some(version) if version > FORMAT_VERSION => return Err(Error::Newer(version)),
            Some(version) => version,
        };
        let (index, damage) = match stored_index(&file, len) {
            Some(index) => (index, None),
            None => match scan(&file, len) {
                (index, error) if index.is_empty() => return Err(error),
                (index, error) => (index, Some(error)),
            },
        };
        let file = Arc::new(file);
        let info = CaptureInfo::default();
        let mut reel = Self { file, version, info, ending: None, damage, offsets: Vec::new(), processes: Vec::new() };
        index.into_iter().try_for_each(|entry| reel.add(entry))?;
        if let Some(Error::Damaged { offset, .. }) = reel.damage
            && let Some(chunk) = salvage(&reel.file, len, offset)
        {
            Arc::make_mut(&mut reel.process_mut(chunk.summary.process, offset)?.chunks).push(chunk);
        }
        reel.processes.iter_mut().for_each(Process::choose_frame_end);
        Ok(reel)
    }

    fn process_mut(&mut self, process: usize, offset: u64) -> Result<&mut Process, Error> {
        self.processes.get_mut(process).ok_or(Error::Damaged { offset, reason: "a chunk belongs to no process" })
    }

    fn add(&mut self, Entry { offset, summary }: Entry) -> Result<(), Error> {
        self.offsets.push(offset);
        match summary {
            Summary::Capture(info) => self.info = info,
            Summary::Process(info) => {
                let (file, chunks, blocks) = (self.file.clone(), Arc::default(), Arc::default());
                let is_imported = self.info.imported.is_some();
                self.processes.push(Process { file, info, chunks, blocks, frame_end: FrameEnd::SWAP, is_imported });
            }
            Summary::Calls(summary) => {
                let chunks = &mut self.process_mut(summary.process, offset)?.chunks;
                Arc::make_mut(chunks).push(CallsChunk { offset, summary, salvaged: None });
            }
            Summary::Blocks(summary) => {
                Arc::make_mut(&mut self.process_mut(summary.process, offset)?.blocks).push((offset, summary));
            }
            Summary::End(ending) => self.ending = Some(ending),
        }
        Ok(())
    }

    pub fn format_version(&self) -> u32 {
        self.version
    }

    #[doc(hidden)]
    pub fn info(&self) -> &CaptureInfo {
        &self.info
    }

    #[doc(hidden)]
    pub fn ending(&self) -> Option<Ending> {
        self.ending
    }

    /// Why the file is not whole, as far as opening it shows.
    pub fn damage(&self) -> Option<&Error> {
        self.damage.as_ref()
    }

    /// Checks the checksum of every chunk that the index lists.
    pub fn verify(&self) -> Result<(), Error> {
        self.offsets.iter().try_for_each(|&offset| Head::read(&self.file, offset)?.packed(&self.file).map(drop))
    }

    /// In the order of their first calls.
    pub fn processes(&self) -> &[Process] {
        &self.processes
    }

    /// The position of the process with the most frames, counting swaps before other frame ends.
    pub fn main_process(&self) -> Option<usize> {
        let weight = |process: &Process| (process.frames_at(FrameEnd::SWAP), process.frames(), process.calls());
        (0..self.processes.len()).rev().max_by_key(|&at| weight(&self.processes[at]))
    }
}

impl Process {
    fn sum(&self, each: impl Fn(&CallsSummary) -> u64) -> u64 {
        self.chunks.iter().fold(0, |sum, chunk| sum.saturating_add(each(&chunk.summary)))
    }

    fn frames_at(&self, end: FrameEnd) -> u64 {
        self.sum(|summary| summary.frames(end))
    }

    fn choose_frame_end(&mut self) {
        let choices = [FrameEnd::SWAP, FrameEnd::READ_PIXELS.or(FrameEnd::FINISH), FrameEnd::FLUSH];
        let stated = self.info.frame_end.as_ref().and_then(|text| text.parse().ok());
        self.frame_end =
            stated.or_else(|| choices.into_iter().find(|&end| self.frames_at(end) > 0)).unwrap_or(FrameEnd::SWAP);
    }

    pub fn pid(&self) -> u32 {
        self.info.pid
    }

    pub fn executable(&self) -> &str {
        &self.info.executable
    }

    /// Whether apitrace recorded it. It then lacks most GL errors, and calls are numbered in the order in which they
    /// began, so those of different threads may come out of order.
    pub fn is_imported(&self) -> bool {
        self.is_imported
    }

    /// Swaps; in a process with none, `glReadPixels` and `glFinish`; and with none of those either, `glFlush`.
    pub fn frame_end(&self) -> FrameEnd {
        self.frame_end
    }

    /// The same calls, cut into frames another way.
    pub fn with_frame_end(self, frame_end: FrameEnd) -> Self {
        Self { frame_end, ..self }
    }

    /// How many frames have ended. Calls after the last of them belong to a frame with no picture.
    pub fn frames(&self) -> u64 {
        self.frames_at(self.frame_end)
    }

    pub fn calls(&self) -> u64 {
        self.sum(|summary| summary.calls)
    }

    /// Whether it holds only some frames of a run, each stretch of them after a set-up that restores the state.
    pub fn is_cut(&self) -> bool {
        self.chunks.iter().any(|chunk| chunk.summary.set_up)
    }

    /// Each stretch of consecutive calls, as its whole frames and its calls. Only a cut has more than one.
    fn stretches(&self) -> Vec<(Range<u64>, Range<u64>)> {
        let mut stretches = Vec::new();
        for CallsChunk { summary, .. } in self.chunks.iter() {
            if summary.first_frame.is_some() || stretches.is_empty() {
                let (frame, call) = (summary.first_frame.unwrap_or(0), summary.first_call);
                stretches.push((frame..frame, call..call));
            }
            if let Some((frames, calls)) = stretches.last_mut() {
                frames.end = frames.end.saturating_add(summary.frames(self.frame_end));
                *calls = hull(calls.clone(), summary.call_numbers());
            }
        }
        stretches
    }

    /// The numbers of the frames that have ended. They count from 0, unless it is a cut.
    pub fn frame_numbers(&self) -> Vec<Range<u64>> {
        self.stretches().into_iter().map(|(frames, _)| frames).filter(|frames| !frames.is_empty()).collect()
    }

    /// The numbers of the calls. They count from 0, unless it is a cut.
    pub fn call_numbers(&self) -> Vec<Range<u64>> {
        self.stretches().into_iter().map(|(_, calls)| calls).filter(|calls| !calls.is_empty()).collect()
    }

    /// How many calls raised a GL error or had no context.
    pub fn failed_calls(&self) -> u64 {
        self.sum(|summary| summary.failed)
    }

    /// How many digests there are to verify a replay against.
    pub fn digests(&self) -> u64 {
        self.sum(|summary| summary.digests)
    }

    /// How often each GL command occurs, a cut's set-up included.
    pub fn command_counts(&self) -> BTreeMap<&str, u64> {
        self.count_commands(|_| true)
    }

    /// How often the program itself called each GL command.
    pub fn program_command_counts(&self) -> BTreeMap<&str, u64> {
        self.count_commands(|summary| !summary.set_up)
    }

    /// How many GL calls a cut's set-ups make.
    pub fn set_up_calls(&self) -> u64 {
        self.count_commands(|summary| summary.set_up).into_values().fold(0, u64::saturating_add)
    }

    /// How much of the file a cut's set-ups take, with their bulk data, which lies just before their calls.
    pub fn set_up_bytes(&self) -> u64 {
        let end = |chunk: &CallsChunk| Head::read(&self.file, chunk.offset).map_or(chunk.offset, |head| head.end());
        let start = |at: usize| at.checked_sub(1).map_or(chunk::FIRST_CHUNK, |before| end(&self.chunks[before]));
        let set_ups = self.chunks.iter().enumerate().filter(|(_, chunk)| chunk.summary.set_up);
        set_ups.map(|(at, chunk)| end(chunk).saturating_sub(start(at))).fold(0, u64::saturating_add)
    }

    fn count_commands(&self, wanted: impl Fn(&CallsSummary) -> bool) -> BTreeMap<&str, u64> {
        let mut counts = BTreeMap::<_, u64>::new();
        let summaries = self.chunks.iter().map(|chunk| &chunk.summary).filter(|summary| wanted(summary));
        for used in summaries.flat_map(|summary| summary.commands.values()) {
            let count = counts.entry(used.name.as_str()).or_default();
            *count = count.saturating_add(used.count);
        }
        counts
    }

    #[doc(hidden)]
    pub fn landmarks(&self) -> impl Iterator<Item = &Landmark> {
        self.chunks.iter().flat_map(|chunk| &chunk.summary.landmarks)
    }

    /// Every record, from the start.
    pub fn records(&self) -> Records {
        Records::new(self.clone())
    }
}
