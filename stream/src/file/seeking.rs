//! What it takes to go on from the middle of a process, without reading what comes before.

use std::sync::Arc;

use super::{Error, Process, chunk::Head, process::CallsChunk, summary::CallsSummary};
use crate::{CallNumber, FrameNumber, wire};

impl Process {
    /// A hash of all its records and of what ends its frames. Only the checksums of the chunks are read.
    pub fn fingerprint(&self) -> Result<u64, Error> {
        let mut bytes = format!("{} {}", self.frame_end(), self.is_imported()).into_bytes();
        let calls = self.chunks.iter().map(|chunk| (chunk.offset, chunk.part.as_ref().map_or(0, Vec::len)));
        for (offset, part_len) in calls.chain(self.blocks.iter().map(|blocks| (blocks.0, 0))) {
            let head = Head::read(&self.file, offset)?;
            bytes.extend([head.checksum, wire::digest(&head.summary), part_len as u64].map(u64::to_le_bytes).concat());
        }
        Ok(wire::digest(&bytes))
    }

    /// The frame of the first call that has at least this number. `None` if there is no such call.
    pub fn frame_of(&self, call: CallNumber) -> Result<Option<FrameNumber>, Error> {
        let mut frame = 0;
        for CallsChunk { summary, .. } in self.chunks.iter() {
            frame = summary.first_frame.unwrap_or(frame);
            if summary.call_numbers().end > call.0 {
                break;
            }
            frame = frame.saturating_add(summary.frames(self.frame_end()));
        }
        let mut records = self.records().skip_bulk_data().starting_near(FrameNumber(frame));
        while let Some(place) = records.next_record()?.map(|record| record.place()) {
            if place.call >= call && !place.set_up {
                return Ok(Some(place.frame));
            }
        }
        Ok(None)
    }

    /// A cut that has the set-up of `snapshot`, and then this process's own records from the start of the frame that the
    /// set-up is for. `None` if this process lacks the frame before that one.
    pub fn resumed(&self, snapshot: &Process) -> Result<Option<Self>, Error> {
        let set_up = snapshot.chunks.iter().filter(|chunk| chunk.summary.set_up);
        let mut chunks =
            Vec::from_iter(set_up.map(|chunk| CallsChunk { foreign: Some(snapshot.block_chunks()), ..chunk.clone() }));
        let Some(before) = chunks.first().and_then(|chunk| chunk.summary.first_frame?.checked_sub(1)) else {
            return Ok(None);
        };
        let mut records = self.records().skip_bulk_data().starting_near(FrameNumber(before));
        loop {
            match records.next_record()?.map(|record| record.place()).filter(|place| place.frame.0 <= before) {
                Some(place) if place.ends_frame && place.frame.0 == before => break,
                Some(_) => {}
                None => return Ok(None),
            }
        }
        let (Some((at, rest)), next) = (records.rest_of_chunk(), records.place()) else { return Ok(None) };
        let CallsChunk { offset, summary, .. } = self.chunks[at].clone();
        let summary = CallsSummary { first_call: next.call.0, thread: next.thread, first_frame: None, ..summary };
        chunks.push(CallsChunk::of_part(offset, summary, rest.to_vec()));
        chunks.extend_from_slice(&self.chunks[at + 1..]);
        let mut resumed = self.clone();
        resumed.chunks = Arc::new(chunks);
        Ok(Some(resumed))
    }
}
