//! Where each replayer is, kept so that it can still be read after the driver has crashed or hung.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::{cell::Cell, fmt, sync::OnceLock, sync::atomic::Ordering::Relaxed};

use glreel_gl_api::Cmd;
use glreel_stream::{CallNumber, Place, Record};

/// What a replayer is doing. Any later number is a command's index plus [`COMMAND`].
const OPENING: u32 = 0;
const WINDOW_SYSTEM: u32 = 1;
const MEMORY: u32 = 2;
const COMMAND: u32 = 3;

/// The latest record of one replayer, or of a thread that makes calls for one. It prints as a phrase such as `in call 5 (glClear, frame 1)`.
///
/// All zeros is an unused position, so positions can lie in memory that is shared with another process. No method takes
/// a lock or allocates, so a signal handler can read them too.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Position {
    call: AtomicU64,
    frame: AtomicU64,
    /// This counts the start and the end of each record, and so is odd during one.
    steps: AtomicU64,
    activity: AtomicU32,
    is_set_up: AtomicBool,
    is_used: AtomicBool,
    /// Whether its thread only waits, for work or for another thread that has a position.
    is_idle: AtomicBool,
}

static PUBLISHED: OnceLock<&[Position]> = OnceLock::new();
/// Nobody reads this one.
static SPARE: OnceLock<Position> = OnceLock::new();

thread_local! {
    static OWN: Cell<Option<usize>> = const { Cell::new(None) };
}

impl Position {
    /// Makes each later replayer keep its position in one of these, while any is unused. Only the first call counts.
    pub fn publish(positions: &'static [Self]) {
        PUBLISHED.get_or_init(|| positions);
    }

    /// The index of the published position that belongs to this thread's replayer.
    pub fn index_here() -> Option<usize> {
        OWN.get()
    }

    /// Whether a replayer has this position, and is not waiting for the thread of another.
    pub fn is_used(&self) -> bool {
        self.is_used.load(Relaxed) && !self.is_idle.load(Relaxed)
    }

    /// The call, and whether the replayer is still in the set-up before it. `None` while the device is opened.
    pub fn call(&self) -> Option<(CallNumber, bool)> {
        let call = (CallNumber(self.call.load(Relaxed)), self.is_set_up.load(Relaxed));
        (self.activity.load(Relaxed) != OPENING).then_some(call)
    }

    /// A number that changes for as long as the replayer gets anywhere.
    #[inline]
    pub fn steps(&self) -> u64 {
        self.steps.load(Relaxed)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Some((call, is_set_up)) = self.call() else { return out.write_str("while the device was opened") };
        let (activity, frame) = (self.activity.load(Relaxed), self.frame.load(Relaxed));
        let when = match activity {
            _ if is_set_up => "in the set-up before",
            MEMORY => "before",
            _ if self.steps().is_multiple_of(2) => "after",
            _ => "in",
        };
        let cmd = activity.checked_sub(COMMAND).and_then(|index| Cmd::from_index(index as usize));
        let other = if activity == MEMORY { "a write to memory" } else { "the window system" };
        write!(out, "{when} call {call} ({}, frame {frame})", cmd.map_or(other, Cmd::name))
    }
}

/// A replayer's hold on its [`Position`].
pub(crate) struct Marker(&'static Position);

impl Marker {
    pub fn new() -> Self {
        let published = PUBLISHED.get().copied().unwrap_or_default();
        OWN.set(published.iter().position(|position| !position.is_used.swap(true, Relaxed)));
        Self(OWN.get().map_or_else(|| SPARE.get_or_init(Position::default), |index| &published[index]))
    }

    #[inline(always)]
    pub fn begin(&self, record: &Record) {
        let (place, activity) = match record {
            Record::Call(call) => (call.place, COMMAND + call.cmd.index() as u32),
            Record::Memory(memory) => (memory.place, MEMORY),
            other => (other.place(), WINDOW_SYSTEM),
        };
        self.begin_activity(place, activity);
    }

    /// With no command, the call is one to the window system.
    pub fn begin_call(&self, place: Place, cmd: Option<Cmd>) {
        self.begin_activity(place, cmd.map_or(WINDOW_SYSTEM, |cmd| COMMAND + cmd.index() as u32));
    }

    #[inline(always)]
    fn begin_activity(&self, place: Place, activity: u32) {
        self.0.call.store(place.call.0, Relaxed);
        self.0.frame.store(place.frame.0, Relaxed);
        self.0.activity.store(activity, Relaxed);
        self.0.is_set_up.store(place.set_up, Relaxed);
        self.0.steps.store(self.0.steps() | 1, Relaxed);
    }

    #[inline(always)]
    pub fn finish(&self) {
        self.0.steps.store(self.0.steps().wrapping_add(1), Relaxed);
    }

    /// Runs `work`, which makes earlier calls, and then shows the present record again.
    pub fn while_elsewhere<T>(&self, work: impl FnOnce() -> T) -> T {
        let Position { call, frame, activity, is_set_up, steps, .. } = self.0;
        let numbers = [call, frame].map(|number| (number, number.load(Relaxed)));
        let (was_doing, was_set_up, was_within) = (activity.load(Relaxed), is_set_up.load(Relaxed), self.0.steps() & 1);
        let result = work();
        numbers.into_iter().for_each(|(number, value)| number.store(value, Relaxed));
        activity.store(was_doing, Relaxed);
        is_set_up.store(was_set_up, Relaxed);
        steps.store((self.0.steps() | 1).wrapping_add(1 + was_within), Relaxed);
        result
    }

    /// Runs `wait`, so that a hang meanwhile is told with the call of the thread that is waited for.
    pub fn while_idle<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.0.is_idle.store(true, Relaxed);
        let result = wait();
        self.0.is_idle.store(false, Relaxed);
        result
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        OWN.set(None);
        self.0.activity.store(OPENING, Relaxed);
        self.0.is_used.store(false, Relaxed);
    }
}
