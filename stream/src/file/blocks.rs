//! Finds stored blocks by number, keeping the chunks that were used last.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::chunk::Head;
use super::{Error, Process};
use crate::wire::{self, Raw};

const CACHE_BYTES: usize = 128 << 20;

struct Cached {
    raw: Vec<u8>,
    blocks: Vec<Range<usize>>,
    last_use: u64,
}

pub struct BlockStore {
    process: Process,
    cache: FxHashMap<usize, Cached>,
    cached_bytes: usize,
    clock: u64,
}

impl BlockStore {
    pub fn new(process: Process) -> Self {
        Self { process, cache: FxHashMap::default(), cached_bytes: 0, clock: 0 }
    }

    fn load(&mut self, position: usize) -> Result<(), Error> {
        let mut raw = Vec::new();
        while self.cached_bytes > CACHE_BYTES
            && let Some((&oldest, _)) = self.cache.iter().min_by_key(|(_, cached)| cached.last_use)
        {
            raw = self.cache.remove(&oldest).expect("it was just found").raw;
            self.cached_bytes -= raw.capacity();
        }
        let head = Head::read(&self.process.file, self.process.blocks[position].0)?;
        head.unpack(&self.process.file, &mut raw)?;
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
        self.cached_bytes += raw.capacity();
        self.cache.insert(position, Cached { raw, blocks, last_use: 0 });
        Ok(())
    }

    /// `None` if the file has no such block.
    pub fn get(&mut self, number: u32) -> Result<Option<&[u8]>, Error> {
        let Some(position) = self.process.blocks.partition_point(|(_, summary)| summary.first <= number).checked_sub(1)
        else {
            return Ok(None);
        };
        if !self.cache.contains_key(&position) {
            self.load(position)?;
        }
        self.clock += 1;
        let cached = self.cache.get_mut(&position).expect("it was just loaded");
        cached.last_use = self.clock;
        let within = number.wrapping_sub(self.process.blocks[position].1.first) as usize;
        Ok(cached.blocks.get(within).map(|range| &cached.raw[range.clone()]))
    }
}
