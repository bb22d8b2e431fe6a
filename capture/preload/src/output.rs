//! The writing end of the ring. The order in which threads take its lock is the order of the capture.

use std::cell::UnsafeCell;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::*};

use glreel_link::choice::Mailbox;
use glreel_link::handover;
use glreel_link::ring::Producer;
use glreel_stream::encode::{Blocks, KnownBlocks, block_prefix, thread_record};
use rustix::thread::{Timespec, nanosleep, sched_yield};

use crate::thread::{self, Thread};

pub struct Output {
    /// Held for one copy at a time, so it spins: releasing a mutex would cost a second atomic exchange per call.
    locked: AtomicBool,
    abandoned: AtomicBool,
    socket: &'static Path,
    inner: UnsafeCell<Inner>,
}

// SAFETY: `inner` is only reached under `locked`.
unsafe impl Sync for Output {}

struct Inner {
    ring: Producer,
    /// The `Thread::number` of the latest record.
    latest_thread: u32,
    threads: u32,
    blocks: KnownBlocks,
}

/// Not libc's, which sets `errno` and is a cancellation point.
fn pause() {
    let _ = nanosleep(&Timespec { tv_sec: 0, tv_nsec: 50_000 });
}

impl Output {
    pub fn connect(socket: &'static Path, executable: &[u8]) -> Option<Self> {
        let (ring, memory) = Producer::new().ok()?;
        handover::send_ring(socket, memory, executable).ok()?;
        let inner =
            UnsafeCell::new(Inner { ring, latest_thread: u32::MAX, threads: 0, blocks: KnownBlocks::default() });
        Some(Self { locked: AtomicBool::new(false), abandoned: AtomicBool::new(false), socket, inner })
    }

    /// Whether nobody reads the ring any more.
    #[inline(always)]
    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(Relaxed)
    }

    pub fn with_mailbox(&self, work: impl FnOnce(&Mailbox)) {
        self.with_lock(|inner| work(inner.ring.mailbox()));
    }

    /// Tells the collector that it has every wanted frame, and stops recording.
    pub fn complete(&self) {
        self.with_mailbox(Mailbox::complete);
        self.abandoned.store(true, Relaxed);
    }

    /// Otherwise a closed ring is noticed only once it is full.
    pub fn stop_if_closed(&self) {
        self.abandoned.fetch_or(self.with_lock(|inner| inner.ring.is_closed()), Relaxed);
    }

    #[inline(always)]
    fn with_lock<T>(&self, work: impl FnOnce(&mut Inner) -> T) -> T {
        if self.locked.swap(true, Acquire) {
            self.wait_for_lock();
        }
        // SAFETY: the lock is held.
        let result = work(unsafe { &mut *self.inner.get() });
        self.locked.store(false, Release);
        result
    }

    #[cold]
    fn wait_for_lock(&self) {
        for attempt in 0u64.. {
            match attempt {
                _ if !self.locked.load(Relaxed) && !self.locked.swap(true, Acquire) => return,
                ..100 => std::hint::spin_loop(),
                100..200 => sched_yield(),
                _ => pause(),
            }
        }
    }

    #[cold]
    fn wait_for_room(&self, ring: &mut Producer, len: usize) -> bool {
        for pauses in 1u64.. {
            if self.is_abandoned() || ring.is_closed() || pauses % 1000 == 0 && handover::collector_is_gone(self.socket)
            {
                self.abandoned.store(true, Relaxed);
                break;
            }
            if ring.has_room(len) {
                return true;
            }
            pause();
        }
        false
    }

    /// Appends whole records, with none of another thread's between them.
    #[inline(always)]
    pub fn append<const N: usize>(&self, thread: &Thread, pieces: [&[u8]; N]) {
        self.with_lock(|inner| {
            let len = pieces.iter().map(|piece| piece.len()).sum::<usize>() + size_of_val(&thread_record(0));
            if !inner.ring.has_room(len) && !self.wait_for_room(&mut inner.ring, len) {
                return;
            }
            if inner.latest_thread != thread.number.get() {
                inner.switch_to(thread);
            }
            // SAFETY: there is room for all the pieces.
            pieces.iter().for_each(|piece| unsafe { inner.ring.write(piece) });
            inner.ring.publish();
        });
    }

    pub fn append_here(&self, records: &[u8]) {
        self.append(thread::this(), [records]);
    }
}

impl Inner {
    #[cold]
    fn switch_to(&mut self, thread: &Thread) {
        if thread.number.get() == 0 {
            self.threads += 1;
            thread.number.set(self.threads);
        }
        self.latest_thread = thread.number.get();
        // SAFETY: `append` left room for this record.
        unsafe { self.ring.write(&thread_record(self.latest_thread - 1)) };
    }
}

impl Blocks for &Output {
    fn number(&mut self, bytes: &[u8]) -> u32 {
        let hash = KnownBlocks::hash(bytes);
        self.with_lock(|inner| {
            let (number, new) = inner.blocks.number(hash);
            let pieces = [&block_prefix(bytes.len()), bytes, &[0; 3][..bytes.len().next_multiple_of(4) - bytes.len()]];
            let len = pieces.iter().map(|piece| piece.len()).sum();
            if new && (inner.ring.has_room(len) || self.wait_for_room(&mut inner.ring, len)) {
                // SAFETY: there is room for all the pieces.
                pieces.iter().for_each(|piece| unsafe { inner.ring.write(piece) });
                inner.ring.publish();
            }
            number
        })
    }
}
