//! Two byte pipes in shared memory, through which the collector and a paused program talk. A snapshot asks thousands of
//! questions, so each end spins for a moment before it sleeps.

use std::cell::UnsafeCell;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering::*};
use std::time::{Duration, Instant};

use serde::{Serialize, de::DeserializeOwned};

const CAPACITY: usize = 448 << 10;
/// Bulk data goes in pieces, so that both ends copy at once.
const PIECE: usize = 64 << 10;
const SPINS: u32 = 400;
const TIME_TO_YIELD: Duration = Duration::from_millis(2);
const MAX_MESSAGE: u32 = 1 << 20;

/// Keeps what the two sides write on separate cache lines.
#[repr(C, align(128))]
pub(crate) struct Line<T>(pub T);

#[repr(C)]
pub struct Pipe {
    written: Line<AtomicU64>,
    read: Line<AtomicU64>,
    bytes: UnsafeCell<[u8; CAPACITY]>,
}

// SAFETY: the counters give each byte to one end at a time.
unsafe impl Sync for Pipe {}

impl Pipe {
    fn len(&self) -> usize {
        self.written.0.load(Acquire).wrapping_sub(self.read.0.load(Acquire)).min(CAPACITY as u64) as usize
    }

    /// The bytes from a counter on, up to the end of the memory.
    fn piece(&self, counter: &AtomicU64, most: usize) -> (*mut u8, usize) {
        let at = (counter.load(Relaxed) % CAPACITY as u64) as usize;
        (self.bytes.get().cast::<u8>().wrapping_add(at), most.min(CAPACITY - at).min(PIECE))
    }
}

/// One end. Only one thread of each process may use its end at a time.
#[derive(Clone, Copy)]
pub struct Channel<'a> {
    pub(crate) incoming: &'a Pipe,
    pub(crate) outgoing: &'a Pipe,
    /// Whether to go on waiting for the other end, after so long.
    pub(crate) is_worth_waiting: &'a dyn Fn(Duration) -> bool,
}

impl Channel<'_> {
    fn wait_until(&self, is_ready: impl Fn() -> bool) -> io::Result<()> {
        if (0..SPINS).any(|_| (is_ready(), std::hint::spin_loop()).0) {
            return Ok(());
        }
        let began = Instant::now();
        while !is_ready() {
            match began.elapsed() {
                waited if waited < TIME_TO_YIELD => std::thread::yield_now(),
                waited if (self.is_worth_waiting)(waited) => glreel_os::threads::pause(),
                _ => return Err(ErrorKind::BrokenPipe.into()),
            }
        }
        Ok(())
    }

    pub fn has_message(&self) -> bool {
        self.incoming.len() > 0
    }

    /// Whether a short message can be sent with no wait.
    pub fn has_room(&self) -> bool {
        self.outgoing.len() < CAPACITY / 2
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(64);
        bytes.extend([0; 4]);
        rmp_serde::encode::write(&mut bytes, message).map_err(io::Error::other)?;
        let len = bytes.len() as u32 - 4;
        bytes[..4].copy_from_slice(&len.to_le_bytes());
        self.write_all(&bytes)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut len = [0; 4];
        self.read_exact(&mut len)?;
        let mut bytes = vec![0; u32::from_le_bytes(len).min(MAX_MESSAGE) as usize];
        self.read_exact(&mut bytes)?;
        rmp_serde::from_slice(&bytes).map_err(io::Error::other)
    }
}

impl Read for Channel<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let pipe = self.incoming;
        self.wait_until(|| out.is_empty() || pipe.len() > 0)?;
        let (from, len) = pipe.piece(&pipe.read.0, pipe.len().min(out.len()));
        // SAFETY: the writer leaves these bytes alone until they are counted as read.
        unsafe { from.copy_to_nonoverlapping(out.as_mut_ptr(), len) };
        pipe.read.0.fetch_add(len as u64, Release);
        Ok(len)
    }
}

impl Write for Channel<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let pipe = self.outgoing;
        self.wait_until(|| pipe.len() < CAPACITY)?;
        let (to, len) = pipe.piece(&pipe.written.0, (CAPACITY - pipe.len()).min(bytes.len()));
        // SAFETY: the reader has given these bytes up.
        unsafe { to.copy_from_nonoverlapping(bytes.as_ptr(), len) };
        pipe.written.0.fetch_add(len as u64, Release);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn messages_and_bulk_data_pass_in_order_and_a_wait_can_be_given_up() {
    // SAFETY: zeros are an empty pipe, as in new shared memory.
    let pipes: Box<[Pipe; 2]> =
        unsafe { Box::from_raw(std::alloc::alloc_zeroed(std::alloc::Layout::new::<[Pipe; 2]>()).cast()) };
    let bulk = Vec::from_iter((0..3 * CAPACITY).map(|at| (at % 251) as u8));
    let end =
        |at: usize, is_worth_waiting| Channel { incoming: &pipes[at], outgoing: &pipes[1 - at], is_worth_waiting };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut theirs = Channel { incoming: &pipes[1], outgoing: &pipes[0], is_worth_waiting: &|_| true };
            theirs.send(&(7, "bulk")).and_then(|()| theirs.write_all(&bulk)).unwrap();
        });
        let (mut ours, mut received) = (end(0, &|_| true), vec![0; bulk.len()]);
        assert_eq!(ours.receive::<(u32, String)>().unwrap(), (7, "bulk".to_owned()));
        ours.read_exact(&mut received).unwrap();
        assert!(received == bulk && !ours.has_message());
    });
    assert!(end(0, &|_| false).receive::<u32>().is_err());
}
