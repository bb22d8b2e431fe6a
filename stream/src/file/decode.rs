//! Decodes the arguments of one record.

use std::io;

use glreel_gl_api::{Cmd, MAX_PARAMS, Pass, Scalar};

use super::Error;
use crate::record::{Buffers, SKIPPED, Span};
use crate::{Call, FrameEnd, Memory, MemoryKind, Place, limits, limits::Limit, wire};

/// Where the blocks that records refer to are found.
pub trait BlockSource {
    /// `None` if there is no such block.
    fn get(&mut self, number: u32) -> Result<Option<&[u8]>, Error>;
}

/// How to decode the calls of one opcode.
#[derive(Clone, Copy)]
pub struct Plan {
    pub cmd: Cmd,
    pub ends_frame: bool,
    pub params: u8,
    /// The file's letters, with `b` for a pointer to bulk data.
    letters: [u8; MAX_PARAMS + 1],
}

impl Plan {
    pub fn new(cmd: Cmd, frame_end: FrameEnd) -> Self {
        let mut letters = [b'v'; MAX_PARAMS + 1];
        let params = cmd.info().params;
        for (letter, param) in letters.iter_mut().zip(params.iter().chain([&cmd.info().result])) {
            let bulk =
                param.scalar == Scalar::Byte && matches!(param.pass, Pass::In(_) | Pass::Unpack(_) | Pass::Indices);
            *letter = if bulk && cmd.canonical() != Cmd::glCallLists { b'b' } else { wire::letter(param) };
        }
        Self { cmd, ends_frame: frame_end.is_at(cmd), params: params.len() as u8, letters }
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
    pub stored: Vec<u8>,
    pub skip_bulk: bool,
    pub failure: Option<Error>,
    /// Where the chunk that is being read starts in the file.
    pub chunk: u64,
    pub blocks: B,
}

impl<B: BlockSource> Arguments<B> {
    pub fn new(blocks: B) -> Self {
        let (slots, spans) = Default::default();
        Self { slots, spans, stored: Vec::new(), skip_bulk: false, failure: None, chunk: 0, blocks }
    }

    /// Decodes a call, and gives its error.
    #[inline(always)]
    pub fn decode(&mut self, header: u32, plan: &Plan, cursor: &mut Cursor) -> Option<u32> {
        let error = if header & wire::FAILED == 0 { 0 } else { cursor.word()? };
        self.stored.clear();
        for at in 0..=usize::from(plan.params).min(MAX_PARAMS) {
            self.slots[at] = match plan.letters[at] {
                b'u' => cursor.word()?.into(),
                b'i' => cursor.word()? as i32 as u64,
                b'v' => 0,
                b'l' => cursor.long()?,
                letter => self.pointer(at, letter == b'b', Some(plan.cmd), cursor)?,
            };
        }
        Some(error)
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
            buffers: Buffers { inline, stored: &self.stored },
        }
    }

    /// Decodes a memory record, and gives its kind and where it goes.
    pub fn decode_memory(&mut self, opcode: u16, cursor: &mut Cursor) -> Option<(MemoryKind, u64)> {
        self.stored.clear();
        let kind = if opcode == wire::CLIENT_MEMORY { MemoryKind::Client } else { MemoryKind::Buffer(cursor.word()?) };
        let at = cursor.long()?;
        self.slots[0] = self.pointer(0, true, None, cursor)?;
        Some((kind, at))
    }

    /// The memory record that was just decoded from these bytes.
    pub fn memory<'a>(&'a self, (kind, at): (MemoryKind, u64), place: Place, inline: &'a [u8]) -> Memory<'a> {
        Memory { place, kind, at, data: Buffers { inline, stored: &self.stored }.pointer(self.spans[0], self.slots[0]) }
    }

    /// Fills the span at a position, and returns its slot. Memory records have no command.
    #[inline(always)]
    fn pointer(&mut self, position: usize, bulk: bool, cmd: Option<Cmd>, cursor: &mut Cursor) -> Option<u64> {
        let word = cursor.word()?;
        let (kind, len) = (word & 7, (word >> 3) as usize);
        self.spans[position] = Span { kind, start: cursor.at, len };
        match kind {
            wire::INLINE | wire::OFFSETS => {
                cursor.at = Some(cursor.at + len.next_multiple_of(4)).filter(|&end| end <= cursor.bytes.len())?;
            }
            wire::NULL | wire::OMITTED => {}
            wire::ADDRESS => return cursor.long(),
            wire::STORED => self.spans[position] = self.gather(bulk, cmd, cursor)?,
            _ => return None,
        }
        Some(0)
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
