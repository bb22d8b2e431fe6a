//! A `.reel` with no checksums and no compression, so that every mutation reaches the decoder.
//!
//! Each part is a chunk's summary, a newline and its payload, or else a recipe for calls. In the payload of `end`, an
//! `offset` that is a chunk's position stands for that chunk's offset.

use glreel_stream::script::Forgery;
use serde_json::Value;

use crate::recipe;

pub const SEPARATOR: &[u8] = b"\xffPART\xff";
const HEAD: usize = 28;

fn with_offsets(index: &[u8], change: impl Fn(u64) -> Option<u64>) -> Vec<u8> {
    let Ok(Value::Array(mut entries)) = serde_json::from_slice(index) else { return index.to_vec() };
    for offset in entries.iter_mut().filter_map(|entry| entry.get_mut("offset")) {
        if let Some(changed) = offset.as_u64().and_then(&change) {
            *offset = changed.into();
        }
    }
    serde_json::to_vec(&entries).unwrap()
}

/// The file that an input stands for. One with no `end` loses its last bytes, as when its writer is killed.
pub fn seal(input: &[u8]) -> Vec<u8> {
    let (mut file, mut start) = (Forgery::default(), 0);
    for end in memchr::memmem::find_iter(input, SEPARATOR).chain([input.len()]) {
        let part = &input[start..end];
        let (summary, payload) = part.split_at(memchr::memchr(b'\n', part).map_or(part.len(), |at| at + 1));
        file = if part.starts_with(br#"{"end""#) {
            let index = with_offsets(payload, |at| file.offsets.get(at as usize).copied());
            return file.end(&index);
        } else if part.starts_with(b"{") {
            file.chunk(summary, payload)
        } else {
            let (summary, records) = recipe::calls(part);
            file.chunk(summary.to_string(), &records)
        };
        start = end + SEPARATOR.len();
    }
    file.bytes.truncate(file.bytes.len() - input.len() % 4);
    file.bytes
}

/// The input that stands for a sound file.
pub fn unseal(file: &[u8]) -> Vec<u8> {
    let (mut parts, mut offsets, mut offset) = (Vec::new(), Vec::new(), 12);
    while let Some(head) = file.get(offset..offset + HEAD) {
        let [summary_len, packed_len] = [8, 12].map(|at| u32::from_le_bytes(head[at..at + 4].try_into().unwrap()));
        let (summary, rest) = file[offset + HEAD..].split_at(summary_len as usize);
        let payload = zstd::decode_all(&rest[..packed_len as usize]).unwrap();
        let position = |offset| offsets.iter().position(|&known| known == offset).map(|at| at as u64);
        parts.push([summary, b"\n", &with_offsets(&payload, position)].concat());
        offsets.push(offset as u64);
        offset += HEAD + summary.len() + packed_len as usize;
    }
    parts.join(SEPARATOR)
}
