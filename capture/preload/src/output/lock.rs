//! The lock that orders a capture. It is held for one copy at a time, so it spins.
//!
//! Even one atomic exchange is a third of the cost of a recorded call. So a thread that has long been the only one to
//! take the lock becomes its favourite, and then gets in with plain stores, until another thread wants it.
//! That thread pays for the barrier that the favourite leaves out, by having the kernel run one on every core.

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*, compiler_fence};

use glreel_os::threads::{barrier, enable_barriers};

use crate::{sync::wait_until, thread::Thread, unusual_calls::if_allowed};

/// How often in a row a thread takes the lock before it is favoured. That saves more than ending the favour costs.
const STREAK: u32 = 1 << 17;

pub struct Lock<T> {
    locked: AtomicBool,
    /// The favourite's [`identity`], or 0. It is set only once, since an earlier favourite could still be about to clear `entered`.
    favourite: AtomicUsize,
    is_favoured: AtomicBool,
    entered: AtomicBool,
    /// The favourite has seen that its favour is over.
    has_yielded: AtomicBool,
    /// The latest thread to take `locked`, and how often in a row.
    streak: UnsafeCell<(usize, u32)>,
    value: UnsafeCell<T>,
}

// SAFETY: `streak` is only reached under `locked`, and `value` under that or by the favourite while it has entered.
unsafe impl<T> Sync for Lock<T> {}

fn identity(thread: &Thread) -> usize {
    std::ptr::from_ref(thread) as usize
}

impl<T> Lock<T> {
    pub fn new(value: T) -> Self {
        let (locked, favourite, is_favoured, entered, has_yielded, streak) = Default::default();
        Self { locked, favourite, is_favoured, entered, has_yielded, streak, value: UnsafeCell::new(value) }
    }

    /// `None`, with nothing done, unless this thread is favoured.
    #[inline(always)]
    pub fn if_favoured<R>(&self, thread: &Thread, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        if self.favourite.load(Relaxed) != identity(thread) {
            return None;
        }
        self.entered.store(true, Relaxed);
        compiler_fence(SeqCst);
        // SAFETY: whoever ends the favour waits for `entered` to be cleared.
        let result = if self.is_favoured.load(Acquire) { Some(work(unsafe { &mut *self.value.get() })) } else { None };
        self.entered.store(false, Release);
        result
    }

    /// After the barrier, the favourite either shows that it has entered or sees that it may not. Should the kernel
    /// refuse one, we wait until the favourite next comes for the lock.
    #[cold]
    fn end_favour(&self) {
        self.has_yielded.store(false, SeqCst);
        self.is_favoured.store(false, SeqCst);
        wait_until(|| if_allowed(barrier) == Some(true) || self.has_yielded.load(Acquire));
        wait_until(|| !self.entered.load(Acquire));
    }

    #[cold]
    fn wait_for_turn(&self, this: usize) {
        wait_until(|| {
            if this == self.favourite.load(Relaxed) && !self.is_favoured.load(SeqCst) {
                self.has_yielded.store(true, Release);
            }
            !self.locked.load(Relaxed) && !self.locked.swap(true, Acquire)
        });
    }

    #[inline(always)]
    pub fn with<R>(&self, thread: &Thread, work: impl FnOnce(&mut T) -> R) -> R {
        let this = identity(thread);
        if self.locked.swap(true, Acquire) {
            self.wait_for_turn(this);
        }
        let favourite = self.favourite.load(Relaxed);
        if this != favourite && self.is_favoured.load(Relaxed) {
            self.end_favour();
        }
        // SAFETY: `locked` is held, and the favourite is this thread or cannot enter.
        let (result, streak) = unsafe { (work(&mut *self.value.get()), &mut *self.streak.get()) };
        *streak = (this, if streak.0 == this { streak.1.wrapping_add(1) } else { 0 });
        if streak.1 == STREAK && (favourite == 0 || favourite == this) && if_allowed(enable_barriers) == Some(true) {
            self.favourite.store(this, Relaxed);
            self.is_favoured.store(true, Relaxed);
        }
        self.locked.store(false, Release);
        result
    }

    /// Runs `work` under the lock, while no thread is favoured.
    pub fn without_favour(&self, thread: &Thread, work: impl FnOnce()) {
        self.with(thread, |_| {
            self.is_favoured.store(false, Relaxed);
            work();
        });
    }
}

#[test]
fn no_step_is_lost_as_the_favour_comes_and_goes() {
    crate::unusual_calls::connected(true);
    let (lock, is_over) = (Lock::new([0u64; 2]), AtomicBool::new(false));
    let step = |counts: &mut [u64; 2]| {
        assert_eq!(counts[0], counts[1]);
        counts[0] += 1;
        std::hint::black_box(&mut *counts)[1] += 1;
    };
    let (steps, intrusions) = std::thread::scope(|scope| {
        let intruder = scope.spawn(|| {
            for _ in 0..10 {
                wait_until(|| lock.is_favoured.load(Relaxed));
                lock.with(crate::thread::this(), step);
            }
            is_over.store(true, Relaxed);
            10
        });
        let (thread, mut steps) = (crate::thread::this(), 0);
        while !is_over.load(Relaxed) {
            lock.if_favoured(thread, step).unwrap_or_else(|| lock.with(thread, step));
            steps += 1;
        }
        (steps, intruder.join().unwrap())
    });
    assert_eq!(lock.value.into_inner(), [steps + intrusions; 2]);
}
