//! Decodes the arguments of one record.

use std::io;

use glreel_gl_api::{Cmd, MAX_PARAMS, Param, Pass, Scalar};

use super::Error;
use crate::record::{Buffers, SKIPPED, Span};
use crate::{Call, FrameEnd, Memory, MemoryKind, Place, limits, limits::Limit, wire};

/// Where the blocks that records refer to are found.
pub trait BlockSource {
    /// `None` if there is no such block.
    fn get(&mut self, number: u32) -> Result<Option<&[u8]>, Error>;

    /// Whether the source has joined these blocks itself, as [`Self::joined`] then gives them.
    fn join(&mut self, _numbers: &[u8], _len: usize) -> Result<bool, Error> {
        Ok(false)
    }

    fn joined(&self) -> &[u8] {
        &[]
    }
}

/// How to decode the calls of one opcode.
#[derive(Clone, Copy)]
pub struct Plan {
    pub cmd: Cmd,
    pub ends_frame: bool,
    pub params: u8,
    /// How many values are stored: the parameters, and the result if there is one.
    values: u8,
    /// Each of these has a bit for each value. To test bits is faster than to jump by a table, which some processors
    /// never predict.
    words: u32,
    signed: u32,
    pointers: u32,
    bulk: u32,
}

impl Plan {
    pub fn new(cmd: Cmd, frame_end: FrameEnd) -> Self {
        let info = cmd.info();
        let values = || info.params.iter().chain([&info.result]).filter(|param| wire::letter(param) != b'v');
        let bits = |has: &dyn Fn(&Param) -> bool| values().enumerate().map(|(at, it)| u32::from(has(it)) << at).sum();
        let is_bulk = |param: &Param| {
            let is_data = matches!(param.pass, Pass::In(_) | Pass::Unpack(_) | Pass::Indices);
            is_data && param.scalar == Scalar::Byte && cmd.canonical() != Cmd::glCallLists
        };
        Self {
            cmd,
            ends_frame: frame_end.is_at(cmd),
            params: info.params.len() as u8,
            values: values().count() as u8,
            words: bits(&|param| matches!(wire::letter(param), b'u' | b'i')),
            signed: bits(&|param| wire::letter(param) == b'i'),
            pointers: bits(&|param| wire::letter(param) == b'p'),
            bulk: bits(&is_bulk),
        }
    }
}

/// The unread part of a record, as positions in its chunk.
pub struct Cursor<'a> {
    /// The chunk, up to the end of the record.
    pub bytes: &'a [u8],
    pub at: usize,
}

impl Cursor<'_> {
    #[inline(always)]
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let bytes = *self.bytes.get(self.at..)?.first_chunk()?;
        self.at += N;
        Some(bytes)
    }

    #[inline(always)]
    pub fn word(&mut self) -> Option<u32> {
        self.take().map(u32::from_le_bytes)
    }

    #[inline(always)]
    pub fn long(&mut self) -> Option<u64> {
        self.take().map(u64::from_le_bytes)
    }
}

/// The arguments of the latest record. Its methods give `None` for a malformed one, or with `failure` set.
pub struct Arguments<B> {
    /// The parameters and then the result.
    pub slots: [u64; MAX_PARAMS + 1],
    pub spans: [Span; MAX_PARAMS + 1],
    stored: Vec<u8>,
    /// Whether the stored data is what the blocks' source has joined.
    is_joined: bool,
    pub skip_bulk: bool,
    pub failure: Option<Error>,
    /// Where the chunk that is being read starts in the file.
    pub chunk: u64,
    pub blocks: B,
}

impl<B: BlockSource> Arguments<B> {
    pub fn new(blocks: B) -> Self {
        let (slots, spans) = Default::default();
        Self { slots, spans, stored: Vec::new(), is_joined: false, skip_bulk: false, failure: None, chunk: 0, blocks }
    }

    /// Decodes a call, and gives its error.
    #[inline(always)]
    pub fn decode(&mut self, header: u32, plan: &Plan, cursor: &mut Cursor) -> Option<u32> {
        let error = if header & wire::FAILED == 0 { 0 } else { cursor.word()? };
        self.forget_stored();
        self.slots[usize::from(plan.params).min(MAX_PARAMS)] = 0;
        for at in 0..usize::from(plan.values).min(MAX_PARAMS + 1) {
            let has = |bits: u32| bits >> at & 1 != 0;
            self.slots[at] = if has(plan.words) {
                let word = cursor.word()?;
                if has(plan.signed) { word as i32 as u64 } else { word.into() }
            } else if has(plan.pointers) {
                self.pointer(at, has(plan.bulk), Some(plan.cmd), cursor)?
            } else {
                cursor.long()?
            };
        }
        Some(error)
    }

    #[inline(always)]
    fn forget_stored(&mut self) {
        self.stored.clear();
        self.is_joined = false;
    }

    #[inline(always)]
    fn buffers<'a>(&'a self, inline: &'a [u8]) -> Buffers<'a> {
        Buffers { inline, stored: if self.is_joined { self.blocks.joined() } else { &self.stored } }
    }

    /// The call that was just decoded from these bytes.
    #[inline(always)]
    pub fn call<'a>(&'a self, header: u32, plan: &Plan, error: u32, place: Place, inline: &'a [u8]) -> Call<'a> {
        let params = usize::from(plan.params);
        Call {
            place,
            cmd: plan.cmd,
            error,
            injected: header & wire::INJECTED != 0,
            result: self.slots[params],
            slots: &self.slots[..params],
            spans: &self.spans[..params],
            buffers: self.buffers(inline),
        }
    }

    /// Decodes a memory record, and gives its kind and where it goes.
    pub fn decode_memory(&mut self, opcode: u16, cursor: &mut Cursor) -> Option<(MemoryKind, u64)> {
        self.forget_stored();
        let kind = if opcode == wire::CLIENT_MEMORY { MemoryKind::Client } else { MemoryKind::Buffer(cursor.word()?) };
        let at = cursor.long()?;
        self.slots[0] = self.pointer(0, true, None, cursor)?;
        Some((kind, at))
    }

    /// The memory record that was just decoded from these bytes.
    pub fn memory<'a>(&'a self, (kind, at): (MemoryKind, u64), place: Place, inline: &'a [u8]) -> Memory<'a> {
        Memory { place, kind, at, data: self.buffers(inline).pointer(self.spans[0], self.slots[0]) }
    }

    /// Fills the span at a position, and returns its slot. Memory records have no command.
    #[inline(always)]
    fn pointer(&mut self, position: usize, bulk: bool, cmd: Option<Cmd>, cursor: &mut Cursor) -> Option<u64> {
        let word = cursor.word()?;
        let (kind, len) = (word & 7, (word >> 3) as usize);
        self.spans[position] = Span { kind, start: cursor.at, len };
        if kind == wire::INLINE || kind == wire::OFFSETS {
            cursor.at = Some(cursor.at + len.next_multiple_of(4)).filter(|&end| end <= cursor.bytes.len())?;
            return Some(0);
        }
        let slot;
        (slot, cursor.at) = self.other_pointer(position, bulk, cmd, Cursor { ..*cursor })?;
        Some(slot)
    }

    /// Also gives where the cursor ends. It is a copy, so that the caller's stays in registers.
    #[inline(never)]
    fn other_pointer(&mut self, at: usize, bulk: bool, cmd: Option<Cmd>, mut cursor: Cursor) -> Option<(u64, usize)> {
        match self.spans[at].kind {
            wire::NULL | wire::OMITTED => {}
            wire::ADDRESS => return Some((cursor.long()?, cursor.at)),
            wire::STORED => self.spans[at] = self.gather(bulk, cmd, &mut cursor)?,
            _ => return None,
        }
        Some((0, cursor.at))
    }

    fn gather(&mut self, bulk: bool, cmd: Option<Cmd>, cursor: &mut Cursor) -> Option<Span> {
        let (len, limit) = (cursor.long()?, cmd.map_or(limits::BULK_DATA, Limit::of_data));
        limit.check(len).map_err(|reason| self.failure = Some(Error::Damaged { offset: self.chunk, reason })).ok()?;
        let len = len as usize;
        let numbers = cursor.bytes.get(cursor.at..cursor.at + len.div_ceil(wire::BLOCK_BYTES) * 4)?;
        cursor.at += numbers.len();
        if bulk && self.skip_bulk {
            return Some(Span { kind: SKIPPED, start: 0, len });
        }
        if std::mem::take(&mut self.is_joined) {
            self.stored.extend_from_slice(self.blocks.joined());
        } else if self.stored.is_empty() && self.blocks.join(numbers, len).map_err(|it| self.failure = Some(it)).ok()? {
            self.is_joined = true;
            return Some(Span { kind: wire::STORED, start: 0, len });
        }
        self.stored.resize(self.stored.len().next_multiple_of(8), 0);
        let start = self.stored.len();
        if self.stored.try_reserve_exact(len).is_err() {
            let reason = format!("there is not enough memory for the {} MiB of one call's data", len >> 20);
            self.failure = Some(io::Error::new(io::ErrorKind::OutOfMemory, reason).into());
            return None;
        }
        for number in Scalar::U32.elements(numbers) {
            let expected = (start + len - self.stored.len()).min(wire::BLOCK_BYTES);
            let block = self.blocks.get(number as u32).map_err(|error| self.failure = Some(error)).ok()??;
            self.stored.extend_from_slice(Some(block).filter(|block| block.len() == expected)?);
        }
        Some(Span { kind: wire::STORED, start, len })
    }
}
