//! Finds stored blocks by number, keeping the chunks that were used last.

use std::{fs::File, ops::Range, sync::Arc, sync::mpsc::Receiver, sync::mpsc::sync_channel};

use glreel_gl_api::Scalar;
use rustc_hash::FxHashMap;

use super::{Error, chunk::Head, decode::BlockSource, joined::Repeats, summary::BlocksSummary};
use crate::{limits, wire, wire::Raw};

const CACHE_BYTES: usize = 128 << 20;
/// The least that a cached chunk counts for, so that there are never many to search for the oldest.
const LEAST_COST: usize = 16 << 10;
/// How many chunks are decompressed before they are asked for. Blocks are first used in the order of the file.
const AHEAD: usize = 32;

/// The chunks that hold the blocks of one process, each with its offset.
#[derive(Clone)]
pub(super) struct BlockChunks {
    pub file: Arc<File>,
    pub list: Arc<Vec<(u64, BlocksSummary)>>,
}

struct Cached {
    raw: Vec<u8>,
    blocks: Vec<Range<usize>>,
    last_use: u64,
}

impl Cached {
    fn load(chunks: &BlockChunks, position: usize) -> Result<Self, Error> {
        let (head, mut raw) = (Head::read(&chunks.file, chunks.list[position].0)?, Vec::new());
        head.check_payload(limits::BLOCKS_PAYLOAD)?;
        head.unpack(&chunks.file, &mut raw)?;
        let (mut blocks, mut at) = (Vec::new(), 0);
        while at < raw.len() {
            let block = Raw::first(&raw[at..]).filter(|record| record.opcode() == wire::BLOCK).and_then(|record| {
                let (len, bytes) = record.body.split_first_chunk()?;
                let (len, start) = (u32::from_le_bytes(*len) as usize, at + record.len - bytes.len());
                (len <= bytes.len()).then_some((start..start + len, record.len))
            });
            let (range, len) = block.ok_or_else(|| head.damaged("a block is malformed"))?;
            blocks.push(range);
            at += len;
        }
        Ok(Self { raw, blocks, last_use: 0 })
    }

    fn cost(&self) -> usize {
        (self.raw.capacity() + self.blocks.capacity() * size_of::<Range<usize>>()).max(LEAST_COST)
    }
}

pub struct BlockStore {
    chunks: BlockChunks,
    cache: FxHashMap<usize, Cached>,
    cached_bytes: usize,
    clock: u64,
    repeats: Repeats,
    /// The position of the next chunk that another thread will give.
    ahead: Option<(usize, Receiver<Option<Cached>>)>,
}

impl BlockStore {
    pub(super) fn new(chunks: BlockChunks) -> Self {
        Self {
            chunks,
            cache: FxHashMap::default(),
            cached_bytes: 0,
            clock: 0,
            repeats: Repeats::default(),
            ahead: None,
        }
    }

    /// Goes on with the blocks of what may be another file.
    pub(super) fn switch_to(&mut self, chunks: BlockChunks) {
        if !Arc::ptr_eq(&self.chunks.list, &chunks.list) {
            *self = Self::new(chunks);
        }
    }

    /// Starts a thread that loads chunks. A chunk that the thread cannot give is loaded again when needed, with its error.
    pub fn read_ahead_from(&mut self, first: usize) {
        let ((done, loaded), chunks) = (sync_channel(AHEAD), self.chunks.clone());
        let load = move |position| Cached::load(&chunks, position).ok();
        let positions = first..self.chunks.list.len();
        if !positions.is_empty() {
            let _ = std::thread::Builder::new()
                .spawn(move || positions.map(load).try_for_each(|cached| done.send(cached)).is_ok());
        }
        self.ahead = Some((first, loaded));
    }

    fn load(&mut self, position: usize) -> Result<(), Error> {
        while self.cached_bytes > CACHE_BYTES
            && let Some((&oldest, _)) = self.cache.iter().min_by_key(|(_, cached)| cached.last_use)
        {
            self.cached_bytes -= self.cache.remove(&oldest).expect("it was just found").cost();
        }
        let mut early = None;
        match &mut self.ahead {
            Some((next, _)) if position < *next => {}
            Some((next, loaded)) if position - *next < AHEAD => {
                early = loaded.iter().nth(position - std::mem::replace(next, position + 1)).flatten();
            }
            _ => self.read_ahead_from(position + 1),
        }
        let cached = early.map_or_else(|| Cached::load(&self.chunks, position), Ok)?;
        self.cached_bytes += cached.cost();
        self.cache.insert(position, cached);
        Ok(())
    }
}

impl BlockSource for BlockStore {
    fn get(&mut self, number: u32) -> Result<Option<&[u8]>, Error> {
        let Some(position) = self.chunks.list.partition_point(|(_, summary)| summary.first <= number).checked_sub(1)
        else {
            return Ok(None);
        };
        if !self.cache.contains_key(&position) {
            self.load(position)?;
        }
        self.clock += 1;
        let cached = self.cache.get_mut(&position).expect("it was just loaded");
        cached.last_use = self.clock;
        let within = number.wrapping_sub(self.chunks.list[position].1.first) as usize;
        Ok(cached.blocks.get(within).map(|range| &cached.raw[range.clone()]))
    }

    fn join(&mut self, numbers: &[u8], len: usize) -> Result<bool, Error> {
        if !Repeats::suits(len) {
            return Ok(false);
        }
        let numbers = Vec::from_iter(Scalar::U32.elements(numbers));
        let Some(mut joined) = self.repeats.take(&numbers, len) else { return Ok(false) };
        let parts = joined.bytes.chunks_mut(wire::BLOCK_BYTES).zip(&mut joined.numbers);
        for ((part, held), &number) in parts.zip(&numbers).filter(|((_, held), number)| **held != **number) {
            // The caller finds a missing block again, and says so.
            let Some(block) = self.get(number as u32)?.filter(|it| it.len() == part.len()) else { return Ok(false) };
            part.copy_from_slice(block);
            *held = number;
        }
        self.repeats.put_back(joined);
        Ok(true)
    }

    #[inline(always)]
    fn joined(&self) -> &[u8] {
        self.repeats.latest()
    }
}
