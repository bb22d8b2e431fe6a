//! The compression around a trace. Each reader gives all that it can of a file that was cut short, and then fails.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

/// apitrace writes chunks of 1 MiB.
const MAX_SNAPPY_CHUNK: usize = 64 << 20;
/// Brotli has no signature, so any other file is tried as that.
pub const UNSIGNED: &str = "Brotli";

/// The container's name, and its contents.
pub fn open<'a>(file: impl Read + 'a) -> io::Result<(&'static str, Box<dyn Read + 'a>)> {
    let mut file = BufReader::with_capacity(256 << 10, file);
    Ok(match file.fill_buf()? {
        [b'a', b't', ..] => {
            file.consume(2);
            let (packed, chunk, is_cut) = Default::default();
            ("Snappy", Box::new(Snappy { file, packed, chunk, is_cut }))
        }
        [0x1F, 0x8B, ..] => ("gzip", Box::new(flate2::bufread::MultiGzDecoder::new(file))),
        [0x28, 0xB5, 0x2F, 0xFD, ..] => ("zstd", Box::new(zstd::Decoder::with_buffer(file)?)),
        _ => (UNSIGNED, Box::new(brotli_decompressor::Decompressor::new(file, 64 << 10))),
    })
}

/// Raw Snappy blocks, each after its length.
struct Snappy<R> {
    file: R,
    packed: Vec<u8>,
    chunk: io::Cursor<Vec<u8>>,
    is_cut: bool,
}

fn invalid(reason: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, reason)
}

/// Fills the start of `out` from a block that lacks its end, and gives that length.
fn salvage(mut packed: &[u8], out: &mut [u8]) -> usize {
    loop {
        match snap::raw::Decoder::new().decompress(packed, out) {
            Ok(len) => return len,
            Err(snap::Error::HeaderMismatch { got_len, .. }) => return got_len as usize,
            // The block ends within a literal, whose first bytes are there.
            Err(snap::Error::Literal { len, src_len, dst_len }) if src_len < len && len <= dst_len && len > 4 => {
                let (done, rest) = (out.len() - dst_len as usize, src_len as usize);
                out[done..done + rest].copy_from_slice(&packed[packed.len() - rest..]);
                return done + rest;
            }
            // The file ends within the few bytes that open an element.
            Err(snap::Error::Literal { src_len: ..=4, .. } | snap::Error::CopyRead { .. }) => {
                packed = &packed[..packed.len() - 1]
            }
            Err(_) => return 0,
        }
    }
}

impl<R: BufRead> Snappy<R> {
    fn next_chunk(&mut self) -> io::Result<()> {
        let mut len = [0; 4];
        self.file.read_exact(&mut len)?;
        let len = u32::from_le_bytes(len) as usize;
        if len > MAX_SNAPPY_CHUNK {
            return Err(invalid("a Snappy chunk is larger than 64 MiB"));
        }
        self.packed.clear();
        self.is_cut = self.file.by_ref().take(len as u64).read_to_end(&mut self.packed)? < len;
        let raw_len = match snap::raw::decompress_len(&self.packed) {
            Ok(raw_len @ ..=MAX_SNAPPY_CHUNK) => raw_len,
            _ if self.is_cut => 0,
            _ => return Err(invalid("a Snappy chunk has no valid length")),
        };
        let mut raw = std::mem::take(&mut self.chunk).into_inner();
        raw.resize(raw_len, 0);
        let whole = match self.is_cut {
            true => salvage(&self.packed, &mut raw),
            false => snap::raw::Decoder::new().decompress(&self.packed, &mut raw).map_err(invalid)?,
        };
        raw.truncate(whole);
        self.chunk = io::Cursor::new(raw);
        Ok(())
    }
}

impl<R: BufRead> Read for Snappy<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.chunk.fill_buf()?.is_empty() {
            if self.is_cut {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            if self.file.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.next_chunk()?;
        }
        self.chunk.read(out)
    }
}
