//! A byte ring in shared memory, with one writer and one reader.
//!
//! Its data is mapped twice in a row, so whatever is written or read is one slice. It belongs to no process, so what
//! was published survives the writer's death.

use std::ffi::c_void;
use std::io;
use std::marker::PhantomData;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::{AtomicU64, Ordering::*};

use rustix::fs::{MemfdFlags, Mode, fchmod, fstat, ftruncate, memfd_create};
use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap, mmap_anonymous, munmap};

use crate::choice::Mailbox;
use crate::presence::Presence;

const CAPACITY: usize = 16 << 20;
const HEADER: usize = 64 << 10;
/// Of the shared memory.
pub const SIZE: usize = HEADER + CAPACITY;
const SPAN: usize = HEADER + 2 * CAPACITY;

/// Keeps what the two sides write on separate cache lines.
#[repr(C, align(128))]
struct Line<T>(T);

#[repr(C)]
struct Header {
    written: Line<AtomicU64>,
    read: Line<AtomicU64>,
    reader: Line<Presence>,
    mailbox: Line<Mailbox>,
}

struct Mapping(*mut u8);

// SAFETY: the header is atomic, and each side touches only the bytes that the counters give it.
unsafe impl Send for Mapping {}

impl Mapping {
    fn new(memory: impl AsFd) -> io::Result<Self> {
        let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED | MapFlags::FIXED);
        // SAFETY: the fixed mappings replace parts of the reservation that is made first.
        unsafe {
            let start = mmap_anonymous(std::ptr::null_mut(), SPAN, ProtFlags::empty(), MapFlags::PRIVATE)?;
            let mapping = Self(start.cast());
            mmap(start, SIZE, access, flags, &memory, 0)?;
            mmap(start.add(SIZE), CAPACITY, access, flags, &memory, HEADER as u64)?;
            // A forked child gets a ring of its own.
            madvise(start, SPAN, Advice::LinuxDontFork)?;
            Ok(mapping)
        }
    }

    #[inline(always)]
    fn header(&self) -> &Header {
        // SAFETY: the mapping starts with a header, for which any bytes are valid once the file was zeroed.
        unsafe { &*self.0.cast() }
    }

    #[inline(always)]
    fn at(&self, position: u64) -> *mut u8 {
        self.0.wrapping_add(HEADER + position as usize % CAPACITY)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: nothing borrows from the mapping any more.
        let _ = unsafe { munmap(self.0.cast::<c_void>(), SPAN) };
    }
}

pub struct Producer {
    mapping: Mapping,
    written: u64,
    /// How far writing may go without looking at the reader's counter.
    limit: u64,
}

impl Producer {
    /// A new ring, and the file to hand to its reader.
    pub fn new() -> io::Result<(Self, OwnedFd)> {
        if !crate::may_write(SIZE) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let memory = memfd_create("glreel-ring", MemfdFlags::CLOEXEC)?;
        ftruncate(&memory, SIZE as u64)?;
        Ok((Self { mapping: Mapping::new(&memory)?, written: 0, limit: CAPACITY as u64 }, memory))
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

    /// The same, for `len` bytes that `fill` writes in place.
    ///
    /// # Safety
    /// As for [`Self::write`], and `fill` writes no more than there is room for.
    #[inline(always)]
    pub unsafe fn write_with(&mut self, len: usize, fill: impl FnOnce(*mut u8)) {
        let at = self.mapping.at(self.written);
        // The reader's core had these lines last. Without this, the stores queue up behind each of them.
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch changes nothing, and cannot fault.
        unsafe {
            std::arch::asm!("prefetchw [{} + 1024]", in(reg) at, options(nostack, preserves_flags, readonly));
        }
        fill(at);
        self.written += len as u64;
    }

    #[inline(always)]
    pub fn publish(&mut self) {
        self.mapping.header().written.0.store(self.written, Release);
    }

    /// Whether there is no reader: it wants no more, or has died.
    pub fn is_closed(&self) -> bool {
        !self.mapping.header().reader.0.is_there()
    }

    pub fn mailbox(&self) -> &Mailbox {
        &self.mapping.header().mailbox.0
    }
}

pub struct Consumer {
    mapping: Mapping,
    read: u64,
    /// Its presence is that of the thread which made it.
    not_send: PhantomData<*const ()>,
}

impl Consumer {
    pub fn new(memory: OwnedFd) -> io::Result<Self> {
        if fstat(&memory)?.st_size != SIZE as i64 {
            return Err(io::ErrorKind::InvalidData.into());
        }
        // Done at this end, as the writer's sandbox may kill for it.
        fchmod(&memory, Mode::RUSR | Mode::WUSR)?;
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
    let mut consumer = Consumer::new(memory).unwrap();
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
    assert!(!producer.is_closed());
    drop(consumer);
    assert!(producer.is_closed());
}

#[test]
fn a_ring_is_private_and_closes_when_its_reader_dies() {
    let (producer, memory) = Producer::new().unwrap();
    let read_and_die = || {
        std::mem::forget(Consumer::new(memory.try_clone().unwrap()).unwrap());
    };
    std::thread::scope(|scope| scope.spawn(read_and_die).join().unwrap());
    assert!(producer.is_closed());
    assert_eq!(fstat(&memory).unwrap().st_mode & 0o777, 0o600);
}
