//! A `.reel` with no checksums and no compression, so that every mutation reaches the decoder.
//!
//! Each part is a chunk's summary, a newline and its payload, or else a recipe for calls. In the payload of `end`, an
//! `offset` that is a chunk's position stands for that chunk's offset.

use glreel_stream::wire::digest;
use serde_json::Value;

use crate::recipe;

pub const SEPARATOR: &[u8] = b"\xffPART\xff";
const HEAD: usize = 28;

fn chunk(summary: &[u8], payload: &[u8]) -> Vec<u8> {
    let packed = zstd::bulk::compress(payload, -5).unwrap();
    let lengths = [summary.len(), packed.len(), payload.len()].map(|len| (len as u32).to_le_bytes());
    let covered = [lengths.as_flattened(), &digest(&packed).to_le_bytes(), summary].concat();
    [&digest(&covered).to_le_bytes()[..], &covered, &packed].concat()
}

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
    let (mut file, mut offsets, mut start) = (b"\x89REEL\r\n\x1a\x01\0\0\0".to_vec(), Vec::new(), 0);
    for end in memchr::memmem::find_iter(input, SEPARATOR).chain([input.len()]) {
        let (part, offset) = (&input[start..end], file.len() as u64);
        let (summary, payload) = part.split_at(memchr::memchr(b'\n', part).map_or(part.len(), |at| at + 1));
        if part.starts_with(br#"{"end""#) {
            file.extend(chunk(summary, &with_offsets(payload, |at| offsets.get(at as usize).copied())));
            return [&file[..], &offset.to_le_bytes(), b"REEL-END"].concat();
        } else if part.starts_with(b"{") {
            file.extend(chunk(summary, payload));
        } else {
            let (summary, records) = recipe::calls(part);
            file.extend(chunk(summary.to_string().as_bytes(), &records));
        }
        offsets.push(offset);
        start = end + SEPARATOR.len();
    }
    file.truncate(file.len() - input.len() % 4);
    file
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
