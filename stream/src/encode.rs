//! Writes records into a buffer.

mod layout;

use glreel_gl_api::{Cmd, Param};

use crate::event::{Event, Framed};
use crate::limits::{self, Limit};
use crate::{CallNumber, MemoryKind, wire};
pub use layout::Layout;

/// Where large data goes.
pub trait Blocks {
    /// The number of a block with these bytes, which is written ahead of any record still being encoded if it is new.
    fn number(&mut self, bytes: &[u8]) -> u32;
}

impl Blocks for &mut dyn Blocks {
    fn number(&mut self, bytes: &[u8]) -> u32 {
        (**self).number(bytes)
    }
}

/// Remembers the blocks that were written, in fixed memory: a block may be forgotten, and is then written again.
pub struct KnownBlocks {
    /// Each is a hash and the block's number plus one.
    entries: Vec<([u32; 4], u32)>,
    next: u32,
}

impl Default for KnownBlocks {
    fn default() -> Self {
        Self { entries: vec![([0; 4], 0); 1 << 17], next: 0 }
    }
}

impl KnownBlocks {
    /// What a block is known by.
    pub fn hash(bytes: &[u8]) -> u128 {
        twox_hash::XxHash3_128::oneshot(bytes)
    }

    /// The number of a block that is not to be known again.
    pub fn next_number(&mut self) -> u32 {
        self.next = self.next.wrapping_add(1);
        self.next.wrapping_sub(1)
    }

    /// The block's number, and whether it is new. New blocks count up from 0, and must be written in that order.
    pub fn number(&mut self, hash: u128) -> (u32, bool) {
        const WAYS: usize = 4;
        let key = [0, 32, 64, 96].map(|shift| (hash >> shift) as u32);
        let set = key[0] as usize % (self.entries.len() / WAYS) * WAYS;
        let set = &mut self.entries[set..set + WAYS];
        if let Some(&(_, number)) = set.iter().find(|&&(other, number)| other == key && number != 0) {
            return (number - 1, false);
        }
        self.next += 1;
        set.rotate_right(1);
        set[0] = (key, self.next);
        (self.next - 1, true)
    }
}

/// What precedes the bytes of a block record. Padding to a whole word follows them.
pub fn block_prefix(len: usize) -> [u8; 8] {
    let header = u32::from(wire::BLOCK) | (2 + len.div_ceil(4) as u32) << 16;
    (u64::from(header) | (len as u64) << 32).to_le_bytes()
}

/// The record that switches to a thread.
pub fn thread_record(thread: u32) -> [u8; 8] {
    (u64::from(wire::THREAD) | 2 << 16 | u64::from(thread) << 32).to_le_bytes()
}

pub(crate) fn number_record(call: CallNumber) -> Vec<u8> {
    [&(u32::from(wire::CALL_NUMBER) | 3 << 16).to_le_bytes()[..], &call.0.to_le_bytes()].concat()
}

/// A buffer of records, written one argument at a time.
#[derive(Default)]
pub struct Encoder {
    bytes: Vec<u8>,
    /// Where the open record starts.
    start: usize,
}

impl Encoder {
    /// The records so far.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Empties the buffer.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.bytes.clear();
    }

    #[inline(always)]
    fn word(&mut self, word: u32) {
        self.bytes.extend_from_slice(&word.to_le_bytes());
    }

    #[inline(always)]
    fn long(&mut self, long: u64) {
        self.bytes.extend_from_slice(&long.to_le_bytes());
    }

    #[inline(always)]
    fn begin(&mut self, header: u32) {
        self.start = self.bytes.len();
        self.word(header);
    }

    /// Opens a call. Write each parameter and then the result, and close it with [`Self::end`].
    #[inline(always)]
    pub fn begin_call(&mut self, cmd: Cmd, error: u32, injected: bool) {
        let flags = if error != 0 { wire::FAILED } else { 0 } | if injected { wire::INJECTED } else { 0 };
        self.begin(u32::from(wire::opcode(cmd)) | flags);
        if error != 0 {
            self.word(error);
        }
    }

    /// Closes the open record. Returns false, and drops the record, if it passes the format's limit.
    #[inline(always)]
    pub fn end(&mut self) -> bool {
        match u16::try_from((self.bytes.len() - self.start) / 4) {
            Ok(words) => self.bytes[self.start + 2..self.start + 4].copy_from_slice(&words.to_le_bytes()),
            Err(_) => return self.end_long(),
        }
        true
    }

    #[cold]
    fn end_long(&mut self) -> bool {
        let len = self.bytes.len() - self.start + 4;
        if len as u64 > limits::RECORD.bytes {
            self.bytes.truncate(self.start);
            return false;
        }
        self.bytes.splice(self.start + 4..self.start + 4, (len as u32 / 4).to_le_bytes());
        true
    }

    /// Writes an argument that is no pointer, or the result.
    #[inline(always)]
    pub fn value(&mut self, param: &Param, slot: u64) {
        match wire::letter(param) {
            b'v' => {}
            b'l' => self.long(slot),
            _ => self.word(slot as u32),
        }
    }

    /// A pointer that is kept as a number: null, an offset, or an address in the captured process.
    #[inline]
    pub fn address(&mut self, address: u64) {
        self.word(if address == 0 { wire::NULL } else { wire::ADDRESS });
        if address != 0 {
            self.long(address);
        }
    }

    /// A pointer that is not null, and whose data is not kept.
    pub fn omitted(&mut self) {
        self.word(wire::OMITTED);
    }

    #[inline(always)]
    fn inline(&mut self, kind: u32, bytes: &[u8]) {
        self.word(kind | (bytes.len() as u32) << 3);
        self.bytes.extend_from_slice(bytes);
        if !bytes.len().is_multiple_of(4) {
            self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        }
    }

    /// An array of 64-bit offsets into a buffer.
    pub fn offsets(&mut self, bytes: &[u8]) {
        self.inline(wire::OFFSETS, bytes);
    }

    /// Writes the data behind a pointer: in the record if it is short, and otherwise as blocks.
    #[inline(always)]
    pub fn data(&mut self, bytes: &[u8], blocks: &mut impl Blocks) {
        if bytes.len() <= wire::MAX_INLINE {
            return self.inline(wire::INLINE, bytes);
        }
        self.stored(bytes, blocks);
    }

    fn stored(&mut self, bytes: &[u8], blocks: &mut impl Blocks) {
        let opcode = u16::from_le_bytes([self.bytes[self.start], self.bytes[self.start + 1]]) % wire::OPCODES as u16;
        let cmd = opcode.checked_sub(wire::FIRST_COMMAND).and_then(|index| Cmd::from_index(index.into()));
        if bytes.len() as u64 > cmd.map_or(limits::BULK_DATA, Limit::of_data).bytes {
            // A record of this length is dropped as it ends, which spares every other call a check.
            return self.bytes.resize(self.start + limits::RECORD.bytes as usize, 0);
        }
        self.word(wire::STORED);
        self.long(bytes.len() as u64);
        for block in bytes.chunks(wire::BLOCK_BYTES) {
            self.word(blocks.number(block));
        }
    }

    /// A whole call whose arguments are all values or offsets.
    pub fn plain_call(&mut self, cmd: Cmd, slots: &[u64], injected: bool) {
        self.begin_call(cmd, 0, injected);
        for (param, &slot) in cmd.info().params.iter().zip(slots) {
            if param.is_pointer() { self.address(slot) } else { self.value(param, slot) }
        }
        self.value(&cmd.info().result, 0);
        self.end();
    }

    /// A whole call of glreel's own, whose last argument is data and whose others are values.
    pub fn injected_upload(&mut self, cmd: Cmd, values: &[u64], data: &[u8], blocks: &mut impl Blocks) {
        self.begin_call(cmd, 0, true);
        cmd.info().params.iter().zip(values).for_each(|(param, &value)| self.value(param, value));
        self.data(data, blocks);
        self.end();
    }

    /// Writes bytes that the program stored with no call, in as many records as they need.
    pub fn memory(&mut self, kind: MemoryKind, at: u64, bytes: &[u8], blocks: &mut impl Blocks) {
        let (bytes, rest) = bytes.split_at((bytes.len() as u64).min(wire::MAX_DATA) as usize);
        match kind {
            MemoryKind::Client => self.begin(wire::CLIENT_MEMORY.into()),
            MemoryKind::Buffer(name) => {
                self.begin(wire::BUFFER_MEMORY.into());
                self.word(name);
            }
        }
        self.long(at);
        self.data(bytes, blocks);
        self.end();
        if !rest.is_empty() {
            self.memory(kind, at.wrapping_add(wire::MAX_DATA), rest, blocks);
        }
    }

    /// A message from the capture library to its collector, which must tell its own length.
    pub fn notice(&mut self, bytes: &[u8]) {
        self.begin(wire::NOTICE.into());
        self.bytes.extend_from_slice(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.end();
    }

    /// An event. With the name of the window-system function that caused it, it counts as a call.
    pub fn event(&mut self, function: Option<&str>, event: &Event) -> bool {
        self.begin(wire::EVENT.into());
        serde_json::to_writer(&mut self.bytes, &Framed { function, event }).expect("events have only string keys");
        self.bytes.resize(self.bytes.len().next_multiple_of(4), b' ');
        self.end()
    }
}
