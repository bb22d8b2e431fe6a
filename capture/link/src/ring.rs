//! A byte ring in shared memory, with one writer and one reader.
//!
//! The data is mapped twice in a row, so whatever is written or read is one slice. What was published survives the
//! writer's death, and the writer can see the reader's death.

use std::sync::atomic::{AtomicU64, Ordering::*};
use std::{io, marker::PhantomData, mem::offset_of, path::Path, time::Duration};

use glreel_os::presence::Presence;
use glreel_os::shared_memory::{MirroredMapping, SharedMemory};
use glreel_os::{handover, memory};

use crate::channel::{Channel, Line, Pipe};
use crate::mailbox::Mailbox;

const CAPACITY: usize = 16 << 20;
const HEADER: usize = 960 << 10;
/// The size of the shared memory.
pub const SIZE: usize = HEADER + CAPACITY;

/// The two sides may differ in pointer width and C library, so this holds only atomics of fixed width.
#[repr(C)]
pub struct Header {
    written: Line<AtomicU64>,
    read: Line<AtomicU64>,
    reader: Line<Presence>,
    mailbox: Line<Mailbox>,
    requests: Pipe,
    replies: Pipe,
}

const _: () = assert!(size_of::<Header>() <= HEADER && offset_of!(Header, requests) == 512);

impl Header {
    /// Whether the reader wants no more, or has died.
    pub fn is_closed(&self) -> bool {
        !self.reader.0.is_there()
    }

    pub fn mailbox(&self) -> &Mailbox {
        &self.mailbox.0
    }

    /// Runs `work` with the writer's end of the channel.
    pub fn with_channel<T>(&self, work: impl FnOnce(Channel) -> T) -> T {
        work(Channel { incoming: &self.requests, outgoing: &self.replies, is_worth_waiting: &|_| !self.is_closed() })
    }
}

struct Mapping(MirroredMapping);

impl Mapping {
    fn new(memory: &SharedMemory) -> io::Result<Self> {
        MirroredMapping::new(memory, HEADER, CAPACITY).map(Self)
    }

    #[inline(always)]
    fn header(&self) -> &Header {
        // SAFETY: the mapping starts with a header, for which any bytes are valid.
        unsafe { &*self.0.start().cast() }
    }

    #[inline(always)]
    fn at(&self, position: u64) -> *mut u8 {
        self.0.start().wrapping_add(HEADER + position as usize % CAPACITY)
    }
}

pub struct Producer {
    mapping: Mapping,
    written: u64,
    /// How far writing may go without looking at the reader's counter.
    limit: u64,
}

impl Producer {
    fn new() -> io::Result<(Self, SharedMemory)> {
        let memory = SharedMemory::new("glreel-ring", SIZE)?;
        Ok((Self { mapping: Mapping::new(&memory)?, written: 0, limit: CAPACITY as u64 }, memory))
    }

    /// Makes a ring, and hands it to the collector that listens in `folder`. If that has died, the ring is closed.
    pub fn connect(folder: &Path, executable: &Path) -> io::Result<Self> {
        let (ring, memory) = Self::new()?;
        handover::send(folder, memory, executable).map(|()| ring)
    }

    #[inline(always)]
    pub fn has_room(&mut self, len: usize) -> bool {
        if self.written + len as u64 > self.limit {
            self.limit = self.mapping.header().read.0.load(Acquire) + CAPACITY as u64;
        }
        self.written + len as u64 <= self.limit
    }

    /// Adds bytes that the reader does not see until [`Self::publish`].
    ///
    /// # Safety
    /// [`Self::has_room`] was true for all that is written before the next `publish`.
    #[inline(always)]
    pub unsafe fn write(&mut self, bytes: &[u8]) {
        // SAFETY: the reader has given these bytes up, and the second mapping takes any that wrap.
        unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), self.mapping.at(self.written), bytes.len()) };
        self.written += bytes.len() as u64;
    }

    /// Like [`Self::write`], for `len` bytes that `fill` writes in place.
    ///
    /// # Safety
    /// As for [`Self::write`], and `fill` writes no more than there is room for.
    #[inline(always)]
    pub unsafe fn write_with(&mut self, len: usize, fill: impl FnOnce(*mut u8)) {
        let at = self.mapping.at(self.written);
        // The reader's core had these lines last. Without this, the stores queue up behind each of them.
        memory::prefetch_for_write::<1024>(at);
        fill(at);
        self.written += len as u64;
    }

    #[inline(always)]
    pub fn publish(&mut self) {
        self.mapping.header().written.0.store(self.written, Release);
    }

    pub fn header(&self) -> &Header {
        self.mapping.header()
    }
}

pub struct Consumer {
    mapping: Mapping,
    read: u64,
    /// The ring is open while the thread that made the consumer is present.
    not_send: PhantomData<*const ()>,
}

impl Consumer {
    pub fn new(memory: &SharedMemory) -> io::Result<Self> {
        let mapping = Mapping::new(memory)?;
        // SAFETY: a ring has one reader, which stays on this thread and leaves when it is dropped.
        unsafe { mapping.header().reader.0.enter() };
        Ok(Self { mapping, read: 0, not_send: PhantomData })
    }

    /// All that was published and not yet consumed.
    pub fn pending(&self) -> &[u8] {
        let len = self.mapping.header().written.0.load(Acquire).wrapping_sub(self.read).min(CAPACITY as u64);
        // SAFETY: the writer leaves published bytes alone until they are consumed.
        unsafe { std::slice::from_raw_parts(self.mapping.at(self.read), len as usize) }
    }

    pub fn mailbox(&self) -> &Mailbox {
        &self.mapping.header().mailbox.0
    }

    /// The reader's end of the channel. `is_worth_waiting` is told how long the writer has been silent.
    pub fn channel<'a>(&'a self, is_worth_waiting: &'a dyn Fn(Duration) -> bool) -> Channel<'a> {
        let Header { requests, replies, .. } = self.mapping.header();
        Channel { incoming: replies, outgoing: requests, is_worth_waiting }
    }

    pub fn consume(&mut self, len: usize) {
        self.read += len as u64;
        self.mapping.header().read.0.store(self.read, Release);
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        // SAFETY: `new` entered on this thread.
        unsafe { self.mapping.header().reader.0.leave() };
    }
}

#[test]
fn bytes_cross_the_end_in_one_piece_and_a_full_ring_refuses() {
    let (mut producer, memory) = Producer::new().unwrap();
    let mut consumer = Consumer::new(&memory).unwrap();
    for round in 0..4u8 {
        let bytes: Vec<u8> = (0..CAPACITY / 3 * 2).map(|at| at as u8 ^ round).collect();
        assert!(producer.has_room(bytes.len()));
        // SAFETY: there is room.
        unsafe { producer.write(&bytes) };
        assert!(consumer.pending().is_empty());
        producer.publish();
        assert!(!producer.has_room(bytes.len()) && consumer.pending() == bytes);
        consumer.consume(bytes.len());
    }
    assert!(!producer.header().is_closed());
    drop(consumer);
    assert!(producer.header().is_closed());
}

#[test]
fn a_ring_closes_when_its_reader_dies() {
    let (producer, memory) = Producer::new().unwrap();
    let read_and_die = || std::mem::forget(Consumer::new(&memory).unwrap());
    std::thread::scope(|scope| scope.spawn(read_and_die).join().unwrap());
    assert!(producer.header().is_closed());
}
