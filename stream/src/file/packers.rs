//! Compresses chunks on other threads, so that a burst of uploads does not hold the program up.

use std::collections::VecDeque;
use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};

use zstd::bulk::Compressor;

const MAX_THREADS: usize = 4;
/// The most that waits to be compressed.
const QUEUED_BYTES: usize = 24 << 20;

/// A thread answers with each chunk that it was given, and its compressed form.
struct Packer {
    chunks: Sender<Vec<u8>>,
    answers: Receiver<(Vec<u8>, io::Result<Vec<u8>>)>,
}

/// Gives the chunks back in the order in which they came, each with its label.
pub struct Packers<L> {
    level: i32,
    packers: Vec<Packer>,
    /// Each chunk under way, with the position of its packer.
    queue: VecDeque<(L, usize)>,
    queued_bytes: usize,
    turn: usize,
}

pub struct Packed<L> {
    pub label: L,
    pub raw: Vec<u8>,
    pub packed: Vec<u8>,
}

fn stopped() -> io::Error {
    io::Error::other("a thread that compresses has stopped")
}

impl Packer {
    fn start(level: i32) -> io::Result<Self> {
        let ((chunks, given), (answer, answers)) = (channel::<Vec<u8>>(), channel());
        let mut compressor = Compressor::new(level)?;
        compressor.window_log(super::writer::WINDOW_LOG)?;
        let pack = move |raw: Vec<u8>| {
            let packed = compressor.compress(&raw);
            answer.send((raw, packed))
        };
        std::thread::Builder::new().spawn(move || given.into_iter().try_for_each(pack).is_ok())?;
        Ok(Self { chunks, answers })
    }
}

impl<L> Packers<L> {
    pub fn new(level: i32) -> Self {
        Self { level, packers: Vec::new(), queue: VecDeque::new(), queued_bytes: 0, turn: 0 }
    }

    pub fn add(&mut self, label: L, raw: Vec<u8>) -> io::Result<()> {
        // One core is left to whoever makes the chunks.
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        if self.packers.is_empty() {
            let count = (cores() - 1).clamp(1, MAX_THREADS);
            self.packers = (0..count).map(|_| Packer::start(self.level)).collect::<io::Result<_>>()?;
        }
        self.turn = (self.turn + 1) % self.packers.len();
        self.queued_bytes += raw.len();
        self.queue.push_back((label, self.turn));
        self.packers[self.turn].chunks.send(raw).map_err(|_| stopped())
    }

    /// The oldest chunk. It is waited for if `waits` is set or the queue is full, and otherwise taken only if it is ready.
    pub fn next(&mut self, waits: bool) -> io::Result<Option<Packed<L>>> {
        let Some(answers) = self.queue.front().map(|&(_, at)| &self.packers[at].answers) else { return Ok(None) };
        let answer = match waits || self.queued_bytes > QUEUED_BYTES {
            true => Some(answers.recv().map_err(|_| stopped())?),
            false => answers.try_recv().ok(),
        };
        let Some((raw, packed)) = answer else { return Ok(None) };
        self.queued_bytes -= raw.len();
        let packed = packed?;
        Ok(self.queue.pop_front().map(|(label, _)| Packed { label, raw, packed }))
    }
}
