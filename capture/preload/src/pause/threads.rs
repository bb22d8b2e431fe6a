//! Lets one thread at a time pause, and stops the others for it. A thread stops at the start of its next hook. One that
//! makes no GL calls is left alone.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::*};
use std::time::{Duration, Instant};

use glreel_gl_api::{Cmd, dispatch::GL};
use glreel_link::pause::Stopped;
use glreel_os::threads::{doze, pause};

use crate::context::{self, Context, ContextEntry};
use crate::mode::{self, Mode};
use crate::process::{PerProcess, Process};
use crate::record::{bindings, maps, window::registry};
use crate::{frames, thread};

/// A call may block until the paused thread goes on, so it is waited for only this long.
const TIME_TO_STOP: Duration = Duration::from_millis(500);
/// Every core's earlier stores show long before this has passed, which spares each call a barrier.
const TIME_TO_SHOW: Duration = Duration::from_micros(200);

#[derive(Default)]
struct Threads {
    is_turn_taken: AtomicBool,
    in_window_system: AtomicU32,
    /// How many threads may be about to end a frame out of turn.
    out_of_turn: AtomicU32,
}

static THREADS: PerProcess<Threads> = PerProcess::new();

/// The right to pause, and to read from the channel.
pub struct Turn(&'static Threads);

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.is_turn_taken.store(false, Release);
    }
}

/// Held by a thread that may be about to end a frame out of turn.
pub struct OutOfTurn(&'static Threads);

impl Drop for OutOfTurn {
    fn drop(&mut self) {
        self.0.out_of_turn.fetch_sub(1, SeqCst);
    }
}

/// What a thread holds during a call.
#[derive(Default)]
pub struct Permit {
    turn: Option<Turn>,
    _out_of_turn: Option<OutOfTurn>,
}

impl Permit {
    pub fn in_turn(turn: Turn) -> Self {
        Self { turn: Some(turn), _out_of_turn: None }
    }

    pub fn into_turn(self) -> Option<Turn> {
        self.turn
    }
}

/// What a parked thread does each time that it wakes.
pub type Serve = fn(&'static Process);

pub fn try_turn(process: &'static Process) -> Option<Turn> {
    let threads = THREADS.get(process);
    (!threads.is_turn_taken.swap(true, Acquire)).then(|| Turn(threads))
}

pub fn take_turn(process: &'static Process, serve: Serve) -> Turn {
    loop {
        if let Some(turn) = try_turn(process) {
            return turn;
        }
        park_if_stopping(process, serve);
        pause();
    }
}

/// Near a pause, frames end in turn, and only after those that set out when it was still far. So none runs past it.
pub fn permit_frame_end(process: &'static Process, serve: Serve) -> Permit {
    let threads = THREADS.get(process);
    let (others, own) = (threads.out_of_turn.fetch_add(1, SeqCst), OutOfTurn(threads));
    if !frames::is_near_pause(process, others.into()) {
        return Permit { turn: None, _out_of_turn: Some(own) };
    }
    drop(own);
    let (turn, began) = (take_turn(process, serve), Instant::now());
    while threads.out_of_turn.load(SeqCst) > 0 && began.elapsed() < TIME_TO_STOP {
        pause();
    }
    Permit::in_turn(turn)
}

pub fn count_in_window_system(process: &'static Process, is_in: bool) {
    if thread::this().is_in_window_system.replace(is_in) != is_in {
        THREADS.get(process).in_window_system.fetch_add(if is_in { 1 } else { u32::MAX }, SeqCst);
    }
}

pub fn tell_skipped(context: &mut Context) {
    context.catch_up(thread::this());
    if context.skipped > 0 {
        context.process.skipped.fetch_add(std::mem::take(&mut context.skipped), Relaxed);
    }
}

/// Brings the records and the driver up to date with all that the current context has done.
fn settle() {
    let Some((entry, context)) = context::current().zip(context::current_mut()) else { return };
    if !context.is_open() {
        tell_skipped(context);
        bindings::before_snapshot(context);
        context.quietly(|context| (maps::sweep(context), GL.call(Cmd::glFinish, &[])));
        entry.activity.has_unflushed_work.store(false, Relaxed);
    }
}

/// Waits out another thread's snapshot. A thread that has a primitive or a list open goes on until it has closed that.
pub fn park_if_stopping(process: &'static Process, serve: Serve) {
    let is_stopping = || mode::get().contains(Mode::STOPPING);
    if !is_stopping() || context::current_mut().is_some_and(|context| context.is_open()) {
        return;
    }
    let (entry, was_counted) = (context::current(), thread::this().is_in_window_system.get());
    settle();
    // Another snapshot may begin as this one ends, and must not find the thread parked once it has looked no more.
    while is_stopping() {
        entry.iter().for_each(|entry| entry.activity.is_parked.store(true, SeqCst));
        count_in_window_system(process, false);
        while is_stopping() {
            serve(process);
            // Dozens of threads that woke more often would leave no processor for the one that serves.
            doze();
        }
        entry.iter().for_each(|entry| entry.activity.is_parked.store(false, SeqCst));
        count_in_window_system(process, was_counted);
    }
}

/// Stops the other threads, until the mode is next set.
pub fn stop_others(process: &'static Process) -> Stopped {
    mode::add(Mode::STOPPING);
    settle();
    let (began, own) = (Instant::now(), context::current().map(|entry| entry.id));
    let is_busy = |entry: &ContextEntry| {
        let activity = &entry.activity;
        let is_working = activity.is_in_call.load(SeqCst) || activity.is_open.load(SeqCst);
        Some(entry.id) != own && is_working && !activity.is_parked.load(SeqCst)
    };
    let others = loop {
        let mut others = registry::of(process).all_contexts();
        others.retain(|entry| Some(entry.id) != own);
        let in_window_system = THREADS.get(process).in_window_system.load(SeqCst);
        let is_quiet = in_window_system <= thread::this().is_in_window_system.get().into()
            && (others.is_empty() || began.elapsed() > TIME_TO_SHOW)
            && !others.iter().any(|entry| is_busy(entry));
        if is_quiet || began.elapsed() > TIME_TO_STOP {
            break others;
        }
        pause();
    };
    let those = |flag: fn(&ContextEntry) -> &AtomicBool| {
        others.iter().filter(|entry| flag(entry).load(SeqCst)).map(|entry| entry.id).collect()
    };
    Stopped {
        parked: those(|entry| &entry.activity.is_parked),
        unflushed: those(|entry| &entry.activity.has_unflushed_work),
        skipped: process.skipped.swap(0, Relaxed),
    }
}
