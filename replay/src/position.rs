//! Where each replayer of this process is, kept so that a signal handler can tell it after a crash.

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use glreel_gl_api::Cmd;
use glreel_stream::Record;

/// What a replayer does, where that is not the index of a command.
const OPENING: u32 = u32::MAX;
const WINDOW_SYSTEM: u32 = u32::MAX - 1;
const MEMORY: u32 = u32::MAX - 2;

/// The latest record of one replayer. It is aligned so that two replayers share no cache line.
#[repr(align(64))]
pub struct Whereabouts {
    taken: AtomicBool,
    call: AtomicU64,
    frame: AtomicU64,
    activity: AtomicU32,
    set_up: AtomicBool,
    finished: AtomicBool,
}

static SHOWN: [Whereabouts; 8] = [const { Whereabouts::new() }; 8];
/// Shared by any further replayers, and never read.
static SPARE: Whereabouts = Whereabouts::new();

thread_local! {
    static OWN: Cell<Option<&'static Whereabouts>> = const { Cell::new(None) };
}

impl Whereabouts {
    const fn new() -> Self {
        Self {
            taken: AtomicBool::new(false),
            call: AtomicU64::new(0),
            frame: AtomicU64::new(0),
            activity: AtomicU32::new(OPENING),
            set_up: AtomicBool::new(false),
            finished: AtomicBool::new(false),
        }
    }

    /// Of every replayer. Like the rest of this type, it takes no lock and allocates nothing.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        SHOWN.iter().filter(|shown| shown.taken.load(Relaxed))
    }

    /// Of the replayer on this thread.
    pub fn here() -> Option<&'static Self> {
        OWN.get()
    }
}

impl fmt::Display for Whereabouts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (activity, call, frame) = (self.activity.load(Relaxed), self.call.load(Relaxed), self.frame.load(Relaxed));
        let when = match (activity, self.set_up.load(Relaxed), self.finished.load(Relaxed)) {
            (OPENING, ..) => return out.write_str("while the device was opened"),
            (_, true, _) => "in the set-up before",
            (MEMORY, ..) => "before",
            (.., true) => "after",
            (.., false) => "in",
        };
        let other = if activity == MEMORY { "a write to memory" } else { "the window system" };
        let what = Cmd::from_index(activity as usize).map_or(other, Cmd::name);
        write!(out, "{when} call {call} ({what}, frame {frame})")
    }
}

/// A replayer's hold on its [`Whereabouts`].
pub(crate) struct Marker(&'static Whereabouts);

impl Marker {
    pub fn new() -> Self {
        let free = SHOWN.iter().find(|shown| !shown.taken.swap(true, Relaxed));
        OWN.set(free);
        Self(free.unwrap_or(&SPARE))
    }

    #[inline(always)]
    pub fn begin(&self, record: &Record) {
        let (place, activity) = match record {
            Record::Call(call) => (call.place, call.cmd.index() as u32),
            Record::Memory(memory) => (memory.place, MEMORY),
            other => (other.place(), WINDOW_SYSTEM),
        };
        self.0.call.store(place.call.0, Relaxed);
        self.0.frame.store(place.frame.0, Relaxed);
        self.0.activity.store(activity, Relaxed);
        self.0.set_up.store(place.set_up, Relaxed);
        self.0.finished.store(false, Relaxed);
    }

    #[inline(always)]
    pub fn finish(&self) {
        self.0.finished.store(true, Relaxed);
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        OWN.set(OWN.get().filter(|&own| !std::ptr::eq(own, self.0)));
        self.0.activity.store(OPENING, Relaxed);
        self.0.taken.store(false, Relaxed);
    }
}
