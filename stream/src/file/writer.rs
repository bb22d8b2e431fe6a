//! Cuts streams of records into chunks, and writes them with their index.

use std::io::{self, Write};

use glreel_gl_api::Cmd;
use zstd::stream::{raw::CParameter, raw::Encoder, zio};

use super::packers::{Packed, Packers};
use super::summary::{BlocksSummary, CommandUse, Entry, Summary, Tally};
use super::{CaptureInfo, Ending, FORMAT_VERSION, ProcessInfo, chunk};
use crate::{CallNumber, FrameNumber, compose, limits, wire, wire::Raw};

/// The collector has to keep up with the program.
const LEVEL: i32 = 1;
/// Large enough to hold several frames, which mostly repeat one another.
const CALLS_CHUNK: usize = 8 << 20;
pub(super) const WINDOW_LOG: u32 = CALLS_CHUNK.ilog2();
/// Small, as a replay may want any one block again at any time.
const BLOCKS_CHUNK: usize = 1 << 20;
/// With so many bytes of landmarks, and then the largest record, a summary is still within its limit.
const LANDMARK_BYTES: usize = 1 << 20;
/// How many bytes of records are copied at a time.
const PIECE: usize = 16 << 10;
const BATCH: usize = 64 << 10;

/// Writes a file of any number of processes.
pub struct Writer<W> {
    sink: ChunkWriter<W>,
    streams: Vec<Stream>,
}

struct ChunkWriter<W> {
    out: W,
    offset: u64,
    index: Vec<Entry>,
    compressor: zstd::bulk::Compressor<'static>,
    /// The full chunks of blocks that are yet to be written. They go before any other chunk.
    packers: Packers<BlocksSummary>,
}

struct Stream {
    /// Compresses the open chunk as its records come, so that little is left to do when the program ends.
    calls: Option<zio::Writer<Vec<u8>, Encoder<'static>>>,
    /// The encoder of a chunk that was full. Faulting a new one's memory in takes as long as compressing.
    spare: Option<Encoder<'static>>,
    calls_len: usize,
    piece: Vec<u8>,
    tally: Tally,
    blocks: Vec<u8>,
    blocks_summary: BlocksSummary,
}

impl<W: Write> ChunkWriter<W> {
    fn new(out: W, offset: u64, index: Vec<Entry>) -> io::Result<Self> {
        let mut compressor = zstd::bulk::Compressor::new(LEVEL)?;
        compressor.window_log(WINDOW_LOG)?;
        Ok(Self { out, offset, index, compressor, packers: Packers::new(LEVEL) })
    }

    fn end(&mut self, ending: Ending) -> io::Result<()> {
        self.write_queued(true)?;
        let (offset, index) = (self.offset, serde_json::to_vec(&self.index)?);
        // A reader rebuilds an index that was too large to store.
        let fits = limits::INDEX.check(index.len() as u64).is_ok();
        self.chunk(Summary::End(ending), if fits { &index } else { &[] })?;
        self.out.write_all(&[&offset.to_le_bytes()[..], chunk::END_MAGIC].concat())?;
        self.out.flush()
    }

    fn chunk(&mut self, summary: Summary, raw: &[u8]) -> io::Result<()> {
        let packed = self.compressor.compress(raw)?;
        self.packed_chunk(summary, raw.len(), &packed)
    }

    fn packed_chunk(&mut self, summary: Summary, raw_len: usize, packed: &[u8]) -> io::Result<()> {
        self.write_queued(true)?;
        self.write(summary, raw_len, packed)
    }

    /// Writes the queued blocks that are ready, or all of them, and gives the memory of the last for reuse.
    fn write_queued(&mut self, waits: bool) -> io::Result<Vec<u8>> {
        let mut spare = Vec::new();
        while let Some(Packed { label, raw, packed }) = self.packers.next(waits)? {
            self.write(Summary::Blocks(label), raw.len(), &packed)?;
            spare = raw;
        }
        spare.clear();
        Ok(spare)
    }

    fn write(&mut self, summary: Summary, raw_len: usize, packed: &[u8]) -> io::Result<()> {
        let len = chunk::write(&mut self.out, &summary, raw_len, packed)?;
        self.index.push(Entry { offset: self.offset, summary });
        self.offset += len;
        Ok(())
    }
}

impl Stream {
    /// Takes records up to the first block or malformed one, and gives their length.
    fn take_calls(&mut self, records: &[u8]) -> io::Result<usize> {
        let Some(first) = Raw::first(records).filter(|raw| raw.opcode() != wire::BLOCK) else { return Ok(0) };
        limits::RECORD.check(first.len as u64).map_err(chunk::invalid)?;
        // The records come from another core's cache, from where copying is much faster than stepping through them.
        self.piece.clear();
        self.piece.extend_from_slice(&records[..records.len().min(first.len + PIECE)]);
        let mut len = 0;
        while let Some(raw) = Raw::first(&self.piece[len..]).filter(|raw| raw.opcode() != wire::BLOCK)
            && self.tally.add(&raw).is_some()
        {
            len += raw.len;
        }
        if self.calls.is_none() {
            let mut encoder = self.spare.take().map_or_else(|| Encoder::new(LEVEL), Ok)?;
            encoder.set_parameter(CParameter::WindowLog(WINDOW_LOG))?;
            self.calls = Some(zio::Writer::new(Vec::new(), encoder));
        }
        self.calls.iter_mut().try_for_each(|calls| calls.write_all(&self.piece[..len]))?;
        self.calls_len += len;
        Ok(len)
    }

    fn write_blocks(&mut self, sink: &mut ChunkWriter<impl Write>) -> io::Result<()> {
        if !self.blocks.is_empty() {
            sink.chunk(Summary::Blocks(self.blocks_summary), &self.blocks)?;
            self.blocks.clear();
            self.blocks_summary.first += std::mem::take(&mut self.blocks_summary.count);
        }
        Ok(())
    }

    fn queue_blocks(&mut self, sink: &mut ChunkWriter<impl Write>) -> io::Result<()> {
        sink.packers.add(self.blocks_summary, std::mem::take(&mut self.blocks))?;
        self.blocks_summary.first += std::mem::take(&mut self.blocks_summary.count);
        self.blocks = sink.write_queued(false)?;
        self.blocks.reserve_exact(BLOCKS_CHUNK + 8 + wire::BLOCK_BYTES);
        Ok(())
    }

    /// Blocks go first, so that no call in the file lacks its data.
    fn write_calls(&mut self, sink: &mut ChunkWriter<impl Write>) -> io::Result<()> {
        self.write_blocks(sink)?;
        self.spare = None;
        let Some(mut calls) = self.calls.take() else { return Ok(()) };
        calls.finish()?;
        let (packed, encoder) = calls.into_inner();
        self.spare = Some(encoder).filter(|_| self.calls_len >= CALLS_CHUNK);
        let mut summary = self.tally.counted();
        let next = Tally::new(summary.process, self.tally.next_call(), self.tally.thread);
        let Tally { counts, .. } = std::mem::replace(&mut self.tally, next);
        self.tally.summary.set_up = summary.set_up;
        for cmd in Cmd::all() {
            if let count @ 1.. = counts[usize::from(wire::opcode(cmd))] {
                let used =
                    CommandUse { name: cmd.name().to_owned(), signature: wire::signature(cmd), count: count.into() };
                summary.commands.insert(wire::opcode(cmd), used);
            }
        }
        sink.packed_chunk(Summary::Calls(summary), std::mem::take(&mut self.calls_len), &packed)
    }
}

impl<W: Write> Writer<W> {
    /// Starts a file.
    pub fn new(mut out: W, info: CaptureInfo) -> io::Result<Self> {
        out.write_all(&[&chunk::MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat())?;
        let mut sink = ChunkWriter::new(out, chunk::FIRST_CHUNK, Vec::new())?;
        sink.chunk(Summary::Capture(info), &[])?;
        Ok(Self { sink, streams: Vec::new() })
    }

    /// Starts a stream, and returns its number.
    pub fn add_process(&mut self, info: ProcessInfo) -> io::Result<usize> {
        let process = self.streams.len();
        self.sink.chunk(Summary::Process(info), &[])?;
        let blocks_summary = BlocksSummary { process, first: 0, count: 0 };
        self.streams.push(Stream {
            calls: None,
            spare: None,
            calls_len: 0,
            piece: Vec::new(),
            tally: Tally::new(process, 0, 0),
            blocks: Vec::new(),
            blocks_summary,
        });
        Ok(process)
    }

    /// Appends whole records. Fails with `InvalidData` at a malformed one, having kept those before it.
    pub fn append(&mut self, process: usize, mut records: &[u8]) -> io::Result<()> {
        let stream = &mut self.streams[process];
        while !records.is_empty() {
            let mut len = stream.take_calls(records)?;
            if len == 0 {
                let block =
                    Raw::first(records).filter(|raw| raw.opcode() == wire::BLOCK && raw.len <= 8 + wire::BLOCK_BYTES);
                len = block.ok_or_else(|| chunk::invalid("a malformed record"))?.len;
                stream.blocks.extend_from_slice(&records[..len]);
                stream.blocks_summary.count += 1;
            }
            records = &records[len..];
            if stream.calls_len >= CALLS_CHUNK || stream.tally.landmark_bytes >= LANDMARK_BYTES {
                stream.write_calls(&mut self.sink)?;
            } else if stream.blocks.len() >= BLOCKS_CHUNK {
                stream.queue_blocks(&mut self.sink)?;
            }
        }
        Ok(())
    }

    /// Starts a cut's set-up, which leads to this call of this frame.
    pub fn begin_set_up(&mut self, process: usize, call: CallNumber, frame: FrameNumber) -> io::Result<()> {
        self.streams[process].write_calls(&mut self.sink)?;
        let summary = &mut self.streams[process].tally.summary;
        (summary.first_call, summary.first_frame, summary.set_up) = (call.0, Some(frame.0), true);
        Ok(())
    }

    /// Ends a set-up. The calls that follow count again.
    pub fn end_set_up(&mut self, process: usize) -> io::Result<()> {
        self.streams[process].write_calls(&mut self.sink)?;
        self.streams[process].tally.summary.set_up = false;
        Ok(())
    }

    /// Whether any GL call has been written to a chunk.
    pub fn has_gl_calls(&self) -> bool {
        let has_calls = |entry: &Entry| matches!(&entry.summary, Summary::Calls(calls) if !calls.commands.is_empty());
        self.sink.index.iter().any(has_calls)
    }

    /// Writes all that was appended, so that the file holds it even if it is never finished.
    pub fn flush(&mut self) -> io::Result<()> {
        self.streams.iter_mut().try_for_each(|stream| stream.write_calls(&mut self.sink))?;
        self.sink.write_queued(true)?;
        self.sink.out.flush()
    }

    /// Writes what is left of a process that has ended, and frees its buffers.
    pub fn close_process(&mut self, process: usize) -> io::Result<()> {
        let stream = &mut self.streams[process];
        stream.write_calls(&mut self.sink)?;
        (stream.piece, stream.blocks) = Default::default();
        Ok(())
    }

    /// Writes what is left and the index, and gives the output back.
    pub fn finish(mut self, ending: Ending) -> io::Result<W> {
        self.flush()?;
        self.sink.end(ending)?;
        Ok(self.sink.out)
    }

    /// Ends a copy of all that has been flushed, while this file goes on.
    pub fn finish_copy<C: Write>(&self, copy: C, ending: Ending) -> io::Result<()> {
        let ChunkWriter { offset, index, .. } = &self.sink;
        ChunkWriter::new(copy, *offset, index.clone())?.end(ending)
    }
}

/// One process of a file, as the sink of a [`compose::Composer`].
pub struct ProcessWriter<W> {
    writer: Writer<W>,
    process: usize,
    /// Records compress much faster in batches than one by one.
    batch: Vec<u8>,
    failure: Option<io::Error>,
}

impl<W: Write> ProcessWriter<W> {
    /// Starts a file of this one process.
    pub fn new(out: W, capture: CaptureInfo, process: ProcessInfo) -> io::Result<Self> {
        let mut writer = Writer::new(out, capture)?;
        Ok(Self { process: writer.add_process(process)?, writer, batch: Vec::new(), failure: None })
    }

    /// The writer, with the number of the process. Fails if any record so far could not be written.
    pub fn writer(&mut self) -> io::Result<(&mut Writer<W>, usize)> {
        self.write_batch(&[]);
        match &self.failure {
            Some(error) => Err(io::Error::new(error.kind(), error.to_string())),
            None => Ok((&mut self.writer, self.process)),
        }
    }

    fn write_batch(&mut self, more: &[u8]) {
        if self.failure.is_none() {
            self.failure =
                [&self.batch, more].iter().try_for_each(|records| self.writer.append(self.process, records)).err();
        }
        self.batch.clear();
    }

    /// As [`Writer::finish`].
    pub fn finish(mut self, ending: Ending) -> io::Result<W> {
        self.writer()?;
        self.writer.finish(ending)
    }
}

impl<W: Write> compose::Sink for ProcessWriter<W> {
    fn append(&mut self, records: &[u8]) {
        if self.batch.len() + records.len() < BATCH {
            self.batch.extend_from_slice(records)
        } else {
            self.write_batch(records)
        }
    }
}
