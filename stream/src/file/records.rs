//! Reads one process's records in order, while another thread decompresses the next chunk.

use std::sync::mpsc::{Receiver, Sender, channel};

use super::decode::{Arguments, Cursor, Plan};
use super::{Error, Process, blocks::BlockStore, chunk::Head};
use crate::event::{Event, Framed};
use crate::wire::{self, Raw};
use crate::{Call, CallNumber, EventRecord, FrameEnd, FrameNumber, Place, Record};

/// A reader of records. It holds two chunks, a cache of bulk data, and the data of the latest call.
pub struct Records {
    process: Process,
    loader: Option<Loader>,
    next_chunk: usize,
    bytes: Vec<u8>,
    at: usize,
    /// The plans are indexed by opcode.
    plans: Vec<Option<Plan>>,
    place: Place,
    arguments: Arguments<BlockStore>,
    event: Option<EventRecord>,
}

/// Each buffer that is sent comes back holding the next chunk.
struct Loader {
    empty: Sender<Vec<u8>>,
    filled: Receiver<Result<Vec<u8>, Error>>,
}

impl Loader {
    fn start(process: Process, first: usize) -> Result<Self, Error> {
        let ((empty, to_fill), (done, filled)) = (channel::<Vec<u8>>(), channel());
        std::thread::Builder::new().spawn(move || {
            for (chunk, mut bytes) in process.chunks[first..].iter().zip(to_fill) {
                let file = chunk.foreign.as_ref().map_or(&process.file, |foreign| &foreign.file);
                let result = match &chunk.part {
                    Some(part) => Ok(part.clone()),
                    None => {
                        Head::read(file, chunk.offset).and_then(|head| head.unpack(file, &mut bytes)).map(|()| bytes)
                    }
                };
                // The reader may stop early.
                let _ = done.send(result);
            }
        })?;
        let _ = empty.send(Vec::new());
        Ok(Self { empty, filled })
    }
}

impl Records {
    pub(super) fn new(process: Process) -> Self {
        let arguments = Arguments::new(BlockStore::new(process.block_chunks()));
        let (bytes, plans, place) = Default::default();
        Self { process, loader: None, next_chunk: 0, bytes, at: 0, plans, place, arguments, event: None }
    }

    /// Gives large uploads and other bulk data as [`crate::Pointer::Skipped`], which is much faster.
    pub fn skip_bulk_data(mut self) -> Self {
        self.arguments.skip_bulk = true;
        self
    }

    /// Starts as late as the index allows without missing any of this frame. Some earlier calls still come.
    ///
    /// # Panics
    /// If a record has been read.
    pub fn starting_near(mut self, frame: FrameNumber) -> Self {
        assert!(self.loader.is_none(), "reading has begun");
        for chunk in self.process.chunks.iter() {
            let first = chunk.summary.first_frame.unwrap_or(self.place.frame.0);
            let after = first.saturating_add(chunk.summary.frames(self.process.frame_end()));
            if after >= frame.0 {
                break;
            }
            (self.place.frame.0, self.next_chunk) = (after, self.next_chunk + 1);
        }
        self
    }

    /// Begins to decompress at once, so that it goes on while the caller opens a driver. Set any other option first.
    pub fn started(mut self) -> Self {
        // A failure comes up again at the first record.
        self.loader = Loader::start(self.process.clone(), self.next_chunk).ok();
        self.arguments.blocks.read_ahead_from(0);
        self
    }

    /// The place of the next call.
    pub fn place(&self) -> Place {
        self.place
    }

    /// The position of the chunk that the last record came from, and the rest of its records.
    pub(super) fn rest_of_chunk(&self) -> Option<(usize, &[u8])> {
        Some((self.next_chunk.checked_sub(1)?, &self.bytes[self.at..]))
    }

    #[cold]
    fn load_chunk(&mut self) -> Result<bool, Error> {
        let Some(chunk) = self.process.chunks.get(self.next_chunk) else { return Ok(false) };
        let loader = match &mut self.loader {
            Some(loader) => loader,
            none => none.insert(Loader::start(self.process.clone(), self.next_chunk)?),
        };
        let stopped = Error::Damaged { offset: chunk.offset, reason: "reading stopped at an earlier error" };
        let bytes = loader.filled.recv().unwrap_or(Err(stopped)).inspect_err(|_| loader.empty = channel().0)?;
        let _ = loader.empty.send(std::mem::replace(&mut self.bytes, bytes));
        self.arguments.blocks.switch_to(chunk.foreign.clone().unwrap_or_else(|| self.process.block_chunks()));
        self.plans.clear();
        for (&opcode, used) in chunk.summary.commands.range(wire::FIRST_COMMAND..wire::OPCODES as u16) {
            self.plans.resize(opcode.into(), None);
            self.plans.push(used.known().map(|cmd| Plan::new(cmd, self.process.frame_end())));
        }
        (self.place.call, self.place.thread) = (CallNumber(chunk.summary.first_call), chunk.summary.thread);
        self.place.frame = chunk.summary.first_frame.map_or(self.place.frame, FrameNumber);
        self.place.set_up = chunk.summary.set_up;
        self.arguments.chunk = chunk.offset;
        (self.at, self.next_chunk) = (0, self.next_chunk + 1);
        Ok(true)
    }

    #[cold]
    fn malformed(&mut self) -> Error {
        let malformed = Error::Damaged { offset: self.arguments.chunk, reason: "a record is malformed" };
        self.arguments.failure.take().unwrap_or(malformed)
    }

    /// The place of a call, after which the numbers move on.
    #[inline(always)]
    fn advance(place: &mut Place, counts: bool, ends_frame: bool) -> Place {
        let (counts, ends_frame) = (counts & !place.set_up, ends_frame & !place.set_up);
        let this = Place { ends_frame, ..*place };
        place.call.0 = place.call.0.wrapping_add(counts.into());
        place.frame.0 = place.frame.0.wrapping_add(ends_frame.into());
        this
    }

    /// The next record, or `None` after the last.
    #[inline(always)]
    pub fn next_record(&mut self) -> Result<Option<Record<'_>>, Error> {
        let Some(raw) = Raw::first(&self.bytes[self.at..]) else { return self.next_in_later_chunk() };
        let (header, opcode, start, end) =
            (raw.header, raw.opcode(), self.at + raw.len - raw.body.len(), self.at + raw.len);
        let Some(Some(plan)) = self.plans.get(usize::from(opcode)) else {
            return self.other_record(opcode, start, end);
        };
        let mut cursor = Cursor { bytes: &self.bytes[..end], at: start };
        let Some(error) = self.arguments.decode(header, plan, &mut cursor) else { return Err(self.malformed()) };
        self.at = end;
        let place = Self::advance(&mut self.place, true, plan.ends_frame);
        Ok(Some(Record::Call(self.arguments.call(header, plan, error, place, &self.bytes))))
    }

    /// The next record, if it is a whole call that is at hand. Otherwise it is left for [`Self::next_record`].
    ///
    /// A loop that tries this first is faster, since a call then never passes through memory as a [`Record`] does.
    #[inline(always)]
    pub fn next_call(&mut self) -> Option<Call<'_>> {
        let raw = Raw::first(&self.bytes[self.at..])?;
        let (plan, end) = (self.plans.get(usize::from(raw.opcode()))?.as_ref()?, self.at + raw.len);
        let mut cursor = Cursor { bytes: &self.bytes[..end], at: end - raw.body.len() };
        let error = self.arguments.decode(raw.header, plan, &mut cursor)?;
        self.at = end;
        let place = Self::advance(&mut self.place, true, plan.ends_frame);
        Some(self.arguments.call(raw.header, plan, error, place, &self.bytes))
    }

    #[inline(never)]
    fn next_in_later_chunk(&mut self) -> Result<Option<Record<'_>>, Error> {
        self.skip_to_record()?;
        if self.at == self.bytes.len() { Ok(None) } else { self.next_record() }
    }

    /// Moves past empty chunks, and changes of thread and number.
    fn skip_to_record(&mut self) -> Result<(), Error> {
        while self.at < self.bytes.len() || self.load_chunk()? {
            let raw = Raw::first(&self.bytes[self.at..]);
            match raw.as_ref().map(|raw| (raw.opcode(), raw.body.first_chunk(), raw.body.first_chunk())) {
                Some((wire::THREAD, Some(&thread), _)) => self.place.thread = u32::from_le_bytes(thread),
                Some((wire::CALL_NUMBER, _, Some(_))) if self.place.set_up => {}
                Some((wire::CALL_NUMBER, _, Some(&call))) => self.place.call.0 = u64::from_le_bytes(call),
                None if self.bytes.is_empty() => {}
                Some((wire::THREAD | wire::CALL_NUMBER, ..)) | None => return Err(self.malformed()),
                Some(_) => break,
            }
            self.at += raw.map_or(0, |raw| raw.len);
        }
        Ok(())
    }

    #[inline(never)]
    fn other_record(&mut self, opcode: u16, start: usize, end: usize) -> Result<Option<Record<'_>>, Error> {
        if opcode == wire::THREAD || opcode == wire::CALL_NUMBER {
            return self.next_in_later_chunk();
        }
        let mut cursor = Cursor { bytes: &self.bytes[..end], at: start };
        match opcode {
            wire::EVENT => {
                let damaged = |reason| Error::Damaged { offset: self.arguments.chunk, reason };
                let Framed { function, mut event } = Framed::parse(&self.bytes[start..end]).map_err(damaged)?;
                if !self.place.set_up {
                    self.process.share_early(&mut event);
                }
                let ends_frame =
                    matches!(event, Event::Swap { .. }) && self.process.frame_end().includes(FrameEnd::SWAP);
                let place = Self::advance(&mut self.place, function.is_some(), ends_frame);
                self.at = end;
                Ok(Some(Record::Event(self.event.insert(EventRecord { place, function, event }))))
            }
            wire::CLIENT_MEMORY | wire::BUFFER_MEMORY => {
                let Some(target) = self.arguments.decode_memory(opcode, &mut cursor) else {
                    return Err(self.malformed());
                };
                self.at = end;
                Ok(Some(Record::Memory(self.arguments.memory(target, self.place, &self.bytes))))
            }
            _ if self.process.chunks[self.next_chunk - 1].summary.commands.contains_key(&opcode) => {
                self.at = end;
                let function = &self.process.chunks[self.next_chunk - 1].summary.commands[&opcode].name;
                Ok(Some(Record::Unknown { place: Self::advance(&mut self.place, true, false), function }))
            }
            _ => Err(self.malformed()),
        }
    }
}
