//! Writes files whose checksums are sound whatever they hold, as no writer of ours would.

use crate::{FORMAT_VERSION, file::chunk};

/// The result is one zstd frame.
pub fn compressed(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, -5).expect("any bytes compress")
}

/// A file that is put together chunk by chunk, with no checks.
pub struct Forgery {
    pub bytes: Vec<u8>,
    pub offsets: Vec<u64>,
}

impl Default for Forgery {
    fn default() -> Self {
        Self { bytes: [&chunk::MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat(), offsets: Vec::new() }
    }
}

impl Forgery {
    pub fn chunk(mut self, summary: impl AsRef<[u8]>, payload: &[u8]) -> Self {
        let packed = compressed(payload);
        self.offsets.push(self.bytes.len() as u64);
        self.bytes.extend(chunk::head(summary.as_ref(), payload.len(), &packed));
        self.bytes.extend(packed);
        self
    }

    /// Ends the file. With no index, a reader walks the chunks.
    pub fn end(self, index: &[u8]) -> Vec<u8> {
        let offset = self.bytes.len() as u64;
        [&self.chunk(r#"{"end":{}}"#, index).bytes[..], &offset.to_le_bytes(), chunk::END_MAGIC].concat()
    }
}
