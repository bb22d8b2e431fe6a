//! One chunk on disk: a checksummed head and summary, then a checksummed zstd payload.

use std::fs::File;
use std::io::{self, Read, Write};

use glreel_os::files::read_exact_at;

use super::{Error, summary::Summary};
use crate::{limits, limits::Limit, wire::digest};

pub const MAGIC: &[u8; 8] = b"\x89REEL\r\n\x1a";
pub const END_MAGIC: &[u8; 8] = b"REEL-END";
/// The magic and the version.
pub const FIRST_CHUNK: u64 = 12;
/// The offset of the end chunk, and its magic.
pub const TRAILER: u64 = 16;

pub const HEAD: usize = 28;

pub struct Head {
    pub offset: u64,
    pub summary: Vec<u8>,
    packed_len: u32,
    raw_len: u32,
    pub checksum: u64,
}

pub(super) fn write(out: &mut impl Write, summary: &Summary, raw_len: usize, packed: &[u8]) -> io::Result<u64> {
    let summary = serde_json::to_vec(summary)?;
    check_sizes(summary.len() as u64, raw_len.max(packed.len()) as u64).map_err(invalid)?;
    limits::check_brackets(&summary).map_err(invalid)?;
    let head = head(&summary, raw_len, packed);
    out.write_all(&head)?;
    out.write_all(packed)?;
    Ok((head.len() + packed.len()) as u64)
}

/// All of a chunk but its payload.
pub fn head(summary: &[u8], raw_len: usize, packed: &[u8]) -> Vec<u8> {
    let mut covered = Vec::with_capacity(HEAD + summary.len());
    covered.extend([summary.len(), packed.len(), raw_len].iter().flat_map(|&len| (len as u32).to_le_bytes()));
    covered.extend(digest(packed).to_le_bytes());
    covered.extend(summary);
    [&digest(&covered).to_le_bytes(), &covered[..]].concat()
}

fn check_sizes(summary: u64, payload: u64) -> Result<(), &'static str> {
    limits::SUMMARY.check(summary).and(limits::PAYLOAD.check(payload))
}

/// The error for data that a writer is given, and that no reader would take.
pub fn invalid(reason: &'static str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason)
}

fn read_exactly(file: &File, bytes: &mut [u8], at: u64, offset: u64) -> Result<(), Error> {
    read_exact_at(file, bytes, at).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput => {
            Error::Damaged { offset, reason: "the file ends early" }
        }
        _ => error.into(),
    })
}

impl Head {
    pub fn read(file: &File, offset: u64) -> Result<Self, Error> {
        let mut bytes = vec![0; HEAD];
        read_exactly(file, &mut bytes, offset, offset)?;
        let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().expect("four bytes"));
        let long = |at: usize| u64::from(word(at)) | u64::from(word(at + 4)) << 32;
        let (own_checksum, summary_len, packed_len, raw_len, checksum) =
            (long(0), word(8), word(12), word(16), long(20));
        check_sizes(summary_len.into(), packed_len.max(raw_len).into())
            .map_err(|reason| Error::Damaged { offset, reason })?;
        bytes.resize(HEAD + summary_len as usize, 0);
        read_exactly(file, &mut bytes[HEAD..], offset + HEAD as u64, offset)?;
        if digest(&bytes[8..]) != own_checksum {
            return Err(Error::Damaged { offset, reason: "a chunk's head fails its checksum" });
        }
        Ok(Self { offset, summary: bytes.split_off(HEAD), packed_len, raw_len, checksum })
    }

    pub fn damaged(&self, reason: &'static str) -> Error {
        Error::Damaged { offset: self.offset, reason }
    }

    /// Checks the payload against the lower limit that some kinds of chunk have.
    pub fn check_payload(&self, limit: Limit) -> Result<(), Error> {
        limit.check(self.raw_len.max(self.packed_len).into()).map_err(|reason| self.damaged(reason))
    }

    pub(super) fn parse_summary(&self) -> Result<Summary, Error> {
        limits::check_brackets(&self.summary).map_err(|reason| self.damaged(reason))?;
        serde_json::from_slice(&self.summary).map_err(|_| self.damaged("a chunk's summary is malformed"))
    }

    fn payload_offset(&self) -> u64 {
        self.offset + (HEAD + self.summary.len()) as u64
    }

    pub fn end(&self) -> u64 {
        self.payload_offset() + u64::from(self.packed_len)
    }

    /// The compressed payload, checked.
    pub fn packed(&self, file: &File) -> Result<Vec<u8>, Error> {
        let mut packed = vec![0; self.packed_len as usize];
        read_exactly(file, &mut packed, self.payload_offset(), self.offset)?;
        if digest(&packed) == self.checksum { Ok(packed) } else { Err(self.damaged("a chunk fails its checksum")) }
    }

    /// Replaces `raw` with the payload.
    pub fn unpack(&self, file: &File, raw: &mut Vec<u8>) -> Result<(), Error> {
        raw.clear();
        raw.reserve_exact(self.raw_len as usize);
        match zstd::bulk::Decompressor::new()?.decompress_to_buffer(&self.packed(file)?, raw) {
            Ok(len) if len == self.raw_len as usize => Ok(()),
            _ => Err(self.damaged("a chunk does not decompress")),
        }
    }

    /// As much of the payload as can be had from a file that ends within it.
    pub fn salvage(&self, file: &File, file_len: u64) -> Result<Vec<u8>, Error> {
        let mut packed = vec![0; (file_len - self.payload_offset()) as usize];
        read_exactly(file, &mut packed, self.payload_offset(), self.offset)?;
        let mut raw = Vec::new();
        // The decoder fails where the data ends, having given all that came before.
        let _ = zstd::Decoder::with_buffer(&packed[..])?.take(self.raw_len.into()).read_to_end(&mut raw);
        Ok(raw)
    }
}
