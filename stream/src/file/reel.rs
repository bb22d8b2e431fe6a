//! Opens a file: finds its chunks from its index, or else by walking it as far as it is whole, and sorts them by
//! process.

use std::{fs::File, path::Path, sync::Arc};

use glreel_os::files::{read_at, read_exact_at};

use super::summary::{Entry, Summary};
use super::{CaptureInfo, Ending, Error, FORMAT_VERSION, Process, chunk, chunk::Head, process::CallsChunk};
use crate::{FrameEnd, limits};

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

impl Reel {
    /// A file that was never finished, or that was cut short, opens up to its last whole call; see [`Self::damage`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_file(File::open(path)?)
    }

    /// Like [`Self::open`], for a file that is open already or has no name.
    pub fn from_file(file: File) -> Result<Self, Error> {
        let (len, mut start) = (file.metadata()?.len(), [0; 64]);
        let read = read_at(&file, &mut start, 0)?;
        crate::lfs::check(&start[..read])?;
        let version = start[..read].strip_prefix(chunk::MAGIC).and_then(|rest| rest.first_chunk().copied());
        let version = match version.map(u32::from_le_bytes) {
            None | Some(0) => return Err(Error::Foreign),
            Some(version) if version > FORMAT_VERSION => return Err(Error::Newer(version)),
            Some(version) => version,
        };
        let (index, damage) = match read_index(&file, len).ok_or_else(|| scan(&file, len)) {
            Ok(index) => (index, None),
            Err((index, error)) if index.is_empty() => return Err(error),
            Err((index, error)) => (index, Some(error)),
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
        reel.processes.iter_mut().for_each(Process::join_share_groups);
        Ok(reel)
    }

    /// The file that it reads, from which another process can open it with [`Self::from_file`].
    pub fn file(&self) -> &File {
        &self.file
    }

    fn process_mut(&mut self, process: usize, offset: u64) -> Result<&mut Process, Error> {
        self.processes.get_mut(process).ok_or(Error::Damaged { offset, reason: "a chunk belongs to no process" })
    }

    fn add(&mut self, Entry { offset, summary }: Entry) -> Result<(), Error> {
        self.offsets.push(offset);
        match summary {
            Summary::Capture(info) => self.info = info,
            Summary::Process(info) => {
                self.processes.push(Process::new(self.file.clone(), info, self.info.imported.is_some()));
            }
            Summary::Calls(summary) => {
                let chunks = &mut self.process_mut(summary.process, offset)?.chunks;
                Arc::make_mut(chunks).push(CallsChunk { offset, summary, part: None, foreign: None });
            }
            Summary::Blocks(summary) => {
                Arc::make_mut(&mut self.process_mut(summary.process, offset)?.blocks).push((offset, summary));
            }
            Summary::End(ending) => self.ending = Some(ending),
        }
        Ok(())
    }

    /// The version that the file was written in.
    pub fn format_version(&self) -> u32 {
        self.version
    }

    /// What the file says of the whole capture.
    pub fn info(&self) -> &CaptureInfo {
        &self.info
    }

    /// How the program ended, unless the file was never finished.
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

    /// The processes, in the order of their first calls.
    pub fn processes(&self) -> &[Process] {
        &self.processes
    }

    /// The position of the process with the most frames, counting swaps before other frame ends.
    pub fn main_process(&self) -> Option<usize> {
        let weight = |process: &Process| (process.frames_at(FrameEnd::SWAP), process.frames(), process.calls());
        (0..self.processes.len()).rev().max_by_key(|&at| weight(&self.processes[at]))
    }
}

/// `None` unless the file has a sound end, and all its chunks can be listed.
fn read_index(file: &File, len: u64) -> Option<Vec<Entry>> {
    let mut trailer = [0; chunk::TRAILER as usize];
    read_exact_at(file, &mut trailer, len.checked_sub(chunk::TRAILER)?).ok()?;
    let offset = u64::from_le_bytes(trailer.strip_suffix(chunk::END_MAGIC)?.try_into().ok()?);
    let head = Head::read(file, offset).ok().filter(|head| head.end() + chunk::TRAILER == len)?;
    let summary = head.parse_summary().ok().filter(|summary| matches!(summary, Summary::End(_)))?;
    let mut raw = Vec::new();
    if head.check_payload(limits::INDEX).is_ok() {
        head.unpack(file, &mut raw).ok()?;
    }
    let mut index = if raw.is_empty() || limits::check_brackets(&raw).is_err() {
        let (index, Error::Damaged { offset: reached, .. }) = scan(file, len) else { return None };
        (reached == offset).then_some(index)?
    } else {
        serde_json::from_slice(&raw).ok()?
    };
    index.push(Entry { offset, summary });
    // An index that listed a chunk many times would make a small file endless.
    index.is_sorted_by(|one, next| one.offset.saturating_add(chunk::HEAD as u64) <= next.offset).then_some(index)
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
    Some(CallsChunk::of_part(offset, whole, head.salvage(file, len).ok()?))
}
