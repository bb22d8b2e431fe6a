//! Finds the chunks of a file: from its index, or else by walking it as far as it is whole.

use std::fs::File;

use glreel_os::files::read_exact_at;

use super::Error;
use super::chunk::{self, Head};
use super::process::CallsChunk;
use super::summary::{CallsSummary, Entry, Summary, Tally};
use crate::limits;
use crate::wire::Raw;

/// The chunks in order, and why they are not those of a whole file.
pub fn read(file: &File, len: u64) -> (Vec<Entry>, Option<Error>) {
    match of_finished(file, len) {
        Some(index) => (index, None),
        None => {
            let (index, error) = scan(file, len);
            (index, Some(error))
        }
    }
}

/// `None` unless the file has a sound end, and all its chunks can be listed.
fn of_finished(file: &File, len: u64) -> Option<Vec<Entry>> {
    let mut trailer = [0; chunk::TRAILER as usize];
    read_exact_at(file, &mut trailer, len.checked_sub(chunk::TRAILER)?).ok()?;
    let offset = u64::from_le_bytes(trailer.strip_suffix(chunk::END_MAGIC)?.try_into().ok()?);
    let head = Head::read(file, offset).ok().filter(|head| head.end() + chunk::TRAILER == len)?;
    let summary = head.parse_summary().ok().filter(|summary| matches!(summary, Summary::End(_)))?;
    let mut raw = Vec::new();
    if head.check_payload(limits::INDEX).is_ok() {
        head.unpack(file, &mut raw).ok()?;
    }
    let mut index = if raw.is_empty() || limits::check_brackets(&raw).is_err() {
        let (index, Error::Damaged { offset: reached, .. }) = scan(file, len) else { return None };
        (reached == offset).then_some(index)?
    } else {
        serde_json::from_slice(&raw).ok()?
    };
    index.push(Entry { offset, summary });
    // An index that listed a chunk many times would make a small file endless.
    index.is_sorted_by(|one, next| one.offset.saturating_add(chunk::HEAD as u64) <= next.offset).then_some(index)
}

/// The whole chunks from the start of the file, and why there are no more.
fn scan(file: &File, len: u64) -> (Vec<Entry>, Error) {
    let (mut index, mut offset) = (Vec::new(), chunk::FIRST_CHUNK);
    loop {
        let entry = Head::read(file, offset).and_then(|head| match head.parse_summary()? {
            _ if head.end() > len => Err(head.damaged("the file ends early")),
            Summary::End(_) => Err(head.damaged("the index is damaged")),
            summary => Ok((summary, head.end())),
        });
        match entry {
            Ok((summary, end)) => index.push(Entry { offset: std::mem::replace(&mut offset, end), summary }),
            Err(error) => return (index, error),
        }
    }
}

/// The calls that survive in a chunk that was cut short.
pub fn salvage(file: &File, len: u64, offset: u64) -> Option<CallsChunk> {
    let head = Head::read(file, offset).ok().filter(|head| head.end() > len)?;
    let Summary::Calls(whole) = head.parse_summary().ok()? else { return None };
    let mut raw = head.salvage(file, len).ok()?;
    let (mut tally, mut kept) = (Tally::new(whole.process, whole.first_call, whole.thread), 0);
    (tally.summary.first_frame, tally.summary.set_up) = (whole.first_frame, whole.set_up);
    while let Some(record) = Raw::first(&raw[kept..]).filter(|record| tally.add(record).is_some()) {
        kept += record.len;
    }
    raw.truncate(kept);
    let mut summary = CallsSummary { commands: whole.commands, ..tally.counted() };
    summary.commands.retain(|&opcode, used| {
        used.count = tally.counts.get(usize::from(opcode)).copied().unwrap_or(0).into();
        used.count > 0
    });
    Some(CallsChunk { offset, summary, salvaged: Some(raw) })
}
