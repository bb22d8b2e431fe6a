//! The writing end of the ring. The order in which threads take its lock is the order of the capture.

mod lock;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::*};

use glreel_link::ring::{Header, Producer};
use glreel_link::{channel::Channel, mailbox::Mailbox};
use glreel_os::threads::pause;
use glreel_stream::encode::{Blocks, KnownBlocks, Layout, block_prefix, thread_record};

use crate::mode::{self, Mode};
use crate::thread::{self, Thread};
use crate::unusual_calls;
use lock::Lock;

pub struct Output {
    abandoned: AtomicBool,
    header: &'static Header,
    inner: Lock<Inner>,
}

struct Inner {
    ring: Producer,
    /// The `Thread::number` of the latest record.
    latest_thread: u32,
    threads: u32,
    blocks: KnownBlocks,
}

impl Output {
    pub fn connect(folder: &Path, executable: &Path) -> Option<Self> {
        let ring = Producer::connect(folder, executable).ok()?;
        // SAFETY: the ring is kept beside it, in a process that is never dropped.
        let header: &'static Header = unsafe { &*std::ptr::from_ref(ring.header()) };
        unusual_calls::connected(header.mailbox().allows_unusual_calls());
        let inner = Lock::new(Inner { ring, latest_thread: u32::MAX, threads: 0, blocks: KnownBlocks::default() });
        Some(Self { abandoned: AtomicBool::new(false), header, inner })
    }

    /// Whether nobody reads the ring any more.
    #[inline(always)]
    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(Relaxed)
    }

    pub fn mailbox(&self) -> &Mailbox {
        self.header.mailbox()
    }

    pub fn with_channel<T>(&self, work: impl FnOnce(Channel) -> T) -> T {
        self.header.with_channel(work)
    }

    /// How many threads have recorded anything.
    pub fn threads(&self) -> u32 {
        self.with_lock(|inner| inner.threads)
    }

    /// Takes away the lock's favour, and runs `forbid` before any thread can have it again.
    pub fn stop_favouring(&self, thread: &Thread, forbid: impl FnOnce()) {
        self.inner.without_favour(thread, forbid);
    }

    pub fn abandon(&self) {
        self.abandoned.store(true, Relaxed);
    }

    /// Stops recording if the collector has closed the ring, which is otherwise noticed only once the ring is full.
    pub fn stop_if_closed(&self) {
        if self.header.is_closed() {
            self.abandon();
            mode::add(Mode::WAITING);
            mode::remove(Mode::ARMED | Mode::WARY | Mode::DIGESTS);
        }
    }

    fn with_lock<T>(&self, work: impl FnOnce(&mut Inner) -> T) -> T {
        self.inner.with(thread::this(), work)
    }

    #[cold]
    fn wait_for_room(&self, ring: &mut Producer, len: usize) -> bool {
        while !self.is_abandoned() && !self.header.is_closed() {
            if ring.has_room(len) {
                return true;
            }
            pause();
        }
        self.abandon();
        false
    }

    /// `write` adds whole records of at most `len` bytes, with none of another thread's between them.
    #[inline(always)]
    fn append_with(&self, thread: &Thread, len: usize, write: impl FnOnce(&mut Producer)) {
        self.inner.with(thread, |inner| {
            let len = len + size_of_val(&thread_record(0));
            if !inner.ring.has_room(len) && !self.wait_for_room(&mut inner.ring, len) {
                return;
            }
            if inner.latest_thread != thread.number.get() {
                inner.switch_to(thread);
            }
            write(&mut inner.ring);
            inner.ring.publish();
        });
    }

    #[inline(always)]
    pub fn append<const N: usize>(&self, thread: &Thread, pieces: [&[u8]; N]) {
        let len = pieces.iter().map(|piece| piece.len()).sum();
        // SAFETY: there is room for all the pieces.
        self.append_with(thread, len, |ring| pieces.iter().for_each(|piece| unsafe { ring.write(piece) }));
    }

    /// # Safety
    /// `slots` are those of the layout's command.
    #[inline(always)]
    pub unsafe fn append_call(&self, thread: &Thread, layout: &Layout, slots: &[u64], array: &[u8]) {
        let len = layout.record_len(array);
        let is_written = self.inner.if_favoured(
            thread,
            #[inline(always)]
            |inner| {
                let fits = inner.latest_thread == thread.number.get() && inner.ring.has_room(len + Layout::SPILL);
                if fits {
                    // SAFETY: there is room for the record and its spill.
                    unsafe {
                        inner.ring.write_with(
                            len,
                            #[inline(always)]
                            |out| layout.write(out, slots, array),
                        )
                    };
                    inner.ring.publish();
                }
                fits
            },
        );
        if is_written != Some(true) {
            // SAFETY: passed on from the caller.
            unsafe { self.append_call_in_turn(thread, *layout, slots, array) };
        }
    }

    #[inline(never)]
    unsafe fn append_call_in_turn(&self, thread: &Thread, layout: Layout, slots: &[u64], array: &[u8]) {
        let len = layout.record_len(array);
        // SAFETY: there is room for the record and its spill.
        self.append_with(thread, len + Layout::SPILL, |ring| unsafe {
            ring.write_with(len, |out| layout.write(out, slots, array))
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
        // SAFETY: `append_with` left room for this record.
        unsafe { self.ring.write(&thread_record(self.latest_thread - 1)) };
    }
}

impl Blocks for &Output {
    fn number(&mut self, bytes: &[u8]) -> u32 {
        // A collector that chooses frames keeps no block for later.
        let hash = mode::get().is_empty().then(|| KnownBlocks::hash(bytes));
        self.with_lock(|inner| {
            let (number, new) = match hash {
                Some(hash) => inner.blocks.number(hash),
                None => (inner.blocks.next_number(), true),
            };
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
