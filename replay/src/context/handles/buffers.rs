//! Writes live handles into a buffer, and puts the captured ones back.

use std::{collections::BTreeMap, ops::Range};

use glreel_gl_api::{Cmd, buffers, caps::Caps, dispatch::GL, enums::*};
use rustc_hash::FxHashSet;

use super::layout::Member;
use crate::names::Live;

/// A program, and one of its blocks or inputs as an interface and an index.
pub type Reader = (Live, u32, u32);

/// What has been done to a buffer since it was last used in another way.
#[derive(Default)]
pub struct Translated {
    /// For each offset, the captured handle and the live one that is there now.
    replaced: BTreeMap<u64, (u64, u64)>,
    pub searched: FxHashSet<(Reader, Range<u64>)>,
}

/// Reads as much of a range as the buffer has.
fn read(caps: &Caps, buffer: Live, range: &Range<u64>) -> Vec<u8> {
    let read = || buffers::read(&GL, caps, GL_COPY_READ_BUFFER, range.start, range.end - range.start);
    buffers::while_bound(&GL, GL_COPY_READ_BUFFER, buffer.name(), read).unwrap_or_default()
}

fn word_at(bytes: &[u8], offset: u64) -> Option<u64> {
    bytes.get(offset as usize..)?.first_chunk().copied().map(u64::from_le_bytes)
}

/// Writes each value at its offset. A copy is the only way into storage that is immutable.
fn write(buffer: Live, words: &[(u64, u64)]) {
    if words.is_empty() {
        return;
    }
    let bytes: Vec<u8> = words.iter().flat_map(|(_, value)| value.to_le_bytes()).collect();
    let (from, to, source) = (GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, GL.get::<u32>(Cmd::glGenBuffers, &[1]));
    // SAFETY: the size is the data's, and no other argument is a pointer.
    let copy = || unsafe {
        GL.glBufferData(from, bytes.len() as i64, bytes.as_ptr(), GL_STREAM_COPY);
        let mut done = 0;
        for run in words.chunk_by(|one, next| one.0 + 8 == next.0) {
            GL.glCopyBufferSubData(from, to, done, run[0].0 as i64, 8 * run.len() as i64);
            done += 8 * run.len() as i64;
        }
    };
    buffers::while_bound(&GL, from, source, || buffers::while_bound(&GL, to, buffer.name(), copy));
    GL.delete(Cmd::glDeleteBuffers, source);
}

impl Translated {
    /// The replaced handles that are still in these bytes from an offset, which a shader may have written since.
    pub fn remaining(&self, start: u64, bytes: &[u8]) -> Vec<(u64, u64)> {
        let within = self.replaced.range(start..start + bytes.len() as u64);
        let remaining = within.filter(|&(offset, &(_, live))| word_at(bytes, offset - start) == Some(live));
        remaining.map(|(&offset, &(captured, _))| (offset, captured)).collect()
    }

    /// Restores the captured handles. True if the buffer was written to.
    pub fn put_back(self, caps: &Caps, buffer: Live) -> bool {
        let Some((first, last)) = self.replaced.keys().next().zip(self.replaced.keys().next_back()) else {
            return false;
        };
        write(buffer, &self.remaining(*first, &read(caps, buffer, &(*first..last + 8))));
        true
    }

    /// Replaces each handle that the members have in a range by `live` of it.
    pub fn translate(&mut self, caps: &Caps, place: (Live, Range<u64>), members: &[Member], live: &dyn Fn(u64) -> u64) {
        let (buffer, range) = place;
        let (bytes, mut words) = (read(caps, buffer, &range), Vec::new());
        for at in members.iter().flat_map(|member| member.offsets(0..bytes.len() as u64)) {
            let (offset, Some(value)) = (range.start + at, word_at(&bytes, at)) else { continue };
            let earlier = self.replaced.remove(&offset).filter(|&(_, live)| live == value);
            let captured = earlier.map_or(value, |(captured, _)| captured);
            let live = live(captured);
            self.replaced.extend((live != captured).then_some((offset, (captured, live))));
            words.extend((live != value).then_some((offset, live)));
        }
        write(buffer, &words);
    }
}
