//! Opens a file, and sorts its chunks by process.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use glreel_os::files::read_at;

use super::chunk::{self, Head};
use super::process::CallsChunk;
use super::summary::{Entry, Summary};
use super::{CaptureInfo, Ending, Error, FORMAT_VERSION, Process, index};
use crate::FrameEnd;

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
        let (index, damage) = match index::read(&file, len) {
            (index, Some(error)) if index.is_empty() => return Err(error),
            found => found,
        };
        let file = Arc::new(file);
        let info = CaptureInfo::default();
        let mut reel = Self { file, version, info, ending: None, damage, offsets: Vec::new(), processes: Vec::new() };
        index.into_iter().try_for_each(|entry| reel.add(entry))?;
        if let Some(Error::Damaged { offset, .. }) = reel.damage
            && let Some(chunk) = index::salvage(&reel.file, len, offset)
        {
            Arc::make_mut(&mut reel.process_mut(chunk.summary.process, offset)?.chunks).push(chunk);
        }
        reel.processes.iter_mut().for_each(Process::choose_frame_end);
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
                Arc::make_mut(chunks).push(CallsChunk { offset, summary, salvaged: None });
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
