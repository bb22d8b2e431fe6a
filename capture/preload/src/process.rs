//! The recording of this process, which begins with its first context or surface.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering::*};
use std::sync::{Mutex, OnceLock};

use glreel_link::{frame_counter::FrameCounter, journal::Kind, pause::Notice};
use glreel_os::pages::Tracker;
use glreel_stream::{encode::Encoder, event::Event};
use rustc_hash::FxHashSet;

use crate::settings::{self, Settings};
use crate::{client_mirror::ClientMirror, output::Output, sampling::Sampling};
use crate::{mode, sync::lock, thread};

pub struct Process {
    pub output: Output,
    pub settings: &'static Settings,
    /// Held across each call that creates or deletes names, so that a reused name is recorded in its true order.
    pub names: Mutex<()>,
    pub page_tracker: OnceLock<Option<Tracker>>,
    pub front_buffer_used: AtomicBool,
    pub has_swapped: AtomicBool,
    /// Whether it has made a double-buffered window.
    pub expects_swaps: AtomicBool,
    /// How many calls have been left out while waiting, beyond those that each context still counts.
    pub skipped: AtomicU64,
    /// Whether escaped binds are recorded, as the user asked or as one was found.
    pub reconciles: AtomicBool,
    /// Whether the program has been given a shadow, which must be kept up even once recording has stopped.
    pub has_shadows: AtomicBool,
    pub sampling: Mutex<Sampling>,
    pub client_mirror: Mutex<ClientMirror>,
    pub frames: Mutex<FrameCounter>,
    reported: Mutex<FxHashSet<(String, String)>>,
}

static PROCESS: AtomicPtr<Process> = AtomicPtr::new(null_mut());
static FORKED_FROM_RECORDED: AtomicBool = AtomicBool::new(false);
static STARTING: AtomicBool = AtomicBool::new(false);

pub fn current() -> Option<&'static Process> {
    // SAFETY: a process is leaked once it is stored.
    unsafe { PROCESS.load(Acquire).as_ref() }
}

/// A child is a process of its own. The parent's is left untouched, as other threads may have held its locks.
pub fn forget_after_fork() {
    FORKED_FROM_RECORDED.fetch_or(!PROCESS.swap(null_mut(), Relaxed).is_null(), Relaxed);
    STARTING.store(false, Relaxed);
    mode::set(mode::Mode::empty());
    thread::this().number.set(0);
}

/// The process to record a GL call in. A forked child may make one in its parent's context, before any of its own.
pub fn for_call() -> Option<&'static Process> {
    current().or_else(|| FORKED_FROM_RECORDED.swap(false, Relaxed).then(connected)?)
}

/// The process, connected to the collector now if it was not.
pub fn connected() -> Option<&'static Process> {
    let settings = settings::get()?;
    // A fork could leave a mutex locked, so this is a flag that the child clears.
    while current().is_none() && STARTING.swap(true, Acquire) {
        glreel_os::threads::pause();
    }
    if current().is_none() {
        let executable = std::env::current_exe().unwrap_or_default();
        match Output::connect(&settings.folder, &executable) {
            Some(output) => PROCESS.store(Box::leak(Box::new(Process::new(output, settings))), Release),
            None => settings.journal.append(Kind::Unreachable, [executable.as_os_str().as_encoded_bytes(), b"", b""]),
        }
        STARTING.store(false, Release);
    }
    current()
}

/// [`Process::gap`], if the process is being recorded.
pub fn gap(function: &str, reason: &str, advice: &str) {
    if let Some(process) = current() {
        process.gap(function, reason, advice);
    }
}

/// A static that a higher layer keeps for the [`Process`]. A forked child starts with a new value, and takes no lock to
/// get it.
pub struct PerProcess<T: Sync + Default + 'static>(AtomicPtr<(&'static Process, T)>);

impl<T: Sync + Default> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }

    #[inline(always)]
    pub fn get(&self, process: &'static Process) -> &'static T {
        let stored = self.0.load(Acquire);
        // SAFETY: every value is leaked.
        match unsafe { stored.as_ref() } {
            Some((owner, value)) if std::ptr::eq(*owner, process) => value,
            _ => self.replace(stored, process),
        }
    }

    #[cold]
    fn replace(&self, stored: *mut (&'static Process, T), process: &'static Process) -> &'static T {
        // If another thread was faster, its value counts.
        _ = self.0.compare_exchange(stored, Box::leak(Box::new((process, T::default()))), Release, Relaxed);
        self.get(process)
    }
}

impl Process {
    fn new(output: Output, settings: &'static Settings) -> Self {
        mode::set(output.mailbox().first_mode());
        Self {
            output,
            settings,
            names: Mutex::default(),
            page_tracker: OnceLock::new(),
            front_buffer_used: AtomicBool::new(false),
            has_swapped: AtomicBool::new(false),
            expects_swaps: AtomicBool::new(false),
            skipped: AtomicU64::new(0),
            reconciles: AtomicBool::new(settings.options.reconcile),
            has_shadows: AtomicBool::new(false),
            sampling: Mutex::default(),
            client_mirror: Mutex::default(),
            frames: Mutex::new(FrameCounter::new(settings.options.frame_end)),
            reported: Mutex::default(),
        }
    }

    /// Whether the hooks have nothing left to do but forward.
    pub fn is_over(&self) -> bool {
        self.output.is_abandoned() && !self.has_shadows.load(Relaxed)
    }

    /// Records an event by itself: as a call, if it has a function.
    pub fn event(&self, function: Option<&str>, event: &Event) {
        let mut encoder = Encoder::default();
        encoder.event(function, event);
        self.output.append_here(encoder.bytes());
    }

    pub fn notice(&self, notice: Notice) {
        let mut encoder = Encoder::default();
        encoder.notice(&notice.to_bytes());
        self.output.append_here(encoder.bytes());
    }

    /// Records, once, something that a replay will lack.
    pub fn gap(&self, function: &str, reason: &str, advice: &str) {
        let (function, reason, advice) = (function.to_owned(), reason.to_owned(), advice.to_owned());
        if lock(&self.reported).insert((function.clone(), reason.clone())) {
            self.event(None, &Event::Gap { function, reason, advice });
        }
    }
}
