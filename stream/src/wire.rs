//! The constants of the record encoding, and how one record is told from the next.
//! This module serves only glreel itself.

use glreel_gl_api::{Cmd, Param, Scalar};

pub(crate) const THREAD: u16 = 1;
pub const EVENT: u16 = 2;
pub(crate) const CLIENT_MEMORY: u16 = 3;
pub(crate) const BUFFER_MEMORY: u16 = 4;
pub(crate) const BLOCK: u16 = 5;
pub(crate) const CALL_NUMBER: u16 = 6;
/// Passes only from the capture library to its collector, and is in no file.
pub(crate) const NOTICE: u16 = 31;
/// Opcodes from here on are GL commands, which each chunk names.
pub(crate) const FIRST_COMMAND: u16 = 32;
pub(crate) const OPCODES: usize = 1 << 14;

pub(crate) const FAILED: u32 = 1 << 14;
pub(crate) const INJECTED: u32 = 1 << 15;

// The low three bits of a pointer's first word. The rest is the length of inline data.
pub(crate) const NULL: u32 = 0;
pub(crate) const ADDRESS: u32 = 1;
pub(crate) const INLINE: u32 = 2;
/// The data is in blocks.
pub const STORED: u32 = 3;
pub(crate) const OMITTED: u32 = 4;
pub(crate) const OFFSETS: u32 = 5;

/// Data longer than this goes into blocks, each stored once.
pub const MAX_INLINE: usize = 8 << 10;
/// The size of every block but the last of some data.
pub const BLOCK_BYTES: usize = 64 << 10;
/// The most data behind one pointer.
pub const MAX_DATA: u64 = crate::limits::BULK_DATA.bytes;

/// The error recorded for a call made on a thread with no current context. No GL error has this value.
pub const NO_CONTEXT: u32 = u32::MAX;

/// The opcode that this release writes for a command.
pub const fn opcode(cmd: Cmd) -> u16 {
    FIRST_COMMAND + cmd.index() as u16
}

/// How a parameter is stored: `i` and `u` in four bytes, signed or not, `l` in eight, `p` as a pointer, `v` not at all.
#[inline(always)]
pub const fn letter(param: &Param) -> u8 {
    match param.scalar {
        _ if param.is_pointer() => b'p',
        Scalar::Void => b'v',
        Scalar::U64 | Scalar::I64 | Scalar::F64 | Scalar::Address | Scalar::Byte => b'l',
        scalar if scalar.is_signed() => b'i',
        _ => b'u',
    }
}

/// A letter for each parameter, and then one for the result.
pub(crate) fn letters(cmd: Cmd) -> impl Iterator<Item = u8> {
    cmd.info().params.iter().chain([&cmd.info().result]).map(letter)
}

/// The [`letter`] of each parameter, and then of the result.
pub fn signature(cmd: Cmd) -> String {
    letters(cmd).map(char::from).collect()
}

/// One record, not yet decoded.
pub struct Raw<'a> {
    /// The opcode, the flags and the length.
    pub header: u32,
    pub body: &'a [u8],
    /// The bytes of the record, with the header.
    pub len: usize,
}

impl<'a> Raw<'a> {
    /// The record at the start of `bytes`, if it is whole.
    #[inline(always)]
    pub fn first(bytes: &'a [u8]) -> Option<Self> {
        let header = u32::from_le_bytes(*bytes.first_chunk()?);
        let (start, len) = match header >> 16 {
            0 => (8, u32::from_le_bytes(*bytes.get(4..)?.first_chunk()?) as usize * 4),
            words => (4, words as usize * 4),
        };
        Some(Self { header, body: bytes.get(start..len)?, len })
    }

    #[inline(always)]
    pub fn opcode(&self) -> u16 {
        self.header as u16 % OPCODES as u16
    }
}

/// The hash of frames and readbacks.
pub fn digest(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}
