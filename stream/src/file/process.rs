//! What the index tells of one process, with no call read.

use std::{collections::BTreeMap, fs::File, ops::Range, sync::Arc};

use rustc_hash::FxHashMap;

use super::summary::{BlocksSummary, CallsSummary, CommandUse, Tally, hull};
use super::{Landmark, ProcessInfo, Records, chunk, chunk::Head};
use super::{blocks::BlockChunks, sharing};
use crate::event::{ContextId, Event};
use crate::{FrameEnd, wire::Raw};

/// The calls of one process.
#[derive(Clone)]
pub struct Process {
    pub(super) file: Arc<File>,
    info: ProcessInfo,
    pub(super) chunks: Arc<Vec<CallsChunk>>,
    pub(super) blocks: Arc<Vec<(u64, BlocksSummary)>>,
    late_shares: Arc<FxHashMap<ContextId, ContextId>>,
    frame_end: FrameEnd,
    is_imported: bool,
}

#[derive(Clone)]
pub(super) struct CallsChunk {
    pub offset: u64,
    pub summary: CallsSummary,
    /// The records, if they are only a part of the stored chunk: the file ends within it, or reading resumes there.
    pub part: Option<Vec<u8>>,
    /// The file and the blocks of a chunk that comes from another capture than its process.
    pub foreign: Option<BlockChunks>,
}

impl CallsChunk {
    /// The whole records at the start of `raw`, which is a part of the chunk that `whole` sums up.
    pub fn of_part(offset: u64, whole: CallsSummary, mut raw: Vec<u8>) -> Self {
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
        Self { offset, summary, part: Some(raw), foreign: None }
    }
}

impl Process {
    pub(super) fn new(file: Arc<File>, info: ProcessInfo, is_imported: bool) -> Self {
        let (chunks, blocks, late_shares) = Default::default();
        Self { file, info, chunks, blocks, late_shares, frame_end: FrameEnd::SWAP, is_imported }
    }

    /// A cut was written from what a reader gave, so its contexts share already.
    pub(super) fn join_share_groups(&mut self) {
        let chunks = if self.is_cut() { &[][..] } else { &self.chunks }.iter();
        let events = chunks.flat_map(|chunk| &chunk.summary.landmarks).map(|landmark| &landmark.event);
        self.late_shares = Arc::new(sharing::late_shares(events));
        let mut chunks = std::mem::take(&mut self.chunks);
        let landmarks = Arc::make_mut(&mut chunks).iter_mut().flat_map(|chunk| &mut chunk.summary.landmarks);
        landmarks.for_each(|landmark| self.share_early(&mut landmark.event));
        self.chunks = chunks;
    }

    pub(super) fn share_early(&self, event: &mut Event) {
        if let Event::ContextCreated { context, share: share @ None, .. } = event {
            *share = self.late_shares.get(context).copied();
        }
    }

    pub(super) fn block_chunks(&self) -> BlockChunks {
        BlockChunks { file: self.file.clone(), list: self.blocks.clone() }
    }

    fn sum(&self, each: impl Fn(&CallsSummary) -> u64) -> u64 {
        self.chunks.iter().fold(0, |sum, chunk| sum.saturating_add(each(&chunk.summary)))
    }

    pub(super) fn frames_at(&self, end: FrameEnd) -> u64 {
        self.sum(|summary| summary.frames(end))
    }

    pub(super) fn choose_frame_end(&mut self) {
        let stated = self.info.frame_end.as_ref().and_then(|text| text.parse().ok());
        self.frame_end = stated
            .or_else(|| FrameEnd::DEFAULTS.into_iter().find(|&end| self.frames_at(end) > 0))
            .unwrap_or(FrameEnd::SWAP);
    }

    /// Its id on the machine that it ran on, or 0 if that was not recorded.
    pub fn pid(&self) -> u32 {
        self.info.pid
    }

    /// The path of its program, which is empty if that was not recorded.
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

    /// How many calls the program made, to GL and to the window system.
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

    /// How often each GL command that this release knows occurs, a cut's set-up included.
    pub fn command_counts(&self) -> BTreeMap<&str, u64> {
        self.count_commands(|_, used| used.known().is_some())
    }

    /// How often the program itself called each GL command that this release knows.
    pub fn program_command_counts(&self) -> BTreeMap<&str, u64> {
        self.count_commands(|summary, used| !summary.set_up && used.known().is_some())
    }

    /// How often each command occurs that is read as [`crate::Record::Unknown`], by its name or by its parameters.
    pub fn unknown_command_counts(&self) -> BTreeMap<&str, u64> {
        self.count_commands(|_, used| used.known().is_none())
    }

    /// How many GL calls a cut's set-ups make.
    pub fn set_up_calls(&self) -> u64 {
        self.count_commands(|summary, _| summary.set_up).into_values().fold(0, u64::saturating_add)
    }

    /// How much of the file a cut's set-ups take, with their bulk data, which lies just before their calls.
    pub fn set_up_bytes(&self) -> u64 {
        let end = |chunk: &CallsChunk| Head::read(&self.file, chunk.offset).map_or(chunk.offset, |head| head.end());
        let start = |at: usize| at.checked_sub(1).map_or(chunk::FIRST_CHUNK, |before| end(&self.chunks[before]));
        let set_ups = self.chunks.iter().enumerate().filter(|(_, chunk)| chunk.summary.set_up);
        set_ups.map(|(at, chunk)| end(chunk).saturating_sub(start(at))).fold(0, u64::saturating_add)
    }

    fn count_commands(&self, wanted: impl Fn(&CallsSummary, &CommandUse) -> bool) -> BTreeMap<&str, u64> {
        let mut counts = BTreeMap::<_, u64>::new();
        for CallsChunk { summary, .. } in self.chunks.iter() {
            for used in summary.commands.values().filter(|used| wanted(summary, used)) {
                let count = counts.entry(used.name.as_str()).or_default();
                *count = count.saturating_add(used.count);
            }
        }
        counts
    }

    /// The events that the index repeats: the lives of contexts and surfaces, gaps, escapes and snapshots.
    pub fn landmarks(&self) -> impl Iterator<Item = &Landmark> {
        self.chunks.iter().flat_map(|chunk| &chunk.summary.landmarks)
    }

    /// Its calls in parts that can be counted and read by themselves. Their frame numbers mean nothing.
    pub fn by_chunk(&self) -> impl Iterator<Item = Self> {
        self.chunks.iter().map(|chunk| Self { chunks: Arc::new(vec![chunk.clone()]), ..self.clone() })
    }

    /// Every record, from the start.
    pub fn records(&self) -> Records {
        Records::new(self.clone())
    }
}
