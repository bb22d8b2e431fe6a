//! Bytes and integers of the decompressed stream. No length in it is trusted with an allocation.

use std::io::{self, ErrorKind, Read};

/// Why reading stopped.
#[derive(Debug)]
pub enum Stop {
    /// The stream ended where its container says that it does.
    End,
    Truncated,
    Damaged(String),
    /// Reading failed, through no fault of the file.
    Failed(io::Error),
}

/// Boxed, so that a result fits in registers.
pub type Result<T> = std::result::Result<T, Box<Stop>>;

#[cold]
pub fn damaged<T>(reason: &str) -> Result<T> {
    Err(Box::new(Stop::Damaged(reason.to_owned())))
}

pub struct Reader<'a> {
    reader: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    at: usize,
}

impl<'a> Reader<'a> {
    pub fn new(reader: Box<dyn Read + 'a>) -> Self {
        Self { reader, buffer: Vec::new(), at: 0 }
    }

    #[cold]
    fn refill(&mut self) -> Result<()> {
        self.buffer.resize(64 << 10, 0);
        let read = self.reader.read(&mut self.buffer);
        self.buffer.truncate(*read.as_ref().unwrap_or(&0));
        self.at = 0;
        Err(Box::new(match read {
            Ok(0) => Stop::End,
            Ok(_) => return Ok(()),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Stop::Truncated,
            Err(error) if error.raw_os_error().is_some() => Stop::Failed(error),
            Err(error) => Stop::Damaged(error.to_string()),
        }))
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8> {
        if self.at == self.buffer.len() {
            self.refill()?;
        }
        self.at += 1;
        Ok(self.buffer[self.at - 1])
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        if let Some(&bytes) = self.buffer[self.at..].first_chunk() {
            self.at += N;
            return Ok(bytes);
        }
        let mut bytes = [0; N];
        for byte in &mut bytes {
            *byte = self.byte()?;
        }
        Ok(bytes)
    }

    /// In base 128, lowest digit first.
    #[inline(always)]
    pub fn integer(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let digit = self.byte()?;
            number |= u64::from(digit & 0x7F) << shift;
            if digit < 0x80 {
                return Ok(number);
            }
        }
        damaged("an integer has more than 64 bits")
    }

    /// A length or a count.
    pub fn count(&mut self, limit: Limit) -> Result<u64> {
        limit.check(self.integer()?)
    }

    /// Gives the next `len` bytes, a piece at a time.
    pub fn pieces(&mut self, mut len: u64, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        while len > 0 {
            if self.at == self.buffer.len() {
                self.refill()?;
            }
            let piece = len.min((self.buffer.len() - self.at) as u64) as usize;
            take(&self.buffer[self.at..][..piece])?;
            (self.at, len) = (self.at + piece, len - piece as u64);
        }
        Ok(())
    }

    pub fn skip_string(&mut self) -> Result<()> {
        let len = self.count(MAX_STRING)?;
        self.pieces(len, |_| Ok(()))
    }

    /// The first `limit` bytes of a string.
    pub fn string(&mut self, limit: usize) -> Result<String> {
        let (len, mut bytes) = (self.count(MAX_STRING)?, Vec::new());
        self.pieces(len, |piece| {
            bytes.extend(piece.iter().take(limit - bytes.len()));
            Ok(())
        })?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// The most that a trace may hold of some thing, far above real use, and the reason that reading ends with beyond it.
#[derive(Clone, Copy)]
pub struct Limit(u64, &'static str);

impl Limit {
    #[inline(always)]
    pub fn check(self, number: u64) -> Result<u64> {
        if number <= self.0 { Ok(number) } else { damaged(self.1) }
    }
}

/// A thread has one call open at a time, or a few with callbacks.
pub const MAX_OPEN_CALLS: Limit = Limit(4096, "more than 4,096 calls are under way at once");
/// In all open calls together. apitrace stores long data as blobs, but for arrays of uniforms and names.
pub const MAX_VALUES: Limit = Limit(8_000_000, "the calls under way have more than 8 million values");
pub const MAX_DATA: Limit = Limit(glreel_stream::wire::MAX_DATA, "the calls under way have more than 8 GiB of data");
pub const MAX_DEPTH: Limit = Limit(32, "values are nested more than 32 deep");
pub const MAX_FUNCTIONS: Limit = Limit(65_536, "it has more than 65,536 functions");
pub const MAX_PARAMS: Limit = Limit(256, "a function has more than 256 parameters");
/// The most definitions of each kind.
pub const MAX_DEFINITIONS: Limit = Limit(1_000_000, "it has more than a million signatures");
/// Bounds what is only skipped: the names in a signature, the frames of a backtrace, the letters of a wide string.
pub const MAX_ITEMS: Limit = Limit(1_000_000, "a signature, backtrace or wide string has more than a million parts");
pub const MAX_STRING: Limit = Limit(16 << 20, "a name or property is longer than 16 MiB");
